"""Who may do what with a study."""

import secrets
from datetime import timedelta
from hashlib import sha256

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import Http404
from django.utils import timezone

from weighin.errors import InputError
from weighin.studies.lifecycle import lock
from weighin.studies.log import record
from weighin.studies.models import Invitation, Member, Role, Study

INVITATION_DAYS = 7


def studies_of(user: User, role: Role = Role.VIEWER) -> QuerySet[Study]:
    """With their rehearsals. An administrator owns every study."""
    studies = Study.objects.select_related("version")
    if user.is_superuser:
        return studies
    own = Member.objects.filter(user=user, role__gte=role).values("study")
    return studies.filter(Q(pk__in=own) | Q(rehearsal_of__in=own))


def role_of(user: User, study: Study) -> Role | None:
    if user.is_superuser:
        return Role.OWNER
    member = Member.objects.filter(user=user, study=study.rehearsal_of_id or study.pk).first()
    return Role(member.role) if member else None


def require(user: User, study: Study | None, needed: Role) -> Role:
    """To an outsider a study does not exist."""
    role = study and role_of(user, study)
    if not role:
        raise Http404
    if role < needed:
        raise PermissionDenied(
            f"You are this study's {role.label.lower()}. This is for its {needed.label.lower()}s."
        )
    return role


def key_digest(key: str) -> str:
    # A key is long and random, so a slow hash would add nothing.
    return sha256(key.encode()).hexdigest()


@transaction.atomic
def invite(study: Study, role: Role, user: User) -> str:
    """Returns the key for the link. It cannot be shown again."""
    key = secrets.token_urlsafe(24)
    expiry = timezone.now() + timedelta(days=INVITATION_DAYS)
    study.invitations.create(role=role, digest=key_digest(key), invited_by=user, expires_at=expiry)
    record(study, user, "invited", role.label)
    return key


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=timezone.now(), invited_by__is_active=True)


def find_invitation(key: str) -> Invitation | None:
    return open_invitations().select_related("study").filter(digest=key_digest(key)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise InputError("This invitation has been used.")
    role = Role(max(invitation.role, role_of(user, invitation.study) or 0))
    invitation.study.members.update_or_create(user=user, defaults={"role": role})
    record(invitation.study, user, "joined", role.label)


@transaction.atomic
def set_role(study: Study, member: User, role: Role | None, user: User) -> None:
    """None takes them off the team."""
    members = lock(study).members
    owners = list(members.filter(role=Role.OWNER).values_list("user", flat=True))
    if role != Role.OWNER:
        if owners == [member.pk]:
            raise InputError("A study needs an owner. Make someone else one first.")
        study.invitations.filter(invited_by=member).delete()
    if role:
        members.update_or_create(user=member, defaults={"role": role})
    else:
        members.filter(user=member).delete()
    record(
        study, user, "team changed", f"{member.get_username()}: {role.label if role else 'removed'}"
    )
