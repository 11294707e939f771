"""python -m benchmarks.suite DATA_FOLDER [PART ...]

DATA_FOLDER holds `suite/<table>/{train,test}.csv`, `MVSA_Single` and `yelp`.
"""

import sys
from pathlib import Path

from benchmarks.suite import checking, few_labels, large
from benchmarks.suite.tables import FOUR, drawn, read_tables, trained

PARTS = {
    "accuracy": few_labels.accuracy,
    "time": few_labels.timing,
    "zero_shot": few_labels.zero_shot,
    "setfit": few_labels.setfit,
    "best": few_labels.best,
    "large": large.large,
    "precision": few_labels.precision,
    "explanations": checking.explanations,
    "to_check": checking.to_check,
    "students": checking.students,
}

tables = read_tables(Path(sys.argv[1]).absolute())
with trained(drawn(tables[FOUR[0]][0], 16, 0), None):
    pass  # so that no timing includes compiling the kernels, which happens once for each install
for part in sys.argv[2:] or PARTS:
    print(PARTS[part](tables).round(2).to_string(), end="\n\n", flush=True)
