"""Secrets that are generated on first use and kept in the data folder."""

import secrets
from pathlib import Path

from filelock import FileLock


def kept_secret(path: Path, size: int) -> str:
    with FileLock(path.with_name("secrets.lock")):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(size))
        return path.read_text().strip()
