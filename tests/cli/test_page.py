"""The explanation page, in a real browser."""

import csv
import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
HOSTILE = 'Awful plum </p><script>document.title="ran"</script><img src=x onerror=alert(1)> {{ 7 * 7 }} &amp;'
PROBE = """<iframe src="why.html" width="1000"></iframe><pre></pre><script>onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = JSON.stringify({
    scripts: all("script").length, headings: all("h2").map(node => node.textContent),
    texts: all("figure .text").map(node => node.textContent), photos: all("img").map(node => node.naturalWidth),
    shades: new Set(all("article mark").map(node => getComputedStyle(node).backgroundColor)).size,
    rows: all("article:first-of-type tbody th, article:first-of-type tfoot th").map(node => node.textContent),
    overflows: page.documentElement.scrollWidth > 1000})}</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_the_page_shows_photos_and_evidence_and_keeps_text_as_text(trained, tables, cli, tmp_path):
    photo = shutil.copy(next(tables.glob("photos*/*.png")), tmp_path / '"><b>.png')
    with (tmp_path / "new.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([["order", "review", "photos"], ["<i>1", HOSTILE, photo], ["2", "x" * 900, ""]])
    cli("explain", trained.folder / "model", "new.csv").succeeded()
    os.remove(photo)

    (tmp_path / "probe.html").write_text(PROBE)
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    browser = [CHROMIUM, "--headless", *QUIET, *as_root, f"--user-data-dir={tmp_path / 'profile'}"]
    arguments = ["--allow-file-access-from-files", "--dump-dom", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run([*browser, *arguments], capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom)[1]))

    assert (seen["scripts"], seen["photos"], seen["overflows"]) == (0, [128], False)
    assert seen["texts"] == [HOSTILE, "x" * 900]
    assert seen["headings"][0].endswith("<i>1")
    assert seen["shades"] > 1
    assert seen["rows"] == (["fusion", "text", "image", "final"] if trained.results["model"] == "hfn" else ["final"])
