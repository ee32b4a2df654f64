import re
from collections.abc import Callable

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from weighin.api.authentication import token_of
from weighin.fieldwork.views import participate

_PAGE_LOOP = re.compile(r"/p/([0-9a-f]+)/")
View = Callable[[HttpRequest], HttpResponse]


def content_security_policy(view: View) -> View:
    def protected(request: HttpRequest) -> HttpResponse:
        response = view(request)
        response.headers.setdefault("Content-Security-Policy", settings.CONTENT_SECURITY_POLICY)
        return response

    return protected


def utf_8_only(view: View) -> View:
    """Our pages post UTF-8. Some charsets decode to lone surrogates, which cannot be stored or shown."""

    def decoded(request: HttpRequest) -> HttpResponse:
        if request.encoding:
            request.encoding = "utf-8"
        return view(request)

    return decoded


def participant_shortcut(view: View) -> View:
    """The page loop uses no session, sign-in or static file. Passing those by saves time."""

    def routed(request: HttpRequest) -> HttpResponse:
        page = _PAGE_LOOP.fullmatch(request.path_info)
        if page is None or request.content_type == "multipart/form-data":
            return view(request)
        response = participate(request, page[1])
        response["Content-Length"] = len(response.content)
        return response

    return routed


def live_connection(view: View) -> View:
    """A kept connection dies when the database restarts. Participants' views retry by themselves."""

    def checked(request: HttpRequest) -> HttpResponse:
        kept = connection.connection is not None and not request.path_info.startswith("/s/")
        if kept and not connection.in_atomic_block and not connection.is_usable():
            connection.close()
        return view(request)

    return checked


def limit_uploads(view: View) -> View:
    """Django limits form fields but spools uploaded files of any size to disk."""

    def limited(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH", "")
        if length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            to_api = request.path.startswith("/api/")
            limit = (
                settings.MAX_UPLOAD_BYTES
                if request.user.is_authenticated or (to_api and token_of(request))
                else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            )
            if int(length) > limit:
                text = f"This is over the limit of {limit / 1e6:.3g} MB. The command line takes larger files."
                if to_api:
                    return JsonResponse({"detail": text}, status=413)
                return HttpResponse(text, content_type="text/plain", status=413)
        return view(request)

    return limited
