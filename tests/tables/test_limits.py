import json
import os
import subprocess
import sys

import pytest

from tests.support.site import ROOT
from tests.tables import costly_inputs


@pytest.fixture(scope="module")
def capped_run():
    # Each of the numerical libraries' threads would reserve address space.
    environment = os.environ | {"PYTHONPATH": str(ROOT / "apps"), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, costly_inputs.__file__]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("case", costly_inputs.CASES)
def test_a_costly_input_is_refused_within_a_cap_on_memory_and_time(capped_run, case):
    refusals = dict(map(json.loads, capped_run.stdout.splitlines()))
    assert costly_inputs.CASES[case][1] in refusals.get(case, ""), capped_run.stderr
