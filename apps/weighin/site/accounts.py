"""The first researcher's account."""

from django.conf import settings
from django.contrib.auth.models import User

from weighin.site.generated import kept_secret

FIRST_USER = "admin"


def sign_in_hint() -> str:
    """Creates the first account if there is none. Its password is shown until it is changed."""
    path = settings.DATA_DIR / "first-password"
    if not User.objects.exists():
        path.unlink(missing_ok=True)
        User.objects.create_superuser(FIRST_USER, password=kept_secret(path, 12))
    user = User.objects.filter(username=FIRST_USER).first()
    if user and path.exists() and user.check_password(password := path.read_text()):
        return f"Sign in with\n  Username: {FIRST_USER}\n  Password: {password}"
    return "Sign in with your own account. `weighin changepassword NAME` sets a new password."
