"""Writes one export to standard output, as a ZIP file. The web server starts it for a large study."""

import json
import sys

import django

from weighin.errors import InputError
from weighin.site.entry import prepare_environment
from weighin.site.supervisor import give_way

give_way()
prepare_environment()
django.setup()

from weighin.dashboard.downloads import EXPLAINED  # noqa: E402 - models need Django set up
from weighin.dashboard.export import export_chunks  # noqa: E402
from weighin.studies.lifecycle import find_study  # noqa: E402

if __name__ == "__main__":
    try:
        sys.stdout.buffer.writelines(
            export_chunks(find_study(sys.argv[1]), json.loads(sys.argv[2]))
        )
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(EXPLAINED)
