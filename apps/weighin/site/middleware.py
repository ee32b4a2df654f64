from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse

View = Callable[[HttpRequest], HttpResponse]


def limit_uploads(view: View) -> View:
    """Django limits form fields but spools uploaded files of any size to disk."""

    def limited(request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH", "")
        if length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            limit = (
                settings.MAX_UPLOAD_BYTES
                if request.user.is_authenticated
                else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            )
            if int(length) > limit:
                text = f"This is over the limit of {limit / 1e6:.3g} MB. The command line takes larger files."
                return HttpResponse(text, content_type="text/plain", status=413)
        return view(request)

    return limited
