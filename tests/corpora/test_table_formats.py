"""Every format gives back the rows that were written, or a refusal."""

import gzip
import json

import openpyxl
import pyarrow
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from mmf_hfn.errors import UserError
from tests.support.tables import WRITERS, opened, write_xlsx, written

PIECES = ["a", "text", "5", " ", ",", ";", "\t", "|", '"', '""', "\n", "é", "好", "'", "\\"]
cells = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def texts(*arguments, **settings):
    return [row.text for row in opened(*arguments, **settings)]


def pairs(file, **settings):
    return [(row.text, row.label) for row in opened(file, **{"label": "stars"} | settings)]


@pytest.mark.parametrize("name", WRITERS)
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=6), st.permutations(range(3)))
def test_random_cells_are_read_back_or_refused(tmp_path_factory, name, body, order):
    rows = [("id", "text", "note"), *((f"r{number}", *row) for number, row in enumerate(body))]
    WRITERS[name](file := tmp_path_factory.mktemp("table") / name, [[row[place] for place in order] for row in rows])
    try:
        found = [(row.id, row.text, row.target) for row in opened(file, target="note")]
    except UserError as error:
        assert "look like rows of their own" in str(error)
    else:
        assert found == [tuple(cell.strip() for cell in row) for row in rows[1:]]


@given(
    st.lists(st.lists(st.sampled_from(["a", " ", ",", 'a"', '"a']), min_size=1).map("".join), min_size=1, max_size=6)
)
def test_an_unquoted_tsv_keeps_every_row_or_is_refused(tmp_path_factory, body):
    content = "text\tstars\n" + "".join(f"{text}\t{number}\n" for number, text in enumerate(body))
    try:
        found = pairs(written(tmp_path_factory.mktemp("table"), "t.tsv", content))
    except UserError as error:
        assert "look like rows of their own" in str(error)
    else:
        assert [label for _, label in found] == [f"{number}" for number in range(len(body))]


@pytest.mark.parametrize(("name", "mark"), [("t.tsv", "\t"), ("t.csv", ","), ("t.csv", ";")])
@pytest.mark.parametrize("labels", [("4", "2", "1"), ("up", "down", "up")])
def test_two_stray_quotes_never_swallow_the_rows_between(tmp_path, name, mark, labels):
    lines = ["text|stars", '"Big portions|{}', "slow|{}", 'a 9"|{}', "okay|{1}"]
    content = "\n".join(lines).replace("|", mark).replace("{1}", labels[1]).format(*labels)
    with pytest.raises(UserError, match="line 2: a quote mark opens a cell"):
        pairs(written(tmp_path, name, content))


def test_a_text_of_several_lines_with_commas_is_one_row_and_is_counted(tmp_path):
    table = opened(written(tmp_path, "t.csv", 'text,stars\n"Good, very\ngood",5\nbad,1\n'), label="stars")
    assert [row.text for row in table] == ["Good, very\ngood", "bad"]
    assert table.summary().counts["rows of several lines"] == 1


def test_one_stray_quote_leaves_the_other_texts_unquoted(tmp_path):
    content = 'text\tstars\n"a ""b"""\t1\n"open\t2\n"c, d"\t3\n"two\nlines"\t4\n'
    assert pairs(written(tmp_path, "t.tsv", content)) == [
        ('a "b"', "1"),
        ('"open', "2"),
        ("c, d", "3"),
        ("two\nlines", "4"),
    ]


