import os
import time
from pathlib import Path


def meet_another_worker(folder):
    """Returns this process's id once a second process is in here too, or after a minute."""
    Path(folder).mkdir(exist_ok=True)
    Path(folder, str(os.getpid())).touch()
    deadline = time.monotonic() + 60
    while len(list(Path(folder).iterdir())) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    return os.getpid()
