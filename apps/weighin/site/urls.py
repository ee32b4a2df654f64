from django.contrib import admin
from django.urls import include, path

from weighin.fieldwork import urls as fieldwork

admin.site.site_header = "Weigh-in accounts"

urlpatterns = [
    *fieldwork.urlpatterns,
    path("", include("weighin.dashboard.urls")),
    path("api/", include("weighin.api.views")),
    path("admin/", admin.site.urls),
]
