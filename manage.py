#!/usr/bin/env python
"""The `weighin` command, run from a checkout."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent / "apps"))

from weighin.site.entry import main

if __name__ == "__main__":
    main()
