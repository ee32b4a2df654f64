"""Recognises an earlier export in a folder."""

from pathlib import Path

from weighin.exports.table import CODEBOOK
from weighin.exports.tidy import SIGNATURE
from weighin.tables.reader import read_back


def earlier_export(folder: Path) -> set[str]:
    """The files that its codebook names. Anything else in the folder is the researcher's own."""
    try:
        if SIGNATURE not in (folder / "README.txt").read_text("utf-8"):
            return set()
        named = {row.get("file") for row in read_back((folder / CODEBOOK).read_bytes())}
    except (OSError, UnicodeError):
        return set()
    return {path.name for path in folder.iterdir() if path.name in named and path.is_file()}
