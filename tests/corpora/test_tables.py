import json
from collections import Counter

import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from mmf_hfn.corpora import SPLITS
from mmf_hfn.corpora.sources import read_table
from mmf_hfn.corpora.tables.corpus import TableCorpus
from mmf_hfn.corpora.tables.image_cells import as_images
from mmf_hfn.corpora.tables.labels import Classes
from mmf_hfn.corpora.tables.layout import Layout
from mmf_hfn.errors import UserError
from tests.support.tables import delimited, written

HEADER = ["id", "review text", "photos", "stars"]
ROWS = [
    ["007", 'Good, "really";\nsee photos', "a.jpg;b/c.png", "4"],
    ["008", "NA", "", "5"],
    ["010", "Très froid", "a.jpg", "4"],
    ["011", "", "", ""],
]
COLUMNS = {"text": "review text", "images": "photos", "label": "stars"}


def read(source, columns=COLUMNS, **options):
    table = read_table(source, Layout.of(columns, **options))
    classes = Classes.found_in(row.label for row in table)
    return [
        (
            post.id,
            post.text,
            [image.name for image in post.images],
            None if post.label is None else classes.names[post.label],
        )
        for post in table.posts(classes)
    ]


EXPECTED = [
    ("007", 'Good, "really";\nsee photos', ["a.jpg", "c.png"], "4"),
    ("008", "NA", [], "5"),
    ("010", "Très froid", ["a.jpg"], "4"),
    ("011", "", [], None),
]
SAVED = {
    "clean.csv": delimited([HEADER, *ROWS]),
    "excel.CSV": "\ufeff" + delimited([HEADER, *ROWS], ";").replace("\n", "\r\n"),
    "hint.csv": "sep=;\n" + delimited([HEADER, *ROWS], ";"),
    "tabs.tsv": delimited([HEADER, *ROWS], "\t"),
    "titled.csv": delimited([["Reviews, March"], ["stars"], [], HEADER, [], ROWS[0], [""] * 4, *ROWS[1:], []]),
    "shouted.csv": delimited([[" ID", "Review_Text ", "PHOTOS", " Stars "], *ROWS]),
    "floats.csv": delimited([HEADER, *([*row[:3], f" {row[3]}.0" if row[3] else "NaN"] for row in ROWS)]),
    "reordered.csv": delimited([["", *HEADER[::-1]], *([n, *row[::-1]] for n, row in enumerate(ROWS))]),
    "lists.csv": delimited([HEADER, *([*row[:2], str(row[2].split(";") if row[2] else []), row[3]] for row in ROWS)]),
    "lines.jsonl": "\n\n".join(json.dumps({k: v for k, v in zip(HEADER, row, strict=True) if v}) for row in ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    assert read(written(tmp_path, name, SAVED[name])) == EXPECTED


def frame():
    table = pd.DataFrame(ROWS, columns=HEADER)
    return table.assign(stars=[4, 5, 4, None], photos=[row[2].split(";") if row[2] else None for row in ROWS])


def test_parquet_and_a_data_frame(tmp_path):
    frame().to_parquet(tmp_path / "table.parquet")
    assert (
        read(tmp_path / "table.parquet")
        == read(frame())
        == read(pd.read_parquet(tmp_path / "table.parquet"))
        == EXPECTED
    )


def test_a_workbook_with_a_cover_sheet_a_title_and_formatted_ids(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["Reviews"], [], HEADER, *([int(a), b, c, float(d) if d else None] for a, b, c, d in ROWS)]:
        sheet.append(row)
    for cell in sheet["A"]:
        cell.number_format = "000"
    book.save(tmp_path / "table.xlsx")
    assert read(tmp_path / "table.xlsx") == EXPECTED


def test_another_encoding_is_read_when_named(tmp_path):
    file = written(tmp_path, "table.csv", SAVED["clean.csv"].encode("cp1252"))
    assert read(file, encoding="cp1252") == EXPECTED
    with pytest.raises(UserError, match="line 5: this is not UTF-8"):
        read(file)


def test_quote_marks_in_an_unquoted_tsv_and_commas_in_a_lone_column_are_text(tmp_path):
    texts = ['"Great" soup', '"never closed', "fine, really"]
    tsv = written(tmp_path, "t.tsv", "text\tn\n" + "".join(f"{text}\t1\n" for text in texts))
    assert [row[1] for row in read(tsv, {"text": "text"})] == texts
    lone = written(tmp_path, "t.csv", 'text\nfine, really\n"a, b"\n')
    assert [row[:2] for row in read(lone, {"text": "text"})] == [("1", "fine, really"), ("2", "a, b")]


@given(st.lists(st.text(st.sampled_from('a ,;\t"\n|é'), min_size=1), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_any_text_survives_any_separator(tmp_path_factory, texts, separator):
    assume(not any(separator == "\t" and "\t" in text and "\n" in text for text in texts))  # may be stray quotes
    content = delimited([["id", "text"], *enumerate(texts)], separator)
    file = written(tmp_path_factory.mktemp("table"), "t.csv", content)
    assert [row[1] for row in read(file, {"text": "text"})] == [text.strip() for text in texts]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "t.csv",
            "Title\nid;review;photos;stars\n1;a;;4",
            "no text column 'review text'. Its columns are: id, review, photos, stars",
        ),
        ("t.csv", "review text,photos,stars\nok,,4\nfine, really,,5", "line 3: it has 4 cells under 3 columns"),
        ("t.csv", 'review text,photos,stars\nok,,4\n"open,,5\nok,,4', "line 3: a quote mark is not closed"),
        ("t.csv", "review text,Stars,photos,STARS\nok,4,,5", "2 columns called 'stars'"),
        ("t.csv", "\n\n", "is empty"),
        ("t.jsonl", '{"review text": "", "photos": [], "stars": 1}\n{"rev', "line 2: expected one JSON object a line"),
        ("t.jsonl", '{"review text": ["a"], "photos": [], "stars": 1}', "line 1: expected one value"),
        ("t.xlsx", "not a workbook", "not a readable .xlsx"),
        ("t.parquet", "not parquet", "not a readable Parquet"),
        ("t.xls", "", "not a readable .xls"),
        ("t.doc", "", "Save it as one of those"),
    ],
)
def test_a_bad_table_names_its_file_its_row_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(UserError, match=rf"{name}.*{message}"):
        read(written(tmp_path, name, content))


def test_labels_merge_by_case_and_value_and_keep_their_commonest_spelling():
    assert Classes.found_in(["Very good", "very  GOOD", "Very good", "bad", "NA"]).names == ("bad", "Very good")
    assert Classes.found_in(["none", "mild", "#N/A", "null"]).names == ("mild", "none")
    assert Classes.found_in(["10", "2.0", "2", "-1", "2,5", "n/a"]).names == ("-1", "2", "2,5", "10")


def test_image_paths_start_from_the_table(tmp_path):
    for cell in (
        "pics\\a.jpg; b.jpg;",
        '["pics/a.jpg", "b.jpg"]',
        "['pics/a.jpg' 'b.jpg']",
        r'["pics\\a.jpg","b.jpg"]',
    ):
        assert as_images(cell, tmp_path) == (tmp_path / "pics/a.jpg", tmp_path / "b.jpg")


def test_the_split_is_seeded_stratified_and_keeps_duplicates_together(tmp_path):
    rows = [[f"Post {n}", "ab"[n % 4 == 0]] for n in range(200)]
    rows += [[text.upper(), label] for text, label in rows[:80]] + [["post  5", ""], ["no label", ""]]
    file = str(written(tmp_path, "t.csv", delimited([["text", "label"], *rows])))

    def texts(seed):
        corpus = TableCorpus(file, "text", "label", split_seed=seed)
        return [{" ".join(p.text.lower().split()): p.label for p in corpus.posts(split)} for split in SPLITS]

    train, val, test = texts(0)
    corpus = TableCorpus(file, "text", "label")
    assert [sum(post.label is not None for post in corpus.posts(split)) for split in SPLITS] == [224, 28, 28]
    assert len(train | val | test) == 201
    assert "no label" in train
    assert Counter(test.values())[1] == pytest.approx(len(test) / 4, abs=1.5)  # and one to fill the last row
    assert texts(0) == [train, val, test] != texts(1)


def test_too_few_or_too_many_labels_point_to_the_wrong_column(tmp_path):
    file = str(written(tmp_path, "t.csv", delimited([["text", "n", "one"], *([f"a{n}", n, 1] for n in range(200))])))
    for column, count in (("n", 200), ("one", 1)):
        with pytest.raises(UserError, match=f"'{column}' .* has {count} different labels"):
            TableCorpus(file, "text", column)


@pytest.mark.parametrize(
    ("row", "cause"), [("Total,,21", "no post has its label '21'"), ("7,fine,#REF!", "spreadsheet")]
)
def test_a_total_or_a_failed_formula_does_not_become_a_class(tmp_path, row, cause):
    posts = "".join(f"{n},text {n},{n % 2}.0E+00\n" for n in range(6))
    (tmp_path / "t.csv").write_text(f"id,review,stars\n{posts}8,,1\n{row}\n")
    with pytest.raises(UserError, match=f"line 9: .*{cause}"):
        TableCorpus(str(tmp_path / "t.csv"), "review", "stars")


def test_a_final_full_stop_makes_no_class_of_its_own():
    classes = Classes.found_in(["positive", "Positive.", "positive", "4.", "...", ":."])
    assert classes.names == ("4", "...", ":.", "positive")
    assert classes.number("POSITIVE.") == 3
