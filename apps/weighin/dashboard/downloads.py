from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from weighin.tables.folder import Files, zip_chunks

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


def zip_download(name: str, files: Files) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        _counted(zip_chunks(files)),
        content_type="application/zip",
        headers=attachment(f"{name}.zip"),
    )
