"""python -m benchmarks.wide [PART ...]

With no part named, all run, on a GPU if there is one. The tables go to standard output.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import machine
from benchmarks.wide import commands, encoders, fine_tuning, fusion, readers, start_up
from mmf_hfn.utils.text_table import text_table

PARTS = {
    "start_up": start_up.table,
    "readers": readers.table,
    "commands": commands.table,
    "fusion": fusion.table,
    "fine_tuning": fine_tuning.table,
    "encoders": encoders.table,  # last: it changes this process's allocator, which would speed up the baselines
}

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
chosen = parser.parse_args().parts or PARTS
if wrong := set(chosen) - set(PARTS):
    parser.error(f"{min(wrong)} is not one of {', '.join(PARTS)}")

print(machine())
for name in filter(chosen.__contains__, PARTS):
    with tempfile.TemporaryDirectory() as folder:
        print(f"\n{name}\n{text_table(PARTS[name](Path(folder)))}", flush=True)
