"""`results.json`: a run's scores, and what is needed to trust them."""

import platform
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import mmf
import torch

from mmf_hfn import __version__
from mmf_hfn.reports.verdict import verdict
from mmf_hfn.runs.folder import RESULTS, TO_CHECK
from mmf_hfn.runs.run_type import splits_used, trains
from mmf_hfn.utils.files import write_json
from mmf_hfn.utils.progress import log
from mmf_hfn.utils.text_table import results_table

FORMAT_VERSION = 1


def split_scores(dataset: Any, report: Any, meter: Any) -> dict[str, Any]:
    """The configured metrics and losses, and whatever the dataset adds."""
    prefixes = (f"{report.dataset_type}/", f"{report.dataset_name}/")
    scores = {}
    for key, value in meter.meters.items():
        scores[key.removeprefix(prefixes[0]).removeprefix(prefixes[1])] = float(value.global_avg)
    losses = {key.removeprefix("".join(prefixes)) for key in report.losses}
    summary = dataset.summarize(report) if hasattr(dataset, "summarize") else {"count": int(report.batch_size)}
    return summary | {name: value for name, value in scores.items() if name not in summary and name not in losses}


def write_results(
    config: Any, loaded: dict[str, Any], scores: dict[str, dict[str, Any]], training: dict[str, Any] | None
) -> None:
    datasets = {split: loaded[split] for split in splits_used(config.run_type)}
    last: Any = datasets[list(scores)[-1]] if scores else None
    confusion = getattr(last, "confusion", None)
    results = {
        "format_version": FORMAT_VERSION,
        "model": config.model,
        "dataset": config.datasets,
        **scores,
        **({"training": training} if training else {"checkpoint": config.checkpoint.resume_file}),
        "warning": confusion and confusion.doubt(last.split.corpus.classes),
        "seed": config.training.seed,
        "data_fingerprint": {split: getattr(dataset, "fingerprint", None) for split, dataset in datasets.items()},
        "masked_images": {
            f: why for data in datasets.values() for f, why in getattr(data, "masked_images", {}).items()
        },
        "versions": {
            "mmf_hfn": __version__,
            "mmf": mmf.__version__,
            "torch": str(torch.__version__),
            "transformers": version("transformers"),
            "python": platform.python_version(),
        },
    }
    file = Path(config.env.save_dir, RESULTS)
    if not trains(config.run_type):  # the folder's own results.json stays its training run's
        file = file.parent / "evaluations" / f"{datetime.now():%Y-%m-%dT%H-%M-%S-%f}.json"
    write_json(file, results)
    if scores:
        print(f"\n{results_table(scores)}\n", flush=True)
    log.info("Wrote %s", file)
    if confusion and training and config.datasets == "posts":
        how = "rows by cross-validation" if "votes" in last.columns else "held-out rows"
        how += ", against the teacher's labels" * config.dataset_config.posts.model_labelled
        has_photos = config.dataset_config.posts.images is not None
        log.info("%s", verdict(scores[last.split.name], confusion, last.split.corpus.classes, how, has_photos))
        log.info("%s lists the rows whose labels the model doubts, the most doubtful first.", file.with_name(TO_CHECK))
    if results["warning"]:
        log.info("%s", results["warning"])
