"""Reads a study file and the tables it names, and reports every mistake at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from weighin.errors import InputError, MissingFileError, suggest
from weighin.steps.spec import MAX_PROBLEMS, Checking, Place, Spec
from weighin.studies.definition import Definition
from weighin.studies.wording import with_published_wording
from weighin.studies.yaml_text import Document, UnreadableError, parse_yaml
from weighin.tables.reader import encoding_of, read_file

MAX_STUDY_BYTES = 1_000_000
MAX_TABLE_BYTES = 20_000_000
MAX_FILES_BYTES = 100_000_000
STUDY_FILE = "study.yaml"
EXAMPLES_FOLDER = Path(__file__).parent / "examples"
EXAMPLES = {path.parent.name: path for path in sorted(EXAMPLES_FOLDER.glob(f"*/{STUDY_FILE}"))}
_REMEDIES = {
    "string_type": "This has to be text. Fill it in, with quotes if it has a colon or brackets.",
    "string_too_short": "This is empty. Fill it in.",
    "string_pattern_mismatch": "Use lower-case letters, digits and underscores, starting with a letter.",
    "int_parsing": "This has to be a whole number, such as 20.",
    "float_parsing": "This has to be a number, such as 0.5.",
    "bool_parsing": "This has to be true or false.",
    "list_type": "This has to be a list. Start each entry with “- ”, or write [first, second].",
    "dict_type": "This has to be a set of “key: value” lines.",
    "model_type": "This has to be a set of “key: value” lines.",
    "model_attributes_type": "This has to be a set of “key: value” lines.",
    "union_tag_not_found": "“type” is missing. Add it.",
}


class Mistake(NamedTuple):
    line: int
    text: str
    place: Place = ()
    """The nearest entry that the file has, and then the key that it lacks, if any."""


class MistakesError(InputError):
    def __init__(self, name: str, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = sorted(mistakes, key=lambda one: one[:2])
        super().__init__(
            "\n".join(f"{name}, line {line}: {text}" for line, text, _ in self.mistakes)
        )


@dataclass(frozen=True)
class StudyFiles:
    definition: Definition
    files: dict[str, bytes]
    """The study file, under `STUDY_FILE`, and the tables it names, all as they were saved."""


def read_study(path: Path) -> StudyFiles:
    path = path / STUDY_FILE if path.is_dir() else path

    def beside(name: str) -> bytes:
        return read_file(path.parent / name, MAX_TABLE_BYTES)

    return check_study(str(path), read_file(path, MAX_STUDY_BYTES), beside)


def check_uploaded(name: str, source: bytes, tables: Mapping[str, bytes]) -> StudyFiles:
    def among_uploads(table: str) -> bytes:
        if table not in tables:
            raise MissingFileError(f"“{table}” is missing. Upload it together with the study file.")
        return tables[table]

    return check_study(name, source, among_uploads)


def check_study(name: str, source: bytes, read: Callable[[str], bytes]) -> StudyFiles:
    if len(source) > MAX_STUDY_BYTES:
        raise InputError(f"{name}: a study file can be up to {MAX_STUDY_BYTES / 1e6:g} MB.")
    files = {STUDY_FILE: source}

    def read_and_keep(table: str) -> bytes:
        if Path(table).name != table or "\\" in table:
            raise InputError("Keep the table beside the study file, and give only its name.")
        if table not in files:
            files[table] = read(table)
        if len(files[table]) > MAX_TABLE_BYTES:
            raise InputError(f"“{table}” is over the limit of {MAX_TABLE_BYTES / 1e6:g} MB.")
        if sum(map(len, files.values())) > MAX_FILES_BYTES:
            del files[table]
            raise InputError(f"A study's files can be {MAX_FILES_BYTES / 1e6:g} MB together.")
        return files[table]

    try:
        document = parse_yaml(source.decode(encoding_of(name, source)))
    except UnreadableError as error:
        raise MistakesError(name, [Mistake(error.line, str(error))]) from error
    problems = [
        Mistake(*problem)
        for problem in (*document.problems[:MAX_PROBLEMS], *_opening_problems(document))
    ]
    try:
        definition = Definition.model_validate(document.data, context=Checking(read_and_keep))
    except ValidationError as error:
        problems += _explain(error.errors()[:MAX_PROBLEMS], document)
    if problems:
        raise MistakesError(name, problems)
    return StudyFiles(with_published_wording(definition, read_and_keep), files)


def _opening_problems(document: Document) -> Iterator[tuple[int, str]]:
    match document.data:
        case {"steps": [dict(first), *_]} if first.get("type") != "consent" or first.get("show_if"):
            line = document.lines["steps", 0]
            yield line, "Everybody has to meet a consent step first. Put one here, without show_if."


def _explain(errors: list[ErrorDetails], document: Document) -> Iterator[Mistake]:
    misspelt = {
        (error["loc"][:-1], _remedy(error))
        for error in errors
        if error["type"] == "extra_forbidden"
    }
    for error in errors:
        place: Place = error["loc"]
        if error["type"] == "missing" and any(
            parent == place[:-1] and f"“{place[-1]}”?" in text for parent, text in misspelt
        ):
            continue
        found = document.locate((*place, "type") if error["type"] == "union_tag_invalid" else place)
        key = next((f"{part}: " for part in found[::-1] if isinstance(part, str)), "")
        named_already = error["type"] in ("missing", "extra_forbidden")
        text = ("" if named_already else key) + _remedy(error)
        yield Mistake(
            document.lines[found], text, (*found, *place[-1:] * (error["type"] == "missing"))
        )


def _keys(kind: type[Spec] = Spec) -> set[str]:
    return set(kind.model_fields).union(*map(_keys, kind.__subclasses__()))


def _remedy(error: ErrorDetails) -> str:
    kind, context = error["type"], error.get("ctx", {})
    if kind == "missing":
        return f"“{error['loc'][-1]}” is missing. Add it."
    if kind == "extra_forbidden":
        key = str(error["loc"][-1])
        hint = suggest(key, sorted(_keys() - {key}))
        hint = hint if hint.endswith("?") else "Check its indentation, or remove it."
        return f"“{key}” is not a setting here. {hint}"
    if kind == "union_tag_invalid":
        tags = context["expected_tags"].replace("'", "").split(", ")
        return f"“{context['tag']}” is not a type. {suggest(str(context['tag']), tags)}"
    if kind == "too_short":
        return f"This needs at least {context['min_length']} entries. Add more."
    if kind == "too_long":
        return f"This can have at most {context['max_length']} entries. Remove some."
    message = error["msg"].removeprefix("Value error, ").replace("Input should be", "Make this")
    return _REMEDIES.get(kind, message if message[-1] in ".?" else f"{message}.")
