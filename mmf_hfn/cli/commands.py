"""What each command does. Each imports what it needs, so that none waits for another's libraries."""

import json
import re
import shlex
from collections import deque
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmf_hfn.errors import UserError, needing_extra, one_of
from mmf_hfn.utils.memory import garbage_collector_paused, reuse_freed_memory
from mmf_hfn.utils.progress import log

if TYPE_CHECKING:
    from mmf_hfn.inference.long_jobs import Team
    from mmf_hfn.inference.predictor import Predictor
    from mmf_hfn.inference.requests import Request


def train(**settings: Any) -> None:
    from mmf_hfn.runs.training import run_training

    folder = run_training(**settings)
    if not json.loads((folder / "results.json").read_text("utf-8"))["warning"]:
        log.info("Next: mmf_hfn predict %s TABLE", shlex.quote(str(folder / "model")))


def predict(model: str, table: str, out: str, with_input: bool, precision: str | None, **options: Any) -> None:
    from mmf_hfn.inference.long_jobs import Team
    from mmf_hfn.reports.table_files import SUFFIXES

    file, team = _output(out, SUFFIXES), Team()
    if file.exists() and Path(table).expanduser().exists() and file.samefile(Path(table).expanduser()):
        raise UserError(f"--out is the table itself, {table}. Choose another file.")
    predictor = _load(model, team.device, precision)
    _refuse_to_replace_posts(file, predictor, options)
    request = predictor.read(Path(table), **_reading(options))
    predictor.columns = replace(predictor.columns, has_confidence=with_input)
    if _write(predictor, request, team, file, None if with_input else ["id"]):
        log.info("%s\nWrote %s predictions to %s", request.summary, f"{request.count:,}", file)


def label(table: str, out: str, classes: list[str], with_input: bool, **options: Any) -> None:
    from mmf_hfn.inference.labelling import labeller
    from mmf_hfn.inference.long_jobs import Team
    from mmf_hfn.reports.table_files import SUFFIXES

    if (file := _output(out, SUFFIXES)).exists():
        raise UserError(
            f"--out is {file}, which may hold labels that you corrected. Choose another file, or remove it."
        )
    reuse_freed_memory()
    model = labeller(classes, bool(options.get("images")))
    request = model.read(Path(table), **_reading(options))
    if _write(model, request, Team(), file, None if with_input else ["id", "text"]):
        advice = "Its labels are a model's, with no training: check some before you rely on them."
        log.info("%s\nWrote %s. %s", request.summary, file, advice)


def evaluate(model: str, table: str, as_json: bool, precision: str | None, **options: Any) -> None:
    from mmf_hfn.reports import evaluation

    predictor = _load(model, precision=precision)
    request = predictor.read(Path(table), **_reading(options), labelled=True)
    scores = evaluation.evaluate(predictor.stream(request), predictor.class_names, predictor.scale)
    if as_json:
        print(json.dumps(scores | {"summary": request.summary.as_json()}, indent=2))
    else:
        print(f"{request.summary}\n\n{evaluation.evaluation_text(scores)}")


def explain(model: str, table: str, out: str, precision: str | None, **options: Any) -> None:
    file = _output(out, (".html", ".htm"))
    _load(model, precision=precision).explain(Path(table), **_reading(options)).save(file)
    log.info("Wrote %s", file)


def serve(model: str, host: str, port: int, precision: str | None, batch_size: int) -> None:
    with needing_extra("serve"):
        from mmf_hfn.serving.app import run_server

    run_server(partial(_load, model, precision=precision), host, port, batch_size)


def cache(clear: bool, with_runs: bool) -> None:
    from mmf_hfn.utils import cache as store
    from mmf_hfn.utils.text_table import text_table

    folder = store.usual_cache()
    if clear or with_runs:
        freed, kept = store.clear(folder, with_runs)
        print(f"Freed {freed / 1e6:,.0f} MB." + f" Running jobs still use {kept:,} entries." * bool(kept))
    found = {what: store.entries(folder, part) for part, what in (store.REMADE | store.OF_RUNS).items()}
    rows = [[what, f"{len(own):,}", f"{sum(map(store.size_of, own)) / 1e6:,.1f}"] for what, own in found.items()]
    print(f"{folder}\n{text_table([['', 'entries', 'MB'], *rows])}")


