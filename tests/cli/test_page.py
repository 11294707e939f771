"""The page, in a real browser, and its summary."""

import csv
import datetime
import html
import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

import mmf_hfn
from mmf_hfn.errors import UserError
from mmf_hfn.reports import page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
HOSTILE = 'Awful plum </p><script>document.title="ran"</script><img src=x onerror=alert(1)> {{ 7 * 7 }} &amp;'
TEXTS = [HOSTILE, "x" * 900, "الطعام رائع perfect جدا", "味道不错，送餐很快。"]
PROBE = """<iframe src="why.html" width="360"></iframe><pre></pre><script>onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const texts = all("#rows article > div > .text");
  document.querySelector("pre").textContent = JSON.stringify({
    scripts: all("script").length, headings: all("#rows h3").map(node => node.textContent.trim()),
    texts: texts.map(node => node.textContent), directions: texts.map(node => getComputedStyle(node).direction),
    photos: all("#rows img").map(node => node.naturalWidth), sections: all("[id]").map(node => node.id),
    groups: all("#groups .panel:first-child .chart bdi").map(node => node.textContent),
    shades: new Set(all("article mark").map(node => getComputedStyle(node).backgroundColor)).size,
    overflows: page.documentElement.scrollWidth > 360})}</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_fits_a_phone_in_any_script_and_keeps_text_as_text(trained, tables, cli, tmp_path):
    photo = shutil.copy(next(tables.glob("photos*/*.png")), tmp_path / '"><b>.png')
    rows = [[f"<i>{n}", text, "" if n else photo, "0", "<b>" + "long" * 15] for n, text in enumerate(TEXTS)]
    with (tmp_path / "new.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([["order", "review", "photos", "stars", "city"], *rows])
    cli("explain", trained.folder / "model", "new.csv", "--by=city").succeeded()
    os.remove(photo)

    (tmp_path / "probe.html").write_text(PROBE)
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    browser = [CHROMIUM, "--headless", *QUIET, *as_root, f"--user-data-dir={tmp_path / 'profile'}"]
    arguments = ["--allow-file-access-from-files", "--dump-dom", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run([*browser, *arguments], capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))

    assert (seen["scripts"], seen["photos"], seen["overflows"]) == (0, [128], False)
    assert (seen["texts"], seen["directions"]) == (TEXTS, ["ltr", "ltr", "rtl", "ltr"])
    assert seen["sections"] == ["shares", "score", "groups", "phrases", "mistakes", "rows"]
    assert seen["groups"] == [rows[0][4]]
    assert seen["headings"][0].endswith("<i>0")
    assert seen["shades"] > 1


@pytest.fixture
def explain(light):
    def of(rows, **options):
        frame = pd.DataFrame(rows, columns=["review", "stars", "when"]).assign(order=1, photos="")
        return mmf_hfn.load(light).explain(frame, **options)

    return of


def test_the_summary_is_of_every_row_and_the_confident_mistakes_come_first(explain):
    rows = [("the plum was perfect", "Top Marks", "Oslo")] * 2400 + [("the plum was awful", "-1", "oslo ")] * 598
    found = explain([*rows, ("awful", "0", "Rome"), ("awful awful rotten", "0", "Rome")], limit=2, by="when")
    summary = found.summary
    assert (len(found.posts), summary["rows"], summary["scores"]["accuracy"]) == (2, 3000, 2998 / 3000)
    assert summary["shares"]["-1"] | {"interval": 0} == {"count": 600, "share": 0.2, "interval": 0}
    assert {city: shares["-1"]["count"] for city, shares in summary["groups"].items()} == {"Oslo": 598, "Rome": 2}
    assert [summary["phrases"][label][0]["phrase"] for label in ("-1", "Top Marks")] == ["awful", "perfect"]
    assert [post["text"] for post in found.mistakes] == ["awful awful rotten", "awful"]


@pytest.mark.parametrize(
    "dates",
    [
        [datetime.date(2025, 12, 3), datetime.datetime(2026, 1, 13, 9), None],
        ["2025-12-03", "2026/1/13 09:00", ""],
        ["3/12/2025", "13/1/2026", "soon"],
        ["12/3/25", "1/13/26", ""],
        ["03.12.2025", "02.01.2026", ""],
    ],
)
def test_dates_are_charted_by_month(explain, dates):
    assert list(explain([("awful", "", date) for date in dates], by="when").summary["groups"]) == [
        "2025-12",
        "2026-01",
        "no date",
    ]


def test_dates_that_could_be_read_in_two_ways_are_refused(explain):
    with pytest.raises(UserError, match="with the day or with the month"):
        explain([("awful", "", "3/4/2026")], by="when")


def test_rows_are_left_off_to_keep_the_page_small(explain, monkeypatch):
    monkeypatch.setattr(page, "MAX_BYTES", 100_000)
    content = explain([("awful plum " * 100, "", "")] * 50).html()
    assert len(content.encode()) < 100_100
    assert f"The first {content.count('<article>')} of 50 rows" in content
