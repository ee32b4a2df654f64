"""The `weighin` command."""

import os
import sys
from importlib.metadata import version

from django.core.management import execute_from_command_line
from django.db import OperationalError

from weighin.errors import InputError

HELP = """\
Weigh-in runs studies of how people judge machine-learning models.

  demo         Load the examples, rehearse and analyse them, and serve
  serve        Run the web server and a worker
  worker       Run workers only
  study        Start, check, load, change, open, pause, close or list studies; strip ids
  plan         Find how many people a study needs, and what they would cost
  simulate     Fill a study's rehearsal with simulated participants
  participant  Include, exclude or erase one person
  pay          Match a platform's table, and list whom to pay
  bonus        Grant bonuses, and keep track of those paid by hand
  export       Write a study's tidy tables
  analyze      Analyse a file of choices or of reliance trials, or a study
  rank         Choose among your models by what a study found that people prefer
  stimuli      Build classifiers, explanations and subsets from a corpus
  backup       Write the whole site to one file, while it runs
  restore      Make this site what a backup holds, on SQLite or PostgreSQL
  health       Check the database, the broker and the workers

Add --help to a command for its options. `weighin help` lists Django's own commands too."""
ACCOUNT_COMMANDS = ("createsuperuser", "changepassword")


def prepare_environment() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "weighin.site.settings"
    # The matrices are small, so threads only slow them down and make sums depend on timing.
    for library in ("OMP", "OPENBLAS", "MKL"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")


def main() -> None:
    if sys.argv[1:] in ([], ["--help"], ["-h"]):
        print(HELP)
        return
    if sys.argv[1:] == ["--version"]:
        print(version("weighin"))
        return
    prepare_environment()
    try:
        if sys.argv[1] in ACCOUNT_COMMANDS:
            execute_from_command_line(["weighin", "migrate", "--verbosity=0"])
        execute_from_command_line(["weighin", *sys.argv[1:]])
    except InputError as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(
            f"The database cannot be used: {str(error).strip()}\nCheck DATABASE_URL and the data folder."
        )
    except UnicodeEncodeError as error:
        # Python passes on an argument's undecodable bytes as surrogates, which cannot be stored.
        if error.reason != "surrogates not allowed":
            raise
        sys.exit(f"{error.object[:200]!a} is not valid text. Set the terminal's encoding to UTF-8.")
    except KeyboardInterrupt:
        sys.exit(130)
