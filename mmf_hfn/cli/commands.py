"""What each command does. Each imports what it needs, so that none waits for another's libraries."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmf_hfn.errors import UserError, one_of
from mmf_hfn.memory import garbage_collector_paused, reuse_freed_memory
from mmf_hfn.progress import log, progress_bar

if TYPE_CHECKING:
    from mmf_hfn.inference.predictor import Predictor
    from mmf_hfn.inference.requests import Request


def train(**settings: Any) -> None:
    from mmf_hfn.training import run_training

    folder = run_training(**settings)
    log.info("Next: mmf_hfn predict %s TABLE", shlex.quote(str(folder / "model")))


def predict(model: str, table: str, out: str, encoding: str, **columns: str | None) -> None:
    from mmf_hfn.reports.predictions import SUFFIXES, write_predictions

    file = _output(out, SUFFIXES)
    if file.exists() and Path(table).exists() and file.samefile(table):
        raise UserError(f"--out is the table itself, {table}. Choose another file.")
    predictor = _load(model)
    request = predictor.read(Path(table), columns=columns, encoding=encoding)
    write_predictions(_with_progress(predictor, request), predictor.classes, file)
    log.info("Wrote %s predictions to %s", f"{request.count:,}", file)


def evaluate(model: str, table: str, as_json: bool, encoding: str, **columns: str | None) -> None:
    from mmf_hfn.reports import evaluation

    predictor = _load(model)
    request = predictor.read(Path(table), columns=columns, encoding=encoding, labelled=True)
    scores = evaluation.evaluate(_with_progress(predictor, request), predictor.classes)
    print(json.dumps(scores, indent=2) if as_json else evaluation.evaluation_text(scores))


def explain(model: str, table: str, out: str, encoding: str, **columns: Any) -> None:
    file = _output(out, (".html", ".htm"))
    limit = {"limit": columns.pop("limit")} if "limit" in columns else {}
    explanation = _load(model).explain(Path(table), columns=columns, encoding=encoding, **limit)
    explanation.save(file)
    shown, total = len(explanation.posts), explanation.total or 0
    log.info("Wrote %s%s", file, f": the first {shown:,} of {total:,} rows (see --limit)" if shown < total else "")


def sweep(file: str, out: str | None, seeds: list[int] | None, overrides: list[str]) -> None:
    from mmf_hfn.sweeps.running import run_sweep

    run_sweep(file, Path(out).expanduser() if out else Path("sweeps", Path(file).stem), overrides, seeds)


def export(model: str, kind: str, out: str | None) -> None:
    space = _load(model).words
    file = Path(out or {"word2vec": "vectors.txt", "word2vec-binary": "vectors.bin", "plot": "words.png"}[kind])
    if file.exists() and not file.is_file():
        raise UserError(f"--out must be a file, and {file} is not.")
    if kind == "plot":
        from mmf_hfn.reports.word_plot import plot_words

        plot_words(space.words, space.vectors, space.polarities(), (space.classes[0], space.classes[-1]), file)
    else:
        space.save_word2vec(file, binary=kind == "word2vec-binary")
    log.info("Wrote %s", file)


def _load(model: str) -> "Predictor":
    reuse_freed_memory()
    with garbage_collector_paused():
        from mmf_hfn.inference.predictor import load

        return load(model)


def _output(name: str, suffixes: tuple[str, ...]) -> Path:
    one_of("ending for --out,", Path(name).suffix.lower(), suffixes)
    return Path(name).expanduser()


def _with_progress(predictor: "Predictor", request: "Request") -> Iterator[Any]:
    with progress_bar("Predicting", request.count, " rows") as bar:
        for posts, probabilities in predictor.stream(request):
            yield posts, probabilities
            bar.update(len(posts))
