from django.contrib import admin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import include, path
from django.views.defaults import page_not_found

from weighin.fieldwork import urls as fieldwork
from weighin.site.health import health

urlpatterns = [
    *fieldwork.urlpatterns,
    path("health/", health, name="health"),
    path("", include("weighin.dashboard.urls")),
    path("api/", include("weighin.api.urls")),
    path("admin/", admin.site.urls),
]


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "There is no such route. See /api/docs/."}, status=404)
    return page_not_found(request, exception)
