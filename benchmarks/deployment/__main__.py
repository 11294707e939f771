"""python -m benchmarks.deployment MVSA_FOLDER WORK_FOLDER [PART ...]

The models are trained and exported into WORK_FOLDER, unless they are already there.
"""

import sys
from pathlib import Path

from benchmarks.deployment import prediction, server
from benchmarks.deployment.models import Models
from benchmarks.measure import machine
from mmf_hfn.utils.text_table import text_table

PARTS = {"rate": prediction.rate, "cold_start": prediction.cold_start, "batching": server.batching, "load": server.load}

models = Models(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute())
print(machine())
for name in sys.argv[3:] or PARTS:
    print(f"\n{name}\n{text_table(PARTS[name](models))}", flush=True)
