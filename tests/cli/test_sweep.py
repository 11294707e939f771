import csv
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from scipy import stats

from mmf_hfn.errors import UserError
from mmf_hfn.runs.sweeps.plan import Sweep
from mmf_hfn.runs.sweeps.statistics import holm
from mmf_hfn.runs.sweeps.summary import Cell, Summary
from mmf_hfn.runs.sweeps.tables import write_tables
from tests.support.command import SCRIPTS, SMALL_DEMO

DEMO = "projects/hfn/configs/demo.yaml"
ROWS = {
    "=HFN & co": {"config": DEMO, "overrides": {"model_config.hfn.text_training": "frozen"}, "paper": [63.41, None]},
    "broken": {"config": DEMO, "overrides": {"model_config.hfn.fusion": "sum"}},
    "image": {"config": "projects/hfn/configs/unimodal_image/demo.yaml"},
}
COLUMNS = {"Accuracy": {}, "Text": {"score": "text_accuracy"}}


def write(folder, **content):
    (folder / "sweep.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return str(folder / "sweep.yaml")


def sweep(folder, options=SMALL_DEMO, **content):
    command = [SCRIPTS / "mmf_hfn", "sweep", write(folder, **content), "--out", folder / "out", *options]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder, timeout=300)


def test_a_sweep_survives_a_failure_tabulates_the_rest_and_skips_them_next_time(tmp_path):
    plan = {"seeds": [1, 2], "columns": COLUMNS, "compare_with": "image", "quoted": {"Other": [70.0, None]}}
    done = sweep(tmp_path, rows=ROWS, **plan)
    assert done.returncode == 1
    assert "2 of 6 runs failed" in done.stderr and "Unknown fusion 'sum'" in done.stderr

    def of_runs(model, file):
        finished = sorted((tmp_path / "out/runs").glob(f"{model}-*/results.json"))
        return [json.loads(path.with_name(file).read_text()) for path in finished]

    accuracies = [100 * results["test"]["accuracy"] for results in of_runs("hfn", "results.json")]
    marks = [[[*map(int, d["test_correct"])] for d in of_runs(m, "details.json")] for m in ("hfn", "unimodal_image")]
    assert 100 * np.mean(marks[0], axis=1) == pytest.approx(accuracies)
    assert [entry["update"] for entry in of_runs("hfn", "details.json")[0]["validations"]] == [5, 10]
    with (tmp_path / "out/table.csv").open() as file:
        table = {(row["row"], row["column"]): row for row in csv.DictReader(file)}
    expected = [np.mean(accuracies), np.std(accuracies, ddof=1), 2, 63.41, stats.ttest_rel(*np.mean(marks, axis=1))[1]]
    expected += [expected[-1], *stats.t.interval(0.95, 1, expected[0], stats.sem(accuracies))]
    assert [*map(float, list(table["'=HFN & co", "Accuracy"].values())[2:])] == pytest.approx(expected)
    assert (table["broken", "Accuracy"]["seeds"], table["Other", "Accuracy"]["paper"]) == ("0", "70.0")
    assert done.stdout.strip() == (tmp_path / "out/table.md").read_text().strip()
    assert f"{expected[0]:.2f} ± {expected[1]:.2f}" in done.stdout
    best = max(float(table[row, "Accuracy"]["mean"]) for row in ("'=HFN & co", "image"))
    assert rf"\textbf{{{best:.2f} $\pm$" in (tmp_path / "out/table.tex").read_text()

    plot = (tmp_path / "out/plot.png").read_bytes()
    again = sweep(tmp_path, rows={name: ROWS[name] for name in ("=HFN & co", "image")}, plot="training", **plan)
    assert (again.returncode, again.stderr.count("has finished")) == (0, 4)
    assert (tmp_path / "out/plot.png").read_bytes() != plot


def test_a_grid_gives_a_run_for_each_value(tmp_path):
    done = sweep(
        tmp_path,
        rows={"HFN": ROWS["=HFN & co"]},
        columns=COLUMNS,
        grid={"model_config.*.alpha": [0.0, 0.5]},
        plot="grid",
    )
    assert done.returncode == 0, done.stderr
    configs = [yaml.safe_load(file.read_text()) for file in tmp_path.glob("out/runs/*/config.yaml")]
    assert sorted(config["model_config"]["hfn"]["alpha"] for config in configs) == [0, 0.5]
    assert "HFN, alpha = 0.5" in done.stdout
    assert Image.open(tmp_path / "out/plot.png").format == "PNG"


