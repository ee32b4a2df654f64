from django.urls import path, re_path

from weighin.fieldwork import entry_view, views

urlpatterns = [
    path("p/<slug:token>/", views.participate, name="participate"),
    path("p/<slug:token>/withdraw/", views.withdraw, name="withdraw"),
    path("s/<slug:slug>/", entry_view.enter, name="enter"),
    re_path(
        r"^images/(?P<fingerprint>[0-9a-f]{64})(?P<suffix>\.[a-z]+)$", views.image, name="image"
    ),
]
