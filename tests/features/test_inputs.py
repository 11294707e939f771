import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from mmf_hfn.corpora import Post, Split
from mmf_hfn.errors import UserError
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.ragged import usual_length
from mmf_hfn.features.text_inputs import TextStates, Tokens
from tests.support.corpora import Listed, write_photo

TEXTS = [Post("", text) for text in ("cold soup", "", "the service was slow " * 20, "cold soup")]


def gathered(source, posts):
    column = source.column(Split(Listed(posts), "train"))
    batch = column.gather(torch.arange(len(posts)))
    return batch | column.finish(batch)


def real(batch, values, mask):
    return batch[values][batch[mask]]


def test_a_batch_is_padded_only_to_its_longest(text_encoder, workspace):
    column = Tokens(text_encoder, 32, workspace).column(Split(Listed(TEXTS), "train"))
    assert column.lengths.tolist() == [4, 2, 32, 4]
    assert column.gather(torch.tensor([1, 0]))["input_mask"].tolist() == [[True, True, False, False], [True] * 4]


def test_states_are_the_same_stored_direct_and_when_the_disk_is_full(text_encoder, workspace, monkeypatch, caplog):
    source = TextStates(Tokens(text_encoder, 32, workspace), torch.float32)
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
        unstored = gathered(source, TEXTS)
    assert "no room" in caplog.text
    assert not list(workspace.cache.glob("features/text-*"))
    stored = real(gathered(source, TEXTS), "text_states", "input_mask")
    for other in (unstored, source.encode(TEXTS)):
        assert_close(real(other, "text_states", "input_mask"), stored, atol=1e-5, rtol=0)


def test_max_length_must_fit_the_encoder(text_encoder, workspace):
    with pytest.raises(UserError, match="max_length must be 3 to 512, not 600"):
        Tokens(text_encoder, 600, workspace)


@pytest.fixture
def images(image_encoder, workspace):
    return ImageFeatures(image_encoder, 2, torch.float32, workspace)


def test_broken_images_keep_their_row_and_are_masked_and_reported(images, tmp_path, caplog):
    a, b, c = (write_photo(tmp_path / f"{seed}.jpg", seed) for seed in range(3))
    (tmp_path / "cut.jpg").write_bytes(a.read_bytes()[:-60])
    posts = [Post("", "", files) for files in [(tmp_path / "cut.jpg", a), (), (tmp_path / "gone.jpg",), (b, c, a)]]
    for _ in ("cold", "cached"):
        caplog.clear()
        batch = gathered(images, posts)
        assert batch["image_mask"].sum(dim=1).tolist() == [1, 0, 0, 2]
        assert "2 of the train split's 5 images" in caplog.text
        assert "gone.jpg: the file is missing" in caplog.text
    direct = images.encode([Post("", "", (file,)) for file in (a, b, c)])["image_features"][:, 0]
    assert_close(real(batch, "image_features", "image_mask"), direct, atol=1e-4, rtol=0)
    assert_close(images.column(Split(Listed(posts), "train")).moments()[0], direct.mean(dim=0), atol=1e-4, rtol=0)


def test_mostly_missing_images_are_an_error(images, tmp_path):
    files = [write_photo(tmp_path / "0.jpg", 0), tmp_path / "1.jpg", tmp_path / "2.jpg"]
    with pytest.raises(UserError, match="2 of the train split's 3 images .* most of them"):
        gathered(images, [Post("", "", (file,)) for file in files])


def test_posts_without_any_image_make_a_batch(images):
    for batch in (gathered(images, TEXTS), images.encode(TEXTS)):
        assert batch["image_features"].shape == (4, 1, 512)
        assert not batch["image_mask"].any()


def test_a_replaced_photo_is_encoded_anew_even_with_the_same_size_and_time(images, tmp_path):
    file = write_photo(tmp_path / "photo.bmp", 0)
    posts, stamp = [Post("", "", (file,))], file.stat()
    before = gathered(images, posts)["image_features"]
    write_photo(file, 1)
    os.utime(file, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert not torch.equal(gathered(images, posts)["image_features"], before)


def test_ready_made_features_are_read_as_they_are_and_never_unpickled(workspace, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(4, 6)).astype(np.float32)
    contents = [np.zeros(5), *vectors, np.array([{}] * 6), np.full(6, np.nan)]
    for number, content in enumerate(contents):
        np.save(tmp_path / f"{number}.npy", content)
    posts = [Post("", "", (tmp_path / f"{number}.npy",)) for number in range(len(contents))]
    batch = gathered(ImageFeatures(None, 4, torch.bfloat16, workspace), posts)
    assert batch["image_mask"][:, 0].tolist() == [False, True, True, True, True, False, False]
    assert torch.equal(real(batch, "image_features", "image_mask"), torch.from_numpy(vectors))


@given(longest=st.integers(1, 600), limit=st.integers(0, 600))
def test_padding_passes_the_longest_by_under_an_eighth_and_never_the_limit(longest, limit):
    assert longest <= usual_length(longest, limit) <= max(longest, min(limit, longest * 9 / 8))
    assert len({usual_length(length, 256) for length in range(129, 257)}) == 8


def test_each_view_of_a_photo_fills_a_slot(image_encoder, workspace, tmp_path):
    a, b = (write_photo(tmp_path / f"{seed}.jpg", seed) for seed in range(2))
    posts = [Post("", "", files) for files in [(tmp_path / "gone.jpg", a), (), (b, a)]]

    def features(*views):
        return ImageFeatures(image_encoder, 2, torch.float32, workspace, views=views)

    each = [real(gathered(features(view), posts), "image_features", "image_mask") for view in ("whole", "centre")]
    assert not torch.allclose(*each, atol=1e-2)
    for batch in (gathered(features("whole", "centre"), posts), features("whole", "centre").encode(posts)):
        assert batch["image_mask"].sum(dim=1).tolist() == [2, 0, 4]
        assert_close(real(batch, "image_features", "image_mask"), torch.stack(each, 1).flatten(0, 1), atol=1e-4, rtol=0)
    with pytest.raises(UserError, match="centre"):
        features("center")


def test_states_kept_on_the_device_are_those_of_the_store(text_encoder, workspace, monkeypatch):
    source = TextStates(Tokens(text_encoder, 32, workspace), torch.float32)
    stored = gathered(source, TEXTS)
    monkeypatch.setattr("mmf_hfn.features.text_inputs.spare_bytes", lambda device: 2**30)
    monkeypatch.setattr("mmf_hfn.features.text_columns._ROWS_PER_COPY", 7)
    resident = gathered(source, TEXTS)
    assert "text_rows" in resident
    assert torch.equal(real(resident, "text_states", "input_mask"), real(stored, "text_states", "input_mask"))
