"""What was read, and everything that was skipped, masked, cut or not understood."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

NO_KNOWN_WORD = "rows with no known word"


@dataclass
class Summary:
    """`columns` has the columns that were used for each role, and `how` says how the file was read."""

    source: str
    rows: int = 0
    columns: dict[str, list[str]] = field(default_factory=dict)
    how: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"counts": dict(+self.counts)}

    def __str__(self) -> str:
        how = f" ({', '.join(self.how)})" if self.how else ""
        lines = [f"Read {self.rows:,} row{'s' * (self.rows != 1)} of {self.source}{how}"]
        if self.columns:
            lines.append("; ".join(f"{role}: {' + '.join(names)}" for role, names in self.columns.items()))
        return "\n  ".join([*lines, *(f"{what}: {count:,}" for what, count in (+self.counts).items())])
