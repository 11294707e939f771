import re

import mmf  # noqa: F401  (declares the mends)

from mmf_hfn.host.patching import MENDS
from tests.support.command import ROOT


def test_every_mend_says_why_has_a_test_and_is_documented():
    marks = re.findall(r"mark\.mend\((.*)\)", "".join(file.read_text() for file in ROOT.glob("tests/**/test_*.py")))
    assert {name for mark in marks for name in re.findall(r'"(\w+)"', mark)} == set(MENDS)
    documented = (ROOT / "docs/mmf.md").read_text()
    assert [name for name, (_, mend) in MENDS.items() if not mend.__doc__ or f"`{name}`" not in documented] == []
