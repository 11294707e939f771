"""Shows that each mend is needed: without it, one of its tests must fail.

python -m tests.without_each_mend [mend ...]
"""

import os
import subprocess
import sys

import mmf  # noqa: F401  (declares the mends)
import pytest

from mmf_hfn.host.patching import MENDS
from mmf_hfn.host.version import IS_MAIN

ONLY_ON_MAIN = {"last_updates_are_eligible", "fp16_without_cuda", "last_update_of_an_epoch_is_whole"}
ONLY_ON_BUNDLED = {"metrics_get_their_params", "no_anomaly_detection", "baselines_take_any_batch_and_device"}

if __name__ == "__main__":
    idle = []
    for name in sys.argv[1:] or sorted(set(MENDS) - (ONLY_ON_BUNDLED if IS_MAIN else ONLY_ON_MAIN)):
        command = [sys.executable, "-m", "pytest", "-x", "tests/host", f"--mend={name}"]
        done = subprocess.run(command, env=os.environ | {"MMF_HFN_SKIP_MENDS": name}, capture_output=True)
        needed = done.returncode == pytest.ExitCode.TESTS_FAILED
        print(f"{name}: {'needed' if needed else 'NO TEST FAILS WITHOUT IT'}", flush=True)
        idle += [] if needed else [name]
    sys.exit(bool(idle))
