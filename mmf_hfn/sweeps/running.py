"""Running a sweep: finished runs are skipped, stopped ones resumed, and a failed one does not stop the rest."""

from collections.abc import Sequence
from pathlib import Path

from mmf_hfn.errors import UserError
from mmf_hfn.files import locked
from mmf_hfn.host.forked import run_forked
from mmf_hfn.host.run.folder import RunFolder
from mmf_hfn.progress import log
from mmf_hfn.sweeps.plan import Run, Sweep
from mmf_hfn.sweeps.plot import plot_sweep
from mmf_hfn.sweeps.summary import summarize
from mmf_hfn.sweeps.tables import write_tables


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
                    run_forked([*run.options, "checkpoint.resume=true", f"env.save_dir={folder}"])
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
