"""Running a sweep: finished runs are skipped, stopped ones resumed, and a failed one does not stop the rest."""

from collections.abc import Sequence
from pathlib import Path

from mmf_hfn.errors import UserError
from mmf_hfn.runs.child import run_in_child
from mmf_hfn.runs.folder import RunFolder
from mmf_hfn.runs.sweeps.plan import Run, Sweep
from mmf_hfn.runs.sweeps.plot import plot_sweep
from mmf_hfn.runs.sweeps.summary import summarize
from mmf_hfn.runs.sweeps.tables import write_tables
from mmf_hfn.utils.files import locked
from mmf_hfn.utils.progress import log

_STANDARD_ERROR = 2  # so that the table is all that the sweep prints


def run_sweep(file: str, out: Path, options: Sequence[str] = (), seeds: Sequence[int] | None = None) -> None:
    sweep = Sweep.read(file, seeds)
    cells = sweep.runs(options)
    runs: dict[Run, str] = {}  # each once, under the first row that has it
    for (row, _), cell in cells.items():
        for run in cell:
            runs.setdefault(run, row)
    failures = []
    with locked(out / "runs"):
        for number, (run, row) in enumerate(runs.items(), 1):
            folder = out / "runs" / run.name
            done = RunFolder(folder).finished
            log.info("Run %d of %d: %s (%s)%s", number, len(runs), row, run.name, " has finished" if done else "")
            try:
                if not done:
                    run_in_child(
                        [*run.options, "checkpoint.resume=true", f"env.save_dir={folder}"], stdout=_STANDARD_ERROR
                    )
            except UserError as error:
                log.warning("%s failed: %s", run.name, error)
                failures.append(f"\n  {row} ({run.name}): {str(error).partition(chr(10))[0]}")
        summary = summarize(sweep, cells, out / "runs")
        print(write_tables(summary, out), flush=True)
        plot_sweep(summary, out / "plot.png")
    log.info("Wrote table.md, table.csv, table.tex and plot.png in %s", out)
    if failures:
        raise UserError(
            f"{len(failures)} of {len(runs)} runs failed. The same command tries them again.{''.join(failures)}"
        )
