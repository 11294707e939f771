import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pytest
import torch
from PIL import Image

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.post import Link
from mmf_hfn.corpora.sources import read_source
from mmf_hfn.corpora.tables.image_cells import as_images
from mmf_hfn.corpora.tables.layout import Layout
from mmf_hfn.errors import UserError
from mmf_hfn.features.photos import open_photo
from tests.support.tables import opened, written

COLUMNS = {"review": ["great", None, "", "awful"], "stars": [5, 1, 3, 1]}
FRAME = pd.DataFrame(COLUMNS)


def texts(source):
    found, single = read_source(source, Layout.of({"text": "review"}))
    rows = [row.text for row in ([found] if isinstance(found, Post) else found)]
    return rows[0] if single else rows


@pytest.mark.parametrize(
    "source",
    [
        *(FRAME, FRAME[["review"]], FRAME.convert_dtypes(), FRAME.set_index(pd.Index(list("abcd"))).review),
        *(COLUMNS, FRAME.to_dict("records"), FRAME.to_dict("series"), list(FRAME.itertuples()), pyarrow.table(COLUMNS)),
        *(FRAME.review, FRAME.review.convert_dtypes(), FRAME.review.to_numpy(), COLUMNS["review"], iter(FRAME.review)),
    ],
    ids=lambda source: type(source).__name__,
)
def test_every_collection_gives_a_post_for_each_row(source):
    assert texts(source) == ["great", "", "", "awful"]


@pytest.mark.parametrize(
    "source", ["great", {"Review": "great", "tags": ["a"]}, FRAME.iloc[0], next(FRAME.itertuples()), Post("1", "great")]
)
def test_a_record_is_one_post(source):
    assert texts(source) == "great"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"great", "not a bytes"),
        (5, "not a int"),
        ({"great", "awful"}, "not a set"),
        (io.StringIO("review\ngreat"), "not a StringIO"),
        (FRAME.to_numpy(), "not a ndarray"),
        (["great", 5], "Item 2 .* not a text"),
        ([Path("a.txt")], "Item 1 .* not a text"),
        ([("great", ["a.jpg"])], "pass records"),
        (("great", "a.jpg"), "a text and its photo"),
        ([{"review": "great"}, "awful"], "Item 2 .* the first is a record"),
        ({"a": "great", "b": "awful"}, "no text column 'review'"),
        ({"review": ["great"], "stars": [1, 2]}, "lists of one length"),
        (FRAME.to_dict(), "expected one value, not a dict"),
        (pd.Series({"comment": "great", "city": "Lyon"}), "could be a row"),
        (pd.DataFrame({"review": [object()]}), "row 1: expected one value, not a object"),
        ("see my notes in costs.csv", "pass it as text="),
        ("absent.feather", "pass it as text="),
        (__file__, "is a file, but not a table"),
    ],
)
def test_what_is_not_known_is_refused(source, cause):
    with pytest.raises(UserError, match=cause):
        texts(source)


def test_a_list_of_texts_opens_no_file(tmp_path):
    name = str(written(tmp_path, "t.csv", "review\ngreat\n"))
    assert (texts(name), texts([name])) == (["great"], [name])


def test_an_image_in_any_form_gives_the_same_pixels(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    Image.fromarray(pixels).save(file := tmp_path / "a.png")
    content, channels_first = file.read_bytes(), torch.from_numpy(pixels).permute(2, 0, 1)
    with file.open("rb") as stream:
        forms = [file, "a.png", content, io.BytesIO(content), stream, Image.open(file), pixels, pixels / 255]
        for form in (*forms, channels_first, {"bytes": content, "path": "gone.png"}, {"bytes": None, "path": "a.png"}):
            for given in (form, [form]):
                [image] = as_images(given, tmp_path)
                np.testing.assert_array_equal(open_photo(image, 8), pixels)
    assert len(as_images(np.stack([pixels] * 5), tmp_path)) == 5
    for wrong in (pixels - 128.0, np.zeros(7), np.zeros((7, 7, 7)), object()):
        with pytest.raises(ValueError, match="image"):
            as_images(wrong, tmp_path)


def test_a_cell_may_name_escaped_files_a_folder_or_a_url(tmp_path):
    (tmp_path / "17").mkdir()
    for name in ("10.jpg", "2.HEIC", "notes.txt", ".hidden.jpg"):
        (tmp_path / "17" / name).touch()
    assert as_images(17.0, tmp_path) == as_images("17/", tmp_path) == (tmp_path / "17/2.HEIC", tmp_path / "17/10.jpg")
    assert as_images(r'["th\u00e9.jpg"]', tmp_path) == (tmp_path / "thé.jpg",)
    assert as_images(r'["old\table.jpg"]', tmp_path) == (tmp_path / "old/table.jpg",)
    assert as_images("a, b.jpg, c.png|d.jpg", tmp_path) == tuple(tmp_path / n for n in ("a, b.jpg", "c.png", "d.jpg"))
    assert as_images("https://example.com/a.jpg;b.jpg", tmp_path) == (
        Link("https://example.com/a.jpg"),
        tmp_path / "b.jpg",
    )


def test_photos_come_from_each_column_in_order_and_from_the_image_folder(tmp_path, monkeypatch):
    for folder in ("train/img", "new/img", "other"):
        (tmp_path / folder).mkdir(parents=True)
    file = written(tmp_path / "train", "t.csv", "text,a,b\ngood,1.jpg,2.jpg;3.jpg\n")
    monkeypatch.chdir(tmp_path)
    for folder in ("img", "train/img"):
        [row] = opened(file, images=["b", "a"], image_folder=folder)
        assert row.images == tuple(tmp_path / f"train/img/{number}.jpg" for number in (2, 3, 1))
    remembered = Layout.of({"text": "text"}, image_folder=tmp_path / "train/img").for_prediction({})
    assert [remembered.photos_from(tmp_path / home).parent.name for home in ("new", "other")] == ["new", "train"]
    with pytest.raises(UserError, match="--image-folder pictures is neither"):
        opened(file, images="a", image_folder="pictures")
