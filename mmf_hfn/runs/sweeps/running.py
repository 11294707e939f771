"""Running a sweep: finished runs are skipped, stopped ones resumed, and a failed one does not stop the rest."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from mmf_hfn.errors import UserError
from mmf_hfn.runs.child import run_in_child
from mmf_hfn.runs.folder import RunFolder
from mmf_hfn.runs.sweeps.plan import Cells, Run, Sweep
from mmf_hfn.runs.sweeps.plot import plot_sweep
from mmf_hfn.runs.sweeps.summary import best_on_validation, summarize
from mmf_hfn.runs.sweeps.tables import write_tables
from mmf_hfn.utils.files import locked
from mmf_hfn.utils.progress import log

_STANDARD_ERROR = 2  # so that the table is all that the sweep prints


def run_sweep(file: str, out: Path, options: Sequence[str] = (), seeds: Sequence[int] | None = None) -> None:
    sweep = Sweep.read(file, seeds)
    cells, folder = _with_their_data(sweep.runs(options)), out / "runs"
    outcomes: dict[Run, str | None] = {}
    with locked(folder):
        if sweep.tune:
            log.info("Tuning each row on validation, with seed %d", sweep.seeds[0])
            _run_all(_only(cells, lambda place, run: run.seed == sweep.seeds[0]), folder, outcomes)
            best = {place: best_on_validation(runs, sweep.seeds[0], folder) for place, runs in cells.items()}
            cells = _only(cells, lambda place, run: run.tuned == best[place])
        _run_all(cells, folder, outcomes)
        summary = summarize(sweep, cells, folder)
        print(write_tables(summary, out), flush=True)
        plot_sweep(summary, out / "plot.png")
    log.info("Wrote table.md, table.csv, table.tex, runs.csv and plot.png in %s", out)
    if failures := [f"\n  {failure}" for failure in outcomes.values() if failure]:
        raise UserError(
            f"{len(failures)} of {len(outcomes)} runs failed. The same command tries them again.{''.join(failures)}"
        )


def _only(cells: Cells, is_kept: Callable[[tuple[str, str], Run], bool]) -> Cells:
    return {place: [run for run in runs if is_kept(place, run)] for place, runs in cells.items()}


def _with_their_data(cells: Cells) -> Cells:
    """Each run's name then changes with its data, so a run on other data is never reused."""
    distinct = list(dict.fromkeys(run.settings for runs in cells.values() for run in runs))
    with tempfile.TemporaryDirectory() as work:
        (file := Path(work, "runs.json")).write_text(json.dumps(distinct), "utf-8")
        command = [sys.executable, "-P", "-m", "mmf_hfn.launch.data_digests", str(file)]
        if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=_STANDARD_ERROR).returncode:
            raise UserError("Could not read the sweep's data, for the reason above.")
        digests = dict(zip(distinct, json.loads(file.read_text("utf-8")), strict=True))
    return {place: [replace(run, data=digests[run.settings]) for run in runs] for place, runs in cells.items()}


def _run_all(cells: Cells, folder: Path, outcomes: dict[Run, str | None]) -> None:
    """Adds to `outcomes` why each new run failed, or None."""
    rows: dict[Run, str] = {}  # each run once, under the first row that has it
    for (row, _), runs in cells.items():
        rows |= {run: row for run in runs if run not in rows and run not in outcomes}
    for number, (run, row) in enumerate(rows.items(), 1):
        done, outcomes[run] = bool(run.data) and RunFolder(folder / run.name).finished, None
        log.info("Run %d of %d: %s (%s)%s", number, len(rows), row, run.name, " has finished" if done else "")
        try:
            if not done:
                options = [*run.options, "checkpoint.resume=true", f"env.save_dir={folder / run.name}"]
                run_in_child(options, stdout=_STANDARD_ERROR)
        except UserError as error:
            log.warning("%s failed: %s", run.name, error)
            outcomes[run] = f"{row} ({run.name}): {str(error).partition(chr(10))[0]}"
