"""How soon a command gets to work, against the imports that it cannot do without."""

import subprocess
import sys
from pathlib import Path

from benchmarks.measure import best_seconds, measure
from benchmarks.wide import synthetic

_IMPORTS = "import os, torch, transformers.models.bert.modeling_bert; os._exit(0)"
_UNTIL_THE_FIRST_UPDATE = """
import os
from mmf_hfn.host.commands import run
from torch.optim.optimizer import register_optimizer_step_post_hook
register_optimizer_step_post_hook(lambda *_: os._exit(0))
run()
"""


def table(work: Path) -> list[list[str]]:
    options = [
        "config=projects/hfn/configs/yelp.yaml",
        f"dataset_config.yelp.data_dir={synthetic.write_yelp(work / 'yelp', 2000, synthetic.TWEETS)}",
        f"model_config.hfn={{text_encoder: {synthetic.text_encoder(work / 'bert')}, text_training: frozen}}",
        f"env.save_dir={work / 'run'}",
    ]
    script = Path(sys.executable).with_name("mmf_hfn")
    helped = best_seconds(lambda: subprocess.run([script, "--help"], check=True, capture_output=True))
    imported = best_seconds(lambda: measure(["python", "-c", _IMPORTS], work))
    updated = best_seconds(lambda: measure(["python", "-c", _UNTIL_THE_FIRST_UPDATE, *options], work / "cache"))
    return [
        ["", "seconds", "ratio"],
        ["mmf_hfn --help", f"{helped:.2f}", ""],
        ["importing torch and BERT's module", f"{imported:.2f}", "1.00"],
        ["mmf_run's first update, on a warm cache", f"{updated:.2f}", f"{updated / imported:.2f}"],
    ]
