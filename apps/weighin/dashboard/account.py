"""A researcher's own account."""

from django.contrib.auth import views as auth
from django.contrib.messages.views import SuccessMessageMixin


class Account(SuccessMessageMixin, auth.PasswordChangeView):  # type: ignore[type-arg]
    template_name = "dashboard/account.html"
    success_url = "/"
    success_message = "Your password is changed."
