"""The package as users get it, in environments that borrow this one's dependencies."""

import os
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from mmf_hfn.host.finder import BUNDLED
from tests.support.command import QUICK, ROOT, run_script

PIP = [sys.executable, "-m", "pip", "--quiet"]
ALONE = {"PYTHONPATH": ""}
WHICH_MMF = "import importlib.util as u; print(u.find_spec('mmf').origin, u.find_spec('mmf_cli').origin)"


def python(executable, program, cwd, path=""):
    return subprocess.check_output(
        [executable, "-c", program], cwd=cwd, env=os.environ | {"PYTHONPATH": path}, text=True
    )


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a git URL, so from only the files that git would hold."""
    source, folder = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("wheel")
    for name in ("mmf_hfn", "projects"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("setup.py", "pyproject.toml", "README.md", "MANIFEST.in", ".gitignore"):
        shutil.copy(ROOT / name, source)
    for command in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=source, check=True)
    subprocess.run([*PIP, "wheel", "--no-deps", f"git+{source.as_uri()}"], cwd=folder, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models-of-a-trainer")  # words that break MMF's own imports
    venv.create(folder, symlinks=True)
    subprocess.run(
        [*PIP, "--python", folder / "bin/python", "install", "--no-deps", "--ignore-installed", wheel], check=True
    )
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    return folder / "bin"


def test_the_wheel_is_pure_small_and_keeps_mmfs_licence(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert wheel.name.endswith("py3-none-any.whl")
    assert wheel.stat().st_size < 1_000_000
    assert {"mmf_hfn/host/_bundled/LICENSE", "mmf_hfn/host/_bundled/NOTICES"} <= set(names)
    assert not [name for name in names if name.endswith(".so") or name.startswith(("mmf/", "tests/"))]


def test_the_wheel_runs_a_shipped_config_outside_the_checkout(installed, tmp_path):
    done = run_script([installed / "mmf_run", *QUICK], tmp_path, env=ALONE).succeeded()
    assert done.results["versions"]["mmf"] == "1.0.0rc10"
    assert python(installed / "python", WHICH_MMF, tmp_path).startswith(str(installed.parent))


@pytest.mark.parametrize("start", [["-c", "from mmf_cli.run import run; run()"], ["-m", "mmf_cli.run"]])
def test_mmfs_own_ways_to_start_work_too(installed, tmp_path, start):
    run_script([installed / "python", *start, *QUICK, "run_type=tset"], tmp_path, env=ALONE).refused("'test'")


def test_a_users_mmf_wins_unless_it_lacks_its_yaml(tmp_path):
    own = shutil.copytree(BUNDLED, tmp_path / "own")
    found = python(sys.executable, WHICH_MMF, tmp_path, str(own)).split()
    assert [Path(file).parents[1] for file in found] == [own, own]
    shutil.rmtree(own / "mmf/configs")
    assert str(own) not in python(sys.executable, WHICH_MMF, tmp_path, str(own))


@pytest.mark.parametrize("file", ["mmf.py", "mmf/__init__.py"])
def test_a_users_own_module_called_mmf_is_not_hidden(tmp_path, file):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("MINE = 7")
    assert python(sys.executable, "import mmf; print(mmf.MINE)", tmp_path) == "7\n"


def test_importing_the_package_is_cheap(tmp_path):
    loaded = python(sys.executable, "import sys, mmf_hfn; print(*sys.modules)", tmp_path).split()
    assert not {"torch", "numpy", "mmf", "omegaconf"} & set(loaded)


def test_a_wrong_mmf_wheel_fails_the_build(tmp_path):
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "mmf_hfn", tmp_path / "mmf_hfn", ignore=shutil.ignore_patterns("_bundled"))
    environment = os.environ | {"MMF_HFN_MMF_WHEEL": str(tmp_path / "README.md")}
    build = subprocess.run([sys.executable, "setup.py", "build_py"], cwd=tmp_path, env=environment, capture_output=True)
    assert build.returncode == 1
    assert b"is not the official MMF" in build.stderr


def test_scikit_learn_is_imported_only_when_a_metric_of_mmfs_needs_it():
    program = (
        "import sys, mmf_hfn, mmf.modules.metrics as metrics; before = 'sklearn.metrics' in sys.modules;"
        "print(before, metrics.roc_auc_score([0, 1, 1], [0.2, 0.1, 0.9]))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split()[-2:] == ["False", "0.5"]
