"""Who changed, exported or deleted what."""

from django.contrib.auth.models import User

from weighin.studies.models import Event, Study


def record(
    study: Study, user: User | None, action: str, detail: str = "", participant: int | None = None
) -> None:
    """Without a user, it was a command or the server itself."""
    Event.objects.create(
        study=study,
        slug=study.slug,
        actor=user.get_username() if user else "",
        action=action,
        detail=detail,
        participant=participant,
    )
