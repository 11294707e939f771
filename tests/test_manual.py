"""The manual's Python examples run, its commands are valid, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from mmf_hfn.cli.main import parse
from mmf_hfn.corpora.demo import Demo
from mmf_hfn.runs.sweeps.plan import Sweep
from tests.models.test_shipped import configured
from tests.support.command import ROOT

PAGES = {
    file.relative_to(ROOT).as_posix(): file.read_text("utf-8") for file in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "python")))
def test_a_pages_python_examples_run_in_order(page, finished, tmp_path):
    posts = list(Demo(tmp_path, 150, 1, 1, photos_per_food=2).posts("train"))
    rows = [(post.text, post.images[0], "Oslo", post.label + 1) for post in posts]
    pd.DataFrame(rows, columns=["review", "photos", "city", "stars"]).to_csv(tmp_path / "reviews.csv", index=False)
    shutil.copy(posts[0].images[0], tmp_path / "soup.jpg")
    shutil.copytree(finished.folder / "model", tmp_path / "save/demo/model")
    script = "\n".join(blocks(page, "python"))
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", sorted(PAGES))
def test_a_pages_commands_have_valid_options_and_settings(page):
    for line in "\n".join(blocks(page, "bash")).replace("\\\n", "").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "mmf_hfn":
            assert parse(words)[0] == words[0]
        if program == "mmf_run" and words[0].startswith("config=projects"):
            assert configured(words).model


def test_the_example_sweep_is_valid(tmp_path):
    (tmp_path / "sweep.yaml").write_text(*blocks("docs/experiments.md", "yaml"))
    runs = {run for cell in Sweep.read(str(tmp_path / "sweep.yaml")).runs().values() for run in cell}
    assert {configured(run.options).optimizer.params.lr for run in runs} == {1e-3, 3e-3}


@pytest.mark.parametrize("page", sorted(PAGES))
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        file = (ROOT / page).parent / path if path else ROOT / page
        assert file.exists(), path
        headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], (path, anchor)
