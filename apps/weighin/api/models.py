"""The tokens that scripts sign in with."""

import secrets
from typing import Self

from django.contrib.auth.models import User
from django.db import models

from weighin.errors import InputError
from weighin.studies.team import key_digest


class Token(models.Model):
    """Acts as its user. Only the key's hash is kept, and deleting the row revokes it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_token_per_name")]

    @classmethod
    def issue(cls, user: User, name: str) -> str:
        """Returns the key. The prefix lets a secret scanner recognise one that has leaked."""
        key = f"weighin_{secrets.token_urlsafe(32)}"
        _, new = cls.objects.get_or_create(
            user=user, name=name, defaults={"digest": key_digest(key)}
        )
        if not new:
            raise InputError(f"You have a token called “{name}” already. Choose another name.")
        return key

    @classmethod
    def find(cls, key: str) -> Self | None:
        usable = cls.objects.select_related("user").filter(user__is_active=True)
        return usable.filter(digest=key_digest(key)).first()
