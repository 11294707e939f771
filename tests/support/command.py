"""Runs the real entry points, each in its own process.

The processes are forked from one that has already imported MMF, which saves seconds a run.
"""

import json
import multiprocessing
import os
import resource
import socket
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

import torch

from tests.support.pretend import pretend_device

ROOT = Path(__file__).parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"
SCRIPTS = Path(sys.executable).parent
TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
RESNET = "timm/resnet18.a1_in1k"

LOOPBACK = {"GLOO_SOCKET_IFNAME": socket.if_nameindex()[0][1]}

SMALL_DEMO = [
    "dataset_config.hfn_demo={train_posts: 70, val_posts: 24, test_posts: 81, photos_per_food: 2}",
    "training.batch_size=16",
    "training.max_epochs=2",
]
TWO_STAGES = ["config=projects/hfn/configs/demo.yaml", *SMALL_DEMO, "model_config.hfn.fine_tuning.epochs=1"]
QUICK = ["config=projects/hfn/configs/demo.yaml", *SMALL_DEMO, "model_config.hfn.text_training=frozen"]
"""Five updates an epoch, the last on six posts."""
TEXT_ONLY = ["config=projects/hfn/configs/text_classifier/demo.yaml", *SMALL_DEMO]
CBOW = ["config=projects/hfn/configs/cbow_lr/demo.yaml", *SMALL_DEMO]
CBOW_DA = ["config=projects/hfn/configs/cbow_da_lr/demo.yaml", *SMALL_DEMO]
SMALL_VOTERS = f"model_config.frozen_hfn={{text_encoders: [{TINY_BERT}], image_encoder: {RESNET}}}"
FROZEN = ["model=frozen_hfn", "dataset=hfn_demo", SMALL_DEMO[0], SMALL_VOTERS]
USER_DIR = f"env.user_dir={Path(__file__).with_name('toy_parts')}"
PLAIN_TOY = ["model=toy_linear", "dataset=toy", USER_DIR]
"""A run that names none of our parts."""
TOY = [*PLAIN_TOY, "training.trainer=safeguarded"]

_context = multiprocessing.get_context(os.environ.get("START_METHOD", "forkserver"))
_context.set_forkserver_preload(["mmf_hfn.host.commands", "timm", "transformers.models.bert.modeling_bert", __name__])


@dataclass
class Outcome:
    status: int
    output: str
    folder: Path

    @property
    def results(self):
        return json.loads((self.folder / "results.json").read_text())

    @property
    def evaluation(self):
        return json.loads(max((self.folder / "evaluations").iterdir()).read_text())

    @property
    def predictions(self):
        return json.loads(max(self.folder.rglob("reports/*.json")).read_text())

    def checkpoint(self, name="current"):
        return torch.load(self.folder / f"{name}.ckpt")

    def succeeded(self):
        assert self.status == 0, self.output
        return self

    def refused(self, *phrases):
        assert self.status == 1, self.output
        assert "Traceback" not in self.output, self.output
        for phrase in phrases:
            assert phrase in self.output, self.output
        return self


def _enter(program, arguments, cwd, environment, output, file_size_limit):
    with open(output, "a") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    os.chdir(cwd)
    os.environ.update(environment)
    if "WORKERS_START" in environment:
        multiprocessing.set_start_method(environment["WORKERS_START"], force=True)
    if "PRETEND_DEVICE" in environment:
        pretend_device.install()
    if file_size_limit:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size_limit, file_size_limit))
    sys.argv = [program, *arguments]
    sys.exit(entry_points(group="console_scripts")[program].load()())


class Started:
    def __init__(self, arguments, cwd, folder="run", program="mmf_run", env=None, file_size_limit=None):
        """`folder` is the save_dir, or None to leave it to the command."""
        self._output = tempfile.NamedTemporaryFile("r")  # noqa: SIM115
        self._folder = cwd / (folder or "save")
        arguments = [*map(str, arguments), *([f"env.save_dir={self._folder}"] if folder else [])]
        environment = {"MMF_CACHE_DIR": os.environ["MMF_CACHE_DIR"], **(env or {})}
        self.process = _context.Process(
            target=_enter, args=(program, arguments, cwd, environment, self._output.name, file_size_limit)
        )
        self.process.start()

    def wait(self):
        self.process.join(timeout=300)
        self.process.kill()
        with self._output:
            return Outcome(self.process.exitcode, self._output.read(), self._folder)


def on_pretend(device, count=1):
    """The environment of a run on pretend devices. Its child processes get them too."""
    path = os.pathsep.join(filter(None, [str(Path(pretend_device.__file__).parent), os.environ.get("PYTHONPATH")]))
    # Offline, so that any attempt to fetch a GPU kernel fails.
    return {"PRETEND_DEVICE": f"{device}:{count}", "PYTHONPATH": path, "HF_HUB_OFFLINE": "1", **LOOPBACK}


def run(arguments, cwd, **options):
    return Started(arguments, cwd, **options).wait()


def run_script(command, cwd, folder="run", env=None):
    """The installed script, from a cold start."""
    done = subprocess.run(
        [*map(str, command), f"env.save_dir={cwd / folder}"],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    return Outcome(done.returncode, done.stdout, cwd / folder)


def assert_same_weights(first, second, tolerance=0.0):
    torch.testing.assert_close(dict(first), dict(second), rtol=0, atol=tolerance)
