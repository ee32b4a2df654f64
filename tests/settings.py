"""The real settings, pointed at a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

from weighin.site.entry import prepare_environment

_folder = tempfile.mkdtemp(prefix="weighin-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
prepare_environment()
os.environ |= {"WEIGHIN_DATA_DIR": _folder, "DJANGO_SETTINGS_MODULE": "tests.settings"}
os.environ.pop("WEIGHIN_URL", None)
# No test may reach the real service.
os.environ["WEIGHIN_PROLIFIC_URL"] = "http://127.0.0.1:9"

from weighin.site.settings import *  # noqa: E402, F403 - they read the environment set above
from weighin.site.settings import DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