def test_folds_hold_out_each_row_once_tuning_uses_validation_and_new_data_is_run_anew(tmp_path):
    rows = [(f"dish {n} was {('awful', 'lovely')[n % 2]}", n % 2) for n in range(90)]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "t.csv", index=False)
    options = [f"dataset_config.posts.table={tmp_path / 't.csv'}"]
    plan = {"rows": {"CBOW": {"config": "projects/hfn/configs/cbow_lr/posts.yaml"}}, "folds": 2}
    done = sweep(tmp_path, options, tune={"model_config.*.sentiment_weight": [0.0, 0.5]}, **plan)
    assert done.returncode == 0, done.stderr
    runs = pd.read_csv(tmp_path / "out/runs.csv")
    assert (runs.fold.tolist(), set(runs.tuned)) == ([1, 2], {"model_config.cbow_lr.sentiment_weight=0.5"})
    tests = [pd.read_csv(tmp_path / "out" / folder / "held_out.csv").query("split == 'test'") for folder in runs.folder]
    assert sorted(pd.concat(tests).id) == list(range(1, 91))
    accuracies = [100 * ((test.p_1 > 0.5) == test.label).mean() for test in tests]
    assert pd.read_csv(tmp_path / "out/table.csv")["mean"][0] == pytest.approx(np.mean(accuracies))

    (tmp_path / "t.csv").write_text((tmp_path / "t.csv").read_text().replace("dish 7 ", "soup 7 "))
    again = sweep(tmp_path, options, tune={"model_config.*.sentiment_weight": [0.5]}, **plan)
    assert (again.returncode, again.stderr.count("has finished")) == (0, 0)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6, 0.005]) == pytest.approx([0.09, 0.04, 0.09, 0.6, 0.025])
    assert (holm([0.7, 0.6]), holm([])) == ([1, 1], [])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_table_compiles_whatever_its_rows_are_called(tmp_path):
    names = ["[α] = 0.1, λ ≥ 2", "*50% & #1_{x} \\end ~^$", "Größe é ą ð «好» 🙂", "\\input{missing}"]
    plan = Sweep(dict.fromkeys(names), {"A long heading, in two lines": None}, "Accuracy by α", seeds=[1, 2])
    cells = {name: dict.fromkeys(plan.columns, Cell([70, 72], (58.3, 83.7), 71, is_best=True)) for name in names}
    write_tables(Summary(plan, {}, cells), tmp_path)
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout
    assert r"\label{tab:accuracy-by}" in (tmp_path / "table.tex").read_text()


def test_an_override_reaches_only_the_runs_that_use_it_and_renames_them(tmp_path):
    plan = Sweep.read(write(tmp_path, rows=ROWS, columns=COLUMNS))
    before, after = plan.runs(), plan.runs(["model_config.hfn.heads=2"])
    assert [row for row in ROWS if before[row, "Text"][0].name != after[row, "Text"][0].name] == ["=HFN & co", "broken"]
    with pytest.raises(UserError, match="model_config.hnf.heads applies to no run"):
        plan.runs(["model_config.hnf.heads=2"])


def test_rows_that_differ_in_a_setting_never_become_one_run(tmp_path):
    (tmp_path / "own.yaml").write_text("model: my_own\ndatasets: hfn_demo\n")

    def runs(config):
        rows = {f"{n}": {"config": config, "overrides": {"post_inputs.max_length": n}} for n in (8, 64)}
        return [cell[0] for cell in Sweep.read(write(tmp_path, rows=rows)).runs().values()]

    assert [run.options[1] for run in runs(str(tmp_path / "own.yaml"))] == [
        f"post_inputs.max_length={n}" for n in (8, 64)
    ]
    with pytest.raises(UserError, match="applies to no run of this sweep. It is set by the row 64"):
        runs(DEMO)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"rows": {"a": {"confg": DEMO}}}, "Did you mean 'config'"),
        ({"row": {}}, "is not a sweep"),
        ({"rows": ROWS, "columns": COLUMNS, "compare_with": "imag"}, "Did you mean 'image'"),
        ({"rows": ROWS, "columns": COLUMNS, "folds": 1}, "folds must be a whole number from 2"),
        ({"rows": ROWS}, "quotes 2 figures for 1 columns"),
    ],
)
def test_a_faulty_sweep_is_refused(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        Sweep.read(write(tmp_path, **content))
