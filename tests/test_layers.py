"""The arrows of docs/development.md."""

import re

import pytest

from tests.support.command import ROOT

PLUMBING = {"errors", "utils", "configs"}
MAY_IMPORT = {
    "utils": set(),
    "nn": {"torch"},
    "corpora": set(),
    "features": {"torch", "corpora", "nn"},
    "blueprints": {"torch", "corpora", "nn", "features"},
    "fitting": {"torch", "corpora", "nn", "features", "blueprints"},
    "reports": {"corpora", "features"},
    "exporting": {"torch", "corpora", "nn", "features", "blueprints", "inference"},
    "serving": {"corpora", "features", "inference", "reports"},
    "inference": {"torch", "corpora", "nn", "features", "blueprints", "reports"},
    "runs": {"torch", "corpora", "features", "reports", "inference", "host", "launch"},
    "host": {"torch", "mmf", "runs"},
    "launch": {"torch", "mmf", "corpora", "features", "host", "runs"},
    "trainer": {"torch", "mmf", "host", "corpora", "runs", "launch", "reports"},
    "models": {"torch", "mmf", "corpora", "nn", "features", "blueprints", "fitting", "inference", "runs", "launch"},
}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    files = [file for file in (ROOT / "mmf_hfn" / layer).rglob("*.py") if "_bundled" not in file.parts]
    pattern = re.compile(r"^ *(?:from|import) (?:mmf_hfn\.(\w+)|(mmf|torch)\b)", re.MULTILINE)
    imported = {ours or other for file in files for ours, other in pattern.findall(file.read_text("utf-8"))}
    assert imported - PLUMBING - {layer} == MAY_IMPORT[layer]
