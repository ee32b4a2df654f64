from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from weighin.tables.folder import Files, zip_chunks


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def zip_download(name: str, files: Files) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        zip_chunks(files), content_type="application/zip", headers=attachment(f"{name}.zip")
    )