def sweep(file: str, out: str | None, seeds: list[int] | None, overrides: list[str]) -> None:
    from mmf_hfn.runs.sweeps.running import run_sweep

    run_sweep(file, Path(out).expanduser() if out else Path("sweeps", Path(file).stem), overrides, seeds)


def export(model: str, kind: str, out: str | None, precision: str | None) -> None:
    if kind == "onnx":
        with needing_extra("onnx"):
            from mmf_hfn.exporting.folder import export_onnx

        return export_onnx(Path(model).expanduser(), Path(out or "exported").expanduser(), precision)
    file = Path(out or {"word2vec": "vectors.txt", "word2vec-binary": "vectors.bin", "plot": "words.png"}[kind])
    if file.exists() and not file.is_file():
        raise UserError(f"--out must be a file, and {file} is not.")
    if kind != "plot":
        _refuse_to_replace_all_but_vectors(file)
    space = _load(model).words
    if kind == "plot":
        from mmf_hfn.reports.word_plot import plot_words

        plot_words(
            space.words, space.vectors, space.polarities(), (f"{space.classes[0]}", f"{space.classes[-1]}"), file
        )
    else:
        space.save_word2vec(file, binary=kind == "word2vec-binary")
    log.info("Wrote %s", file)


def _load(model: str, device: str | None = None, precision: str | None = None) -> "Predictor":
    reuse_freed_memory()
    with garbage_collector_paused():
        from mmf_hfn.inference.predictor import load

        return load(model, device, precision)


def _reading(options: dict[str, Any]) -> dict[str, Any]:
    """A command's options, as a predictor takes them."""
    from mmf_hfn.corpora.tables.layout import ROLES

    columns = {role: name for role, name in options.items() if role in ROLES}
    return {name: value for name, value in options.items() if name not in ROLES} | {"columns": columns}


def _refuse_to_replace_posts(file: Path, predictor: "Predictor", options: dict[str, Any]) -> None:
    from mmf_hfn.corpora.tables.layout import Layout
    from mmf_hfn.corpora.tables.table import Table

    texts = options.get("text") or (predictor.layout.columns["text"] if predictor.layout else ["text"])
    try:
        names = Table(file, Layout.of({"text": texts[0]})).column_names
    except UserError:
        return
    if names[:2] != ["id", "label"] or not "".join(names[2:3]).startswith("p_"):
        raise UserError(f"--out is {file}, a table of posts, which would be lost. Choose another file, or remove it.")


def _refuse_to_replace_all_but_vectors(file: Path) -> None:
    from mmf_hfn.corpora.tables.table import SUFFIXES

    if file.name.lower().endswith(SUFFIXES) and file.suffix.lower() != ".txt":
        raise UserError(f"--out is {file}, which is a table's name. Word vectors go in a .txt, .vec or .bin file.")
    if file.exists():
        with file.open("rb") as stream:
            if not re.fullmatch(rb"(\d+ \d+\n)?", stream.readline(100)):
                raise UserError(f"--out is {file}, which holds something else than word vectors. Choose another file.")


def _output(name: str, suffixes: tuple[str, ...]) -> Path:
    one_of("ending for --out,", Path(name).suffix.lower(), suffixes)
    return Path(name).expanduser()


def _write(predictor: "Predictor", request: "Request", team: "Team", file: Path, fields: list[str] | None) -> bool:
    """With no `fields` of the posts, the table's own columns are written. False in a process that only helps."""
    from mmf_hfn.inference.long_jobs import Journal, journal_for, score_together
    from mmf_hfn.reports.predictions import write_predictions
    from mmf_hfn.reports.sheet import write_with_input

    runtime = predictor.runtime
    with closing(team):
        if team.rank:
            deque(score_together(runtime, team, Journal(None, ""), request.batches()), maxlen=0)
            return False
        with journal_for(file, runtime.identity) as journal:
            batches = predictor.stream(request, partial(score_together, runtime, team, journal))
            if fields is None and request.table:
                write_with_input(request.table, batches, predictor.columns, file)
            else:
                write_predictions(batches, predictor.columns, file, fields or ())
    return True
