from argparse import ArgumentParser, ArgumentTypeError
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django.utils.text import slugify

from weighin.analysis.erasure import strip_ids
from weighin.analysis.scheduling import close_study
from weighin.errors import InputError, suggest
from weighin.fieldwork.links import platform_link
from weighin.fieldwork.versions import load_study, swap_table
from weighin.site.commands import WeighinCommand, migrate
from weighin.studies import lifecycle
from weighin.studies.files import EXAMPLES, MAX_TABLE_BYTES, STUDY_FILE, read_study
from weighin.studies.materials import material_notes
from weighin.studies.models import Study
from weighin.studies.readiness import cautions
from weighin.tables.folder import write_folder
from weighin.tables.reader import read_file

TIME_EXAMPLE = "2030-01-31T18:00, in UTC unless it ends in an offset like +01:00"


class Command(WeighinCommand):
    help = "Copy, check, load, open, pause or close a study, or remove its platform ids."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        new = actions.add_parser("new", help="copy an example to edit")
        new.add_argument("example", help=", ".join(EXAMPLES))
        new.add_argument("folder", type=Path)
        actions.add_parser("check", help="report every mistake in a study file").add_argument(
            "file"
        )
        load = actions.add_parser("load", help="create a study, or give it a new version")
        load.add_argument("file", help="a study file, its folder, or an example's name")
        load.add_argument("--slug", help="the name in its link; default: from the file or folder")
        actions.add_parser("open", help="admit participants").add_argument("slug")
        actions.add_parser("close", help="stop new arrivals and queue the analysis").add_argument(
            "slug"
        )
        actions.add_parser("pause", help="ask newcomers to come back later").add_argument("slug")
        closing = actions.add_parser("closing", help="say when it closes; replaces the last plan")
        closing.add_argument("slug")
        closing.add_argument("--at", type=_moment, metavar="TIME", help=f"such as {TIME_EXAMPLE}")
        closing.add_argument("--at-target", action="store_true", help="once its places are filled")
        closing.add_argument("--by-hand", action="store_true", help="only with `study close`")
        strip = actions.add_parser("strip-ids", help="remove the platform ids for good, after pay")
        strip.add_argument("slug")
        strip.add_argument("--confirm", metavar="SLUG", help="the study's name again")
        table = actions.add_parser(
            "table", help="swap in a table of stimuli, or a scale's published wording"
        )
        table.add_argument("slug")
        table.add_argument("role", help="`stimuli`, or the scale's name")
        table.add_argument("file", type=Path)
        actions.add_parser("list", help="list the studies")

    def handle(self, *, action: str, **options: Any) -> None:
        if action not in ("new", "check"):
            migrate()
        getattr(self, f"handle_{action.replace('-', '_')}")(**options)

    def handle_new(self, *, example: str, folder: Path, **_: Any) -> None:
        if example not in EXAMPLES:
            raise InputError(
                f"There is no example called “{example}”. {suggest(example, EXAMPLES)}"
            )
        files = [path for path in EXAMPLES[example].parent.iterdir() if path.is_file()]
        if taken := next((path.name for path in files if (folder / path.name).exists()), None):
            raise InputError(f"{folder / taken} already exists. Choose another folder.")
        write_folder(folder, [(path.name, [path.read_bytes()]) for path in files])
        self.say(f"Edit {folder / STUDY_FILE}, then run `weighin study load` on it.")

    def handle_check(self, *, file: str, **_: Any) -> None:
        definition = read_study(_find(file)).definition
        self.say(
            f"{file} is valid: {len(definition.steps)} steps, up to {len(definition.pages)} pages."
        )

    def handle_load(self, *, file: str, slug: str | None, **_: Any) -> None:
        path = _find(file)
        named = path.resolve().parent.name if path.name == STUDY_FILE else path.resolve().stem
        self.announce(load_study(slug or slugify(named), read_study(path)))

    def handle_table(self, *, slug: str, role: str, file: Path, **_: Any) -> None:
        self.announce(
            swap_table(lifecycle.find_study(slug), role, read_file(file, MAX_TABLE_BYTES))
        )

    def announce(self, study: Study) -> None:
        assert study.version is not None
        self.say(f"Loaded {study.slug} ({study.state}), version {study.version.digest[:12]}.")
        for note in material_notes([study.definition]):
            self.say(note.text)

    def handle_open(self, *, slug: str, **_: Any) -> None:
        study = lifecycle.find_study(slug)
        lifecycle.open_study(study)
        self.say(f"{slug} is open. With `weighin serve` running on the usual port, its link is")
        for source in study.definition.sources.values():
            self.say(platform_link(study, source, "http://127.0.0.1:8000"))
        for text in cautions(study.definition):
            self.stderr.write(text, style_func=str)

    def handle_close(self, *, slug: str, **_: Any) -> None:
        close_study(lifecycle.find_study(slug))
        self.say(
            f"{slug} is closed to new arrivals. Its analysis is queued for `weighin serve` to run."
        )

    def handle_pause(self, *, slug: str, **_: Any) -> None:
        lifecycle.pause(lifecycle.find_study(slug))
        self.say(f"{slug} is paused. People under way carry on, and `study open` resumes it.")

    def handle_closing(
        self, *, slug: str, at: datetime | None, at_target: bool, by_hand: bool, **_: Any
    ) -> None:
        if by_hand == bool(at or at_target):
            raise InputError("Give --at, --at-target or both; or else --by-hand.")
        lifecycle.schedule_closing(_real_study(slug), at, at_target, None)
        plans = [f"on {at:%Y-%m-%d at %H:%M} UTC" if at else "", "at its target" * at_target]
        self.say(f"{slug} closes {' or '.join(filter(None, plans)) or 'only by hand'}.")

    def handle_strip_ids(self, *, slug: str, confirm: str | None, **_: Any) -> None:
        study = _real_study(slug)
        if confirm != slug:
            raise InputError(f"Nothing was removed. To confirm, add --confirm {slug}.")
        self.say(f"Platform ids removed: {strip_ids(study, None):,}.")

    def handle_list(self, **_: Any) -> None:
        for slug, state in Study.objects.order_by("slug").values_list("slug", "state"):
            self.say(f"{slug}\t{state}")


def _real_study(slug: str) -> Study:
    study = lifecycle.find_study(slug)
    if study.rehearsal_of:
        raise InputError(f"“{slug}” is a rehearsal. Ask this of “{study.rehearsal_of}”.")
    return study


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(f"give a time such as {TIME_EXAMPLE}") from None


def _find(file: str) -> Path:
    """A file or folder of that name comes before the example."""
    path = Path(file)
    return (
        EXAMPLES[file]
        if file in EXAMPLES and not path.is_file() and not (path / STUDY_FILE).exists()
        else path
    )
