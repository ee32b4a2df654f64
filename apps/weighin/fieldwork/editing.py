"""Saves an edit that was begun on one version, while others may have saved theirs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db import transaction

from weighin.errors import InputError
from weighin.fieldwork.versions import load_study
from weighin.steps.base import Json
from weighin.studies import lifecycle
from weighin.studies.files import STUDY_FILE, StudyFiles, check_uploaded
from weighin.studies.merging import ConflictError, merged
from weighin.studies.models import Study
from weighin.studies.rewriting import data_of, rewritten, text_of


@dataclass(frozen=True)
class Edit:
    study: Study
    user: User | None
    base: str = ""
    """The digest of the version that the editor saw. Empty for the newest."""
    overrides: str = ""
    """The digest of a version whose conflicting changes the editor has been shown."""
    new_files: Mapping[str, bytes] = field(default_factory=dict)

    def base_files(self) -> StudyFiles:
        version = self.study.versions.filter(digest=self.base).first() or self.study.version
        assert version is not None
        return lifecycle.files_of(version)

    def tables(self) -> dict[str, bytes]:
        return {**self.base_files().files, **self.new_files}

    def change(self, change: Callable[[Json], object]) -> Study:
        """`change` edits the file's data in place."""
        seen = self.base_files()
        change(data := data_of(text := text_of(seen)))
        return self._save(seen, rewritten(text, data), None)

    def replace_text(self, text: str) -> Study:
        seen = self.base_files()
        # Checked as it was typed, so that mistakes are reported at the editor's own lines.
        return self._save(seen, text, self._checked(text, seen.files))

    def _checked(self, text: str, tables: Mapping[str, bytes]) -> StudyFiles:
        return check_uploaded(STUDY_FILE, text.encode(), {**tables, **self.new_files})

    @transaction.atomic
    def _save(self, seen: StudyFiles, text: str, checked: StudyFiles | None) -> Study:
        if self.study.rehearsal_of_id:
            raise InputError("A rehearsal cannot be edited. Edit the study that it rehearses.")
        current = lifecycle.lock(self.study).version
        assert current is not None
        newest = lifecycle.files_of(current)
        if newest.files != seen.files:
            text = self._joined(seen, text, newest, prevail=self.overrides == current.digest)
            checked = None
        checked = checked or self._checked(text, seen.files | newest.files)
        return load_study(self.study.slug, checked, self.user)

    def _joined(self, seen: StudyFiles, mine: str, newest: StudyFiles, *, prevail: bool) -> str:
        base, theirs = text_of(seen), text_of(newest)
        data = merged(data_of(base), data_of(mine), data_of(theirs), prefer_mine=prevail)
        for name, content in self.new_files.items():
            if newest.files.get(name) not in (seen.files.get(name), content) and not prevail:
                raise ConflictError(
                    f"Someone else has replaced “{name}” meanwhile. Save again to put yours in its place."
                )
        return rewritten(mine, data, theirs=theirs, base=base)
