"""Small inputs that could cost much memory or time. Run as a program, which caps both."""

import io
import json
import resource
import zipfile
from functools import partial

import openpyxl
import xlsxwriter
import yaml

from weighin.errors import InputError
from weighin.steps.stimuli import read_stimuli
from weighin.studies.files import check_uploaded
from weighin.tables.reader import open_table

MEMORY, SECONDS = 1_000_000_000, 60
CONSENT = {"type": "consent", "id": "consent", "title": "Consent"}


def table(content):
    return sum(1 for _ in open_table("table", content, ["id"]).records())


def sheet(far_cell):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[far_cell] = "id", 1
    book.save(file := io.BytesIO())
    return file.getvalue()


def compressed_sheet():
    """One shared text of 30,000 characters in 100,000 cells."""
    file, source = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(source) as book:
        book.add_worksheet().write_column(0, 0, ["id", "x" * 30_000])
    rows = b'<row><c t="s"><v>1</v></c></row>' * 100_000 + b"</sheetData>"
    with zipfile.ZipFile(source) as parts, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as copy:
        for name in parts.namelist():
            copy.writestr(name, parts.read(name).replace(b"</sheetData>", rows))
    return file.getvalue()


def text(source, tables=None):
    return check_uploaded("study.yaml", source.encode(), tables or {})


def study(*steps, tables=None, **settings):
    data = {"title": "Costly", "steps": [CONSENT, *steps], **settings}
    return text(yaml.safe_dump(data, sort_keys=False), tables)


def page(markdown, **tables):
    return study({"type": "information", "id": "a", "title": "A", "text": markdown}, tables=tables)


def grids(count):
    for number in range(count):
        rows = [{"id": f"row{number}_{row}", "text": "A"} for row in range(300)]
        grid = {"type": "likert", "id": f"grid{number}", "text": "A", "points": ["a", "b"]}
        step = {"type": "questionnaire", "id": f"page{number}", "title": "A"}
        yield step | {"questions": [grid | {"rows": rows}]}


def highlights(cell, words="a few words"):
    content = f"text,truth,prediction,highlights\n{words},a,b,{cell}".encode()
    return read_stimuli("table", content, ["a", "b"], 4, None)


def aliases():
    levels = (f"a{level + 1}: &a{level + 1} [{f'*a{level}, ' * 10}]\n" for level in range(12))
    return text("a0: &a0 x\n" + "".join(levels))


WIDE = ",".join(["id", *(f"c{number}" for number in range(499))]).encode()
WORDS = " ".join(f"w{number}" for number in range(900))
MISSPELT = {"title": "A", "items": [f"rov0_{number}" for number in range(1000)]}
# What is tried, and a part of the refusal.
CASES = {
    "the farthest cell": (lambda: table(sheet("XFD1048576")), "far-away cells"),
    "a far cell": (lambda: table(sheet("U1000000")), "far-away cells"),
    "a compressed workbook": (lambda: table(compressed_sheet()), "too large"),
    "a huge cell": (lambda: table(b"id\n" + b"x" * 200_000), "row 2: field larger"),
    "a huge line": (lambda: table(b"id" + b"," * 50_000_000), "over 1,000,000 characters"),
    "a row of many lines": (lambda: table(b"id\n" + b'"\n",' * 5_000_000), "1,000,000 characters"),
    "millions of lines": (lambda: table(b"id" + b"\n" * 30_000_000), "over 20,000,000 lines"),
    "many columns": (lambda: table(b"id" + b",x" * 100_000), "more than 500 columns"),
    "short rows, wide header": (lambda: table(WIDE + b"\n1" * 1_000_000), "can have 40,000 rows"),
    "a long highlight": (partial(highlights, "b:" + "1" * 19_000 + "z"), "is not in the text"),
    "many highlights": (partial(highlights, WORDS, WORDS), "over 100 words"),
    "a large study file": (lambda: text("#" * 1_000_001), "up to 1 MB"),
    "deep nesting": (lambda: text("[" * 100_000), "20 levels"),
    "an alias in itself": (lambda: text("&a [*a]"), "20 levels"),
    "aliases of aliases": (aliases, "100,000 entries"),
    "aliases of a long text": (
        lambda: text(f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 5000}]"),
        "over 2,000,000 characters",
    ),
    "a merge": (lambda: text("a: &a {b: c}\nd: {<<: *a}"), "merges are not supported"),
    "a long text": (lambda: page("x" * 50_001), "at most 50000 characters"),
    "a repeated link": (lambda: page(f"[a]: /{'x' * 25_000}\n\n{'[a]' * 8000}"), "long link"),
    "a repeated image": (
        lambda: page("![a](a.png)" * 4000, **{"a.png": b"\x89PNG"}),
        "over 1,000 images",
    ),
    "many ids": (lambda: study(*grids(17)), "over 5,000 ids"),
    "many misspellings": (
        lambda: study(*grids(2), scales={f"s{number}": MISSPELT for number in range(30)}),
        "No question above",
    ),
    "many scales": (
        lambda: study(
            *grids(1),
            scales={f"s{number}": {"title": "A", "items": ["row0_0"]} for number in range(401)},
        ),
        "over 400 scales",
    ),
    "many conditions": (
        lambda: study(factors={f"f{number}": ["a", "b"] for number in range(60)}),
        "over 500 conditions",
    ),
}

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    for name, (attempt, _) in CASES.items():
        try:
            attempt()
        except InputError as error:
            print(json.dumps([name, str(error)]), flush=True)
