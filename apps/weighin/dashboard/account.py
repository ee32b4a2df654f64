"""A researcher's own account."""

from django.contrib.auth import views as auth
from django.contrib.messages.views import SuccessMessageMixin
from django.urls import path


class Account(SuccessMessageMixin, auth.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "dashboard/account.html"
    success_url = "/"
    success_message = "Your password is changed."


patterns = [path("", Account.as_view(), name="account")]
