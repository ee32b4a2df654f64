"""Writes a set of result files to a folder or a ZIP stream."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from weighin.errors import InputError

Files = Iterable[tuple[str, Iterable[bytes]]]


def write_folder(folder: Path, files: Files) -> list[str]:
    """Files appear only once all are whole, so a broken run never looks like a finished one."""
    names: list[str] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".unfinished-", dir=folder) as staging:
            for name, chunks in files:
                with Path(staging, str(len(names))).open("wb") as file:
                    file.writelines(chunks)
                names.append(name)
            for number, name in enumerate(names):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, str(number)).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"{folder}: {error.strerror}. Choose a folder you can write to."
        ) from error
    return names


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.waiting = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.waiting += data
        return len(data)

    def drain(self) -> bytes:
        data, self.waiting = bytes(self.waiting), bytearray()
        return data


def zip_chunks(files: Files) -> Iterator[bytes]:
    """A ZIP file's index comes last, so a download that was cut short will not open."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, chunks in files:
            with archive.open(name, "w", force_zip64=True) as member:
                for chunk in chunks:
                    member.write(chunk)
                    if pipe.waiting:
                        yield pipe.drain()
    yield pipe.drain()
