import os
import sys
from collections.abc import Iterator
from functools import partial
from subprocess import DEVNULL, PIPE, Popen
from tempfile import TemporaryFile

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from weighin.errors import InputError
from weighin.tables.folder import Files, zip_chunks

EXPLAINED = 3
"""The exit code of a process whose error message is for the researcher."""
_being_sent: set[object] = set()


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def sending_already() -> bool:
    """A download keeps one of this process's few threads for as long as it lasts."""
    return bool(_being_sent)


def _counted(chunks: Iterator[bytes]) -> Iterator[bytes]:
    _being_sent.add(chunks)
    try:
        yield from chunks
    finally:
        _being_sent.discard(chunks)


def output_of(module: str, *arguments: str) -> Iterator[bytes]:
    """From a process of its own, which cannot take this one's interpreter from participants."""
    command = [sys.executable, "-m", module, *arguments]
    with (
        TemporaryFile() as errors,
        Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=errors) as process,
    ):
        assert process.stdout is not None
        try:
            yield from iter(partial(os.read, process.stdout.fileno(), 1 << 18), b"")
        except GeneratorExit:
            process.kill()
            raise
        if process.wait():
            errors.seek(0)
            kind = InputError if process.returncode == EXPLAINED else RuntimeError
            raise kind(errors.read().decode().strip())


def zip_download(name: str, files: Files) -> StreamingHttpResponse:
    return zip_response(name, zip_chunks(files))


def zip_response(name: str, chunks: Iterator[bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        _counted(chunks),
        content_type="application/zip",
        headers=attachment(f"{name}.zip"),
    )
