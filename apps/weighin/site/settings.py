"""Settings. Everything that an operator may change comes from the environment."""

import re
from os import environ
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from platformdirs import user_data_path

from weighin.errors import InputError
from weighin.platforms import recaptcha
from weighin.site.generated import kept_secret

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the templates inside the package; a checkout has them at its root.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parents[1]

DATA_DIR = Path(environ.get("WEIGHIN_DATA_DIR") or user_data_path("weighin")).expanduser().resolve()
try:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    SECRET_KEY = environ.get("WEIGHIN_SECRET_KEY") or kept_secret(DATA_DIR / "secret-key", 50)
except OSError as error:
    raise InputError(
        f"{DATA_DIR}: {error.strerror}. Set WEIGHIN_DATA_DIR to a folder you can write to."
    ) from error

DEBUG = False
_domain = environ.get("WEIGHIN_DOMAIN", "")
if _domain and not re.fullmatch(r"[A-Za-z0-9.-]+(:[0-9]+)?", _domain):
    raise InputError("WEIGHIN_DOMAIN has to be a bare name, such as studies.example.org.")
PUBLIC_URL = f"https://{_domain.lower()}" if _domain else environ.get("WEIGHIN_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise InputError("WEIGHIN_URL has to be a bare address, such as https://studies.example.org.")
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *environ.get("WEIGHIN_HOSTS", "").replace(",", " ").split(),
]
ALLOWED_HOSTS += [_public.hostname] if _public.hostname else []
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
if _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    # We never speak TLS ourselves, so an https address means that a proxy is in front.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    # Under the year that browsers' preload lists ask for, so that it can still be taken back.
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
# A participant's address is their key. With "no-referrer", browsers would fail the CSRF check.
SECURE_REFERRER_POLICY = "same-origin"
if not (_proxies := environ.get("WEIGHIN_PROXIES") or "0").isdecimal():
    raise InputError("WEIGHIN_PROXIES has to be the number of reverse proxies, such as 1.")
PROXIES = int(_proxies)
RECAPTCHA_SECRET = environ.get("WEIGHIN_RECAPTCHA_SECRET", "")
DAVIDSON_MIRROR = environ.get("WEIGHIN_DAVIDSON_URL", "")
RECAPTCHA_VERIFY_URL = recaptcha.VERIFY_URL
PROLIFIC_ORIGIN = environ.get("WEIGHIN_PROLIFIC_URL", "https://api.prolific.com").rstrip("/")

_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "weighin.sqlite3",
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    },
}
if _url := environ.get("DATABASE_URL"):
    if not _url.startswith(("postgres://", "postgresql://")):
        raise InputError("DATABASE_URL has to start with postgres://. Unset it to use SQLite.")
    _database = dict(dj_database_url.parse(_url))
    # Compiling a query takes PostgreSQL longer than running any of ours.
    _database["OPTIONS"] = {
        "connect_timeout": 3,
        "options": "-c jit=off",
        **_database.get("OPTIONS", {}),
    }
    if _password_file := environ.get("DATABASE_PASSWORD_FILE"):
        try:
            _database["PASSWORD"] = Path(_password_file).read_text().strip()
        except OSError as error:
            raise InputError(
                f"{_password_file}: {error.strerror}. Check DATABASE_PASSWORD_FILE."
            ) from error
elif not _database["NAME"].exists():
    # The data folder may be one that other users of the machine can read.
    _database["NAME"].touch(mode=0o600)
DATABASES = {"default": _database | {"CONN_MAX_AGE": None}}

BROKER_URL = environ.get("REDIS_URL") or f"sqla+sqlite:///{DATA_DIR / 'broker.sqlite3'}"
BROKER_OPTIONS = (
    {"socket_connect_timeout": 2, "socket_timeout": 5}
    if environ.get("REDIS_URL")
    else {"connect_args": {"timeout": 30}}
)

INSTALLED_APPS = [
    "weighin.site",
    "weighin.api",
    "weighin.dashboard",
    "weighin.payments",
    "weighin.jobs",
    "weighin.fieldwork",
    "weighin.studies",
    "weighin.site.signing_in.AccountsConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "weighin.site.middleware.content_security_policy",
    "weighin.site.middleware.utf_8_only",
    "weighin.site.middleware.participant_shortcut",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "weighin.site.middleware.live_connection",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "weighin.site.middleware.limit_uploads",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "weighin.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["weighin.fieldwork.filters"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2500
MAX_UPLOAD_BYTES = 100_000_000

LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "studies"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_VERBOSE = False
AXES_CLIENT_IP_CALLABLE = "weighin.site.signing_in.client_address"
AXES_LOCKOUT_TEMPLATE = "dashboard/locked_out.html"

API_REQUESTS_A_MINUTE = 1200
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "weighin.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": f"{API_REQUESTS_A_MINUTE}/minute"},
    "DEFAULT_PARSER_CLASSES": ["weighin.api.formats.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "weighin.api.formats.OneFormat",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_PAGINATION_CLASS": "weighin.api.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "weighin.api.schema.Schema",
    "EXCEPTION_HANDLER": "weighin.api.problems.as_response",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Weigh-in API",
    "VERSION": "1",
    "DESCRIPTION": (
        "Make a token on the [Account page](/account/), and send it as "
        "`Authorization: Bearer TOKEN`. It has your role in each study. "
        "A route about a study names the least role that it needs.\n\n"
        "Bodies are JSON, and times are in UTC. A list comes in pages: follow `next` until it is null.\n\n"
        f"An account may send {API_REQUESTS_A_MINUTE:,} requests a minute."
    ),
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "ENUM_NAME_OVERRIDES": {
        "StudyState": "weighin.studies.models.Study.State",
        "JobState": "weighin.jobs.models.Job.State",
    },
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
}

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
LOGGING_CONFIG = "weighin.site.logs.configure"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}},
}
