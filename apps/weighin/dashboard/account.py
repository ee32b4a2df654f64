"""A researcher's own account: its password, and its API tokens."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from weighin.api.models import Token
from weighin.errors import InputError


class TokenForm(forms.Form):
    name = forms.CharField(
        label="Name of a new token",
        max_length=60,
        help_text="Where you will use it, such as Laptop.",
    )


class PasswordForm(PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # It would scroll a phone past a token that has just been made.
        self.fields["old_password"].widget.attrs.pop("autofocus")


def _page(request: HttpRequest, **shown: object) -> HttpResponse:
    user = cast(User, request.user)
    context = {
        "password_form": PasswordForm(user),
        "token_form": TokenForm(),
        "tokens": Token.objects.filter(user=user).order_by("pk"),
    }
    return render(request, "dashboard/account.html", context | shown)


@sensitive_post_parameters()
@login_required
def account(request: HttpRequest) -> HttpResponse:
    form = PasswordForm(request.user, request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return _page(request, password_form=form)
    update_session_auth_hash(request, form.save())
    messages.success(request, "Your password is changed.")
    return redirect("studies")


@never_cache
@login_required
def make_token(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("account")
    form = TokenForm(request.POST)
    if form.is_valid():
        try:
            key = Token.issue(cast(User, request.user), form.cleaned_data["name"])
            return _page(request, key=key)
        except InputError as error:
            form.add_error("name", str(error))
    return _page(request, token_form=form)


@login_required
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(Token, user=request.user, pk=token_id)
    token.delete()
    messages.success(request, f"The token “{token.name}” is revoked.")
    return redirect("account")


@never_cache
@login_required
def signed_in(request: HttpRequest) -> HttpResponse:
    """Asked before a form is sent. Signing in again changes the token that the form needs."""
    response = render(request, "dashboard/signed_in.html")
    response["X-CSRFToken"] = get_token(request)
    return response


patterns = [
    path("signed-in/", signed_in, name="signed-in"),
    path("", account, name="account"),
    path("tokens/", make_token, name="make-token"),
    path("tokens/<int:token_id>/revoke/", revoke_token, name="revoke-token"),
]
