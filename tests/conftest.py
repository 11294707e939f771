import functools
import os
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import settings

from mmf_hfn.features.image_encoder import ImageEncoder
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.features.text_encoder import TextEncoder
from tests.support import command

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--all-kills", action="store_true", help="kill a run at all 20 moments, not at three")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """One cache for all the runs, and never the user's own."""
    os.environ["MMF_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    return Path(os.environ["MMF_CACHE_DIR"], "mmf_hfn")


@pytest.fixture(scope="session")
def text_encoder(cache):
    return TextEncoder.obtain(command.TINY_BERT, cache)


@pytest.fixture(scope="session")
def image_encoder(cache):
    return ImageEncoder.obtain(command.RESNET, cache)


@pytest.fixture
def cold_cache(tmp_path, cache, text_encoder, image_encoder):
    """The environment of a run whose cache holds the pretrained encoders and nothing else."""
    shutil.copytree(cache / "encoders", tmp_path / "cold/mmf_hfn/encoders", copy_function=os.link)
    return {"MMF_CACHE_DIR": str(tmp_path / "cold")}


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "cache", torch.device("cpu"))


@pytest.fixture
def run(tmp_path):
    return functools.partial(command.run, cwd=tmp_path)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A finished run of `QUICK`. Tests that would change it take `copy_of_finished`."""
    return command.run(command.QUICK, tmp_path_factory.mktemp("finished")).succeeded()


@pytest.fixture
def copy_of_finished(finished, tmp_path):
    return command.Outcome(0, finished.output, shutil.copytree(finished.folder, tmp_path / "run"))