def test_a_row_is_not_taken_for_the_header(tmp_path):
    body = ["nice", "dull", "Text; it was long", "fine", "text"]
    assert texts(written(tmp_path, "t.csv", "\n".join(["text", *body]))) == body
    with pytest.raises(UserError, match="no text column 'text'. Its columns are: comment, stars"):
        texts(written(tmp_path, "t.csv", "comment,stars\ngood,5\ntext,3\nbad,1\n"))
    assert texts(written(tmp_path, "t.csv", "Text\n\nid,text\n1,good\n2,bad\n")) == ["good", "bad"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,stars,note\nfine,5,\nnice, truly,5,\n", "line 3: it has 4 cells under 3 columns"),
        ("id,text,stars\n1,nice\nand warm,5\n", "line 3: .* as if line 2 went on"),
        ("__label__up nice\n__label__down dull\n", "line 1: this is fastText's format; export a CSV"),
        ("text,stars\ncafé,5\n".encode("cp1252"), "line 2: .*--encoding cp1252"),
        ("text,stars\ngood,5\n".encode("utf-16"), "line 1: .*--encoding utf-16"),
        ("text,stars\ngood,5\n".encode("utf-16-le"), "line 1: .*--encoding utf-16"),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        pairs(written(tmp_path, "t.csv", content))


def test_whatever_is_skipped_is_counted_and_the_columns_are_named(tmp_path):
    content = "Export\nTitle,Body,stars\nA,b,5\n,,\n\n\ufeffTitle,Body,stars\n,#NAME?,1\nC,d\n"
    table = opened(written(tmp_path, "t.csv", content), ["title", "body"], label=3)
    assert [(row.text, row.label) for row in table] == [("A\nb", "5"), ("", "1"), ("C\nd", "")]
    assert str(table.summary()).splitlines()[1] == "  text: Title + Body; label: stars"
    assert table.summary().as_json()["counts"] == {
        "rows above the header, skipped": 1,
        "empty rows, skipped": 2,
        "repeats of the header, skipped": 1,
        "spreadsheet errors, read as empty": 1,
        "rows with fewer cells than columns": 1,
    }


@pytest.mark.parametrize("name", WRITERS)
def test_an_empty_cell_of_a_lone_column_is_still_a_row(tmp_path, name):
    WRITERS[name](tmp_path / name, [["text"], ["good"], [""], ["bad"]])
    assert texts(tmp_path / name) == ["good", "", "bad"]


@pytest.mark.parametrize("name", ["t.csv", "excel.csv", "t.tsv", "t.xlsx", "t.ods"])
def test_columns_go_by_position_with_or_without_a_header(tmp_path, name):
    body = [["good, warm", "x", "1"], ["bad", "y", "2"], ["fine", "z", "1"]]
    expected = [(text, label) for text, _, label in body]
    WRITERS[name](file := tmp_path / name, body)
    assert pairs(file, text=1, label="3", no_header=True) == expected
    with pytest.raises(UserError, match="looks like a row, not a header; pass --no-header"):
        pairs(file, text=1, label=3)
    WRITERS[name](file, [["text", "tone", "tone"], *body])
    assert pairs(file, label=3) == pairs(file, text=1, label=3) == expected
    with pytest.raises(UserError, match="by its position, 2 or 3"):
        pairs(file, label="tone")


def test_any_separator_can_be_named_and_none_is_guessed_at(tmp_path):
    file = written(tmp_path, "t.txt", "text@stars\nthé, chaud@5\n".encode("latin-1"))
    assert pairs(file, separator="@", encoding="latin-1") == [("thé, chaud", "5")]
    file = written(tmp_path, "t.txt", "good, really\nbad, sadly\n")
    with pytest.raises(UserError, match="can be read in several ways"):
        texts(file, 1, no_header=True)
    assert texts(file, 1, no_header=True, separator="tab") == ["good, really", "bad, sadly"]


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls", "t.ods"])
def test_a_merged_label_reaches_each_of_its_rows(tmp_path, name):
    WRITERS[name](tmp_path / name, [["text", "stars"], ["a", "up"], ["b", ""], ["c", ""], ["d", ""]], [(1, 3, 1)])
    assert pairs(tmp_path / name) == [("a", "up"), ("b", "up"), ("c", "up"), ("d", "")]


def test_a_formula_is_read_only_if_its_value_was_saved(tmp_path):
    write_xlsx(file := tmp_path / "t.xlsx", [["text", "more"], ["good", '=A2&"!"']])
    assert texts(file) == ["good"]
    with pytest.raises(UserError, match="row 2: it holds a formula with no saved value"):
        texts(file, "more")
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "more"])
        sheet.write_formula(1, 0, '="good"', value="good")
        sheet.write_formula(1, 1, "=A2")
    assert texts(file) == ["good"]
    with pytest.raises(UserError, match="row 2: it holds a formula with no saved value"):
        texts(file, "more")


def test_a_second_sheet_with_the_columns_is_named_and_can_be_chosen(tmp_path):
    book = openpyxl.Workbook()
    for sheet, text in ((book.active, "first"), (book.create_sheet("May"), "second")):
        sheet["B3"], sheet["B4"] = "text", text
    book.save(file := tmp_path / "t.xlsx")
    assert (texts(file), texts(file, 2, sheet="May")) == (["first"], ["second"])
    assert "not 'May'" in str(opened(file).summary())


def test_a_sheet_with_one_far_cell_is_refused_before_it_takes_the_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "text", "stray"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(UserError, match="1,000,000 rows by 16,384 columns"):
        texts(tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.json", "t.parquet", "t.xlsx", "t.xls", "t.ods"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    WRITERS[name](file := tmp_path / name, [["text"], *([f"post {number}"] for number in range(2000))])
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(UserError, match=name):
        texts(file)


def test_parquet_that_is_spoilt_past_its_footer_is_refused(tmp_path):
    parquet.write_table(pyarrow.table({"text": [f"post {n}" for n in range(2000)]}), file := tmp_path / "t.parquet")
    file.write_bytes(file.read_bytes()[:4] + bytes(200) + file.read_bytes()[204:])
    with pytest.raises(UserError, match="not a readable Parquet"):
        texts(file)


def test_nested_records_are_refused_with_what_to_export(tmp_path):
    with pytest.raises(UserError, match="export a flat table"):
        texts(written(tmp_path, "t.json", json.dumps([{"id": 1, "data": {"text": "good"}}])))
    record = {"text": "good", "photos": [{"url": "a.jpg"}]}
    with pytest.raises(UserError, match="line 1: .*export a list of their paths"):
        texts(written(tmp_path, "t.jsonl.gz", gzip.compress(json.dumps(record).encode())), images="photos")


def test_keys_that_differ_only_in_case_are_one_column_unless_a_record_has_both(tmp_path):
    assert texts(written(tmp_path, "t.jsonl", '{"Text": "a"}\n{}\n{"text": "b"}')) == ["a", "", "b"]
    assert texts(written(tmp_path, "t.jsonl", '{"text": "a", "Text": "b"}')) == ["a"]
