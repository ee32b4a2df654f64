"""The Team page: members, invitations, the log, and privacy."""

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from weighin.analysis import erasure
from weighin.dashboard.access import StudyRequest, back, page, study_view
from weighin.errors import InputError
from weighin.fieldwork.links import site_address
from weighin.studies import team
from weighin.studies.log import record
from weighin.studies.models import Role

EVENTS_A_PAGE = 50


def _role(request: StudyRequest) -> Role:
    if request.POST.get("role") not in [str(value) for value in Role.values]:
        raise InputError("Choose a role.")
    return Role(int(request.POST["role"]))


def _key(request: StudyRequest, name: str) -> int:
    text = request.POST.get(name) or request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 18 else 0


@study_view("team", get=Role.VIEWER, post=Role.OWNER)
def team_page(request: StudyRequest) -> HttpResponse:
    study, link = request.study, ""
    if request.method == "POST":
        key = team.invite(study, _role(request), request.user)
        link = site_address(request.build_absolute_uri("/")) + reverse("join", args=[key])
    events = study.events.order_by("-pk")
    events = events.filter(pk__lt=before) if (before := _key(request, "before")) else events
    shown = list(events[: EVENTS_A_PAGE + 1])
    return page(
        request,
        "team",
        members=study.members.select_related("user").order_by("-role", "user__username"),
        invitations=team.open_invitations().filter(study=study).order_by("pk"),
        roles=Role.choices,
        link=link,
        events=shown[:EVENTS_A_PAGE],
        older=shown[-2].pk if len(shown) > EVENTS_A_PAGE else None,
    )


@study_view("team", post=Role.OWNER)
def change_team(request: StudyRequest) -> HttpResponse:
    study = request.study
    if "invitation" in request.POST:
        study.invitations.filter(pk=_key(request, "invitation")).delete()
        record(study, request.user, "invitation cancelled")
        return back(request)
    member = get_object_or_404(study.members, pk=_key(request, "member"))
    team.set_role(
        study, member.user, None if "remove" in request.POST else _role(request), request.user
    )
    return back(request) if team.role_of(request.user, study) else redirect("studies")


@study_view("team", post=Role.OWNER)
def destroy(request: StudyRequest, what: str) -> HttpResponse:
    study = request.study
    if request.POST.get("confirm", "").strip() != study.slug:
        raise InputError(f"Nothing was removed. To confirm, type the study's name, {study.slug}.")
    if what == "ids":
        count = erasure.strip_ids(study, request.user)
        messages.success(request, f"Platform ids removed: {count}.")
        return back(request)
    erasure.delete_study(study, request.user)
    messages.success(request, f"{study.slug} is deleted.")
    return redirect("studies")


def join(request: HttpRequest, key: str) -> HttpResponse:
    """The only way to an account, short of an administrator making one."""
    invitation, posted = team.find_invitation(key), request.method == "POST"
    known = request.user if isinstance(request.user, User) else None
    form: forms.ModelForm[User] = UserCreationForm(request.POST if posted and not known else None)
    if invitation and posted and (known or form.is_valid()):
        try:
            with transaction.atomic():
                team.accept(invitation, user := known or form.save())
        except InputError:
            invitation = None
        else:
            login(request, user, "django.contrib.auth.backends.ModelBackend")
            return redirect("study", invitation.study.slug)
    context = {"invitation": invitation, "form": form}
    return render(request, "dashboard/join.html", context, status=200 if invitation else 404)
