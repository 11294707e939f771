"""The user's own table comes back, and the scores that say which rows to read."""

import datetime
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import mmf_hfn
from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.reports.evaluation import evaluate
from mmf_hfn.utils.scores import best_temperature

DAY = datetime.datetime(2026, 3, 4, 5, 6)
NAMES = ["order", "review", "photos", "Label", "price", "seen", "paid"]
ROWS = [["007", "  =Awful plum", None, "mine", 4, DAY, True], ["008", None, None, None, 2.5, None, False]]
OURS = ["model_label", "model_confidence", "model_p_-1", "model_p_0", "model_p_Top Marks"]


def test_a_workbook_comes_back_with_its_types_and_no_name_collides(light, cli, tmp_path):
    book = openpyxl.Workbook()
    for row in (["March"], [], NAMES, ROWS[0], [], ROWS[1]):
        book.active.append(row)
    book.active["B4"].data_type = "s"
    book.save(tmp_path / "new.xlsx")
    for out in ("out.xlsx", "out.parquet"):
        cli("predict", light, "new.xlsx", "--with-input", "--out", out).succeeded()
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    header, *rows = ([cell.value for cell in row] for row in sheet.rows)
    assert (header, [row[:7] for row in rows], sheet["B2"].data_type) == ([*NAMES, *OURS], ROWS, "s")
    assert (rows[0][7], rows[0][8], rows[1][7:]) == ("-1", max(rows[0][9:]), [None] * 5)
    assert [[*row.values()] for row in parquet.read_table(tmp_path / "out.parquet").to_pylist()] == rows
    cli("predict", light, "new.xlsx", "--with-input", "--out=out.xlsx").refused("which would be lost")


def test_parquet_keeps_its_schema_and_other_formats_hold_it_as_text(light, cli, tmp_path):
    more = {"tags": [["a", "b"]], "small": pyarrow.array([3], pyarrow.int8()), "tweet": [2**62 + 1]}
    parquet.write_table(
        table := pyarrow.table({"order": [1], "review": ["Awful"], "photos": [""], **more}), tmp_path / "t.parquet"
    )
    for out in ("o.parquet", "o.xlsx", "o.jsonl"):
        cli("predict", light, "t.parquet", "--with-input", "--out", out).succeeded()
    assert parquet.read_table(tmp_path / "o.parquet").select(table.column_names).equals(table)
    assert [c.value for c in openpyxl.load_workbook(tmp_path / "o.xlsx").active[2]][3:7] == [
        '["a", "b"]',
        3,
        f"{2**62 + 1}",
        "-1",
    ]
    assert json.loads((tmp_path / "o.jsonl").read_text()).items() >= table.to_pylist()[0].items()


def test_a_csv_comes_back_cell_for_cell(light, cli, tmp_path):
    (tmp_path / "t.csv").write_text('order;review;photos;note\n007;"Awful\nplum";;  indented\n\n1.50;okay;;NA\n')
    cli("predict", light, "t.csv", "--with-input").succeeded()
    found = pd.read_csv(tmp_path / "predictions.csv", dtype=str, keep_default_na=False)
    assert found.iloc[:, :4].to_numpy().tolist() == [
        ["007", "Awful\nplum", "", "  indented"],
        ["1.50", "okay", "", "NA"],
    ]
    assert list(found.columns[4:6]) == ["label", "confidence"]


def test_a_data_frame_comes_back_with_its_index(light, tables, monkeypatch):
    monkeypatch.chdir(tables)
    model, frame = mmf_hfn.load(light), pd.read_csv("test.csv").set_axis([7, 7, *range(40, 2, -1)])
    found = model.predict(frame, with_input=True)
    pd.testing.assert_frame_equal(found[frame.columns], frame)
    assert found.label.tolist() == model.predict(frame)
    assert model.evaluate(frame)["accuracy"] == (found.label == frame.Stars).mean()
    assert model.predict(pyarrow.table(frame.to_dict("list") | {"Photos": [""] * 40}), with_input=True).num_columns == 9
    with pytest.raises(UserError, match="DataFrame"):
        model.predict(["Awful"], with_input=True)


@given(st.integers(0, 999))
def test_the_rows_to_accept_unread_are_the_most_that_reach_the_accuracy(seed):
    generator = np.random.default_rng(seed)
    confidence = generator.uniform(0.5, 1, 300).astype(np.float32) ** 0.5
    right = generator.random(300) < confidence
    scores = evaluate([([Post("", "x", label=int(r)) for r in right], np.c_[1 - confidence, confidence])], ["a", "b"])
    for cut in scores["accept_unread"]:
        kept = [confidence.astype(float) >= level / 1000 for level in range(1001)]
        passing = [
            k for k in kept if k.sum() >= round(1 / (1 - cut["accuracy"])) and right[k].mean() >= cut["accuracy"]
        ]
        assert cut["share"] == pytest.approx(max((k.mean() for k in passing), default=0))
        assert cut["share"] == 0 or (confidence.astype(float) >= cut["confidence"]).mean() == pytest.approx(
            cut["share"]
        )


def test_the_temperature_undoes_overconfidence():
    generator = np.random.default_rng(0)
    logits = generator.normal(size=(20_000, 3))
    truth = (logits + generator.gumbel(size=logits.shape)).argmax(axis=1)
    assert best_temperature(3 * logits, truth) == pytest.approx(3, rel=0.05)
