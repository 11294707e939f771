import os
import pickle

import mmf  # noqa: F401  (registers the metrics)
import numpy as np
import pytest
import torch
from mmf.common.registry import registry
from sklearn.metrics import f1_score

from mmf_hfn.corpora import SPLITS
from mmf_hfn.corpora.cmu.corpus import Mosei, Mosi
from mmf_hfn.errors import UserError
from tests.support.command import SHARED_DATA
from tests.support.corpora import INTENSITIES, write_sdk


def test_a_segment_has_its_own_words_and_first_four_frames(tmp_path):
    posts = list(Mosei(write_sdk(tmp_path, "mosei")).posts("train"))
    assert (len(posts), posts[4].id, posts[4].text, posts[4].intensity) == (12, "007[4]", "was cold", 1.5)
    assert [image.values.tolist() for image in posts[4].images] == [[n, n + 0.5, 0, 0] for n in (5, 6, 7, 8)]


@pytest.mark.parametrize(("classes", "labels"), [(2, [0, 0, 1, 1, 1, 1]), (7, [0, 3, 3, 3, 5, 5])])
def test_zero_is_non_negative_and_halves_go_to_even(tmp_path, classes, labels):
    assert [post.label for post in Mosi(write_sdk(tmp_path), classes).posts("val")] == labels


def test_the_visual_file_is_needed_only_for_frames(tmp_path):
    (write_sdk(tmp_path) / "CMU_MOSI_Visual_Facet_41.csd").unlink()
    assert next(Mosi(tmp_path, frames=0).posts("val")).images == ()
    with pytest.raises(UserError, match=r"(?s)Facet\*\.csd is missing.*frames=0"):
        Mosi(tmp_path)


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_mmsas_pickle_is_read(tmp_path, protocol):
    vision = np.zeros((2, 50, 3), ">f8")
    vision[0, 1:7] = np.arange(1, 7)[:, None]
    split = {
        "id": ["a$_$1", np.str_("a$_$2")],
        "raw_text": np.array(["fine", "awful"], object),
        "vision": np.asfortranarray(vision),
        "regression_labels": np.array([0.6, -2.4], np.float32),
    }
    (tmp_path / "aligned_50.pkl").write_bytes(pickle.dumps(dict.fromkeys(("train", "valid", "test"), split), protocol))
    first, second = Mosi(tmp_path, classes=7).posts("val")
    assert (first.text, first.label, second.id, second.label, second.images) == ("fine", 4, "a$_$2", 1, ())
    assert [image.values[0] for image in first.images] == [1, 2, 3, 4]


def test_neither_a_pickle_nor_the_folds_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "aligned_50.pkl").write_bytes(pickle.dumps({"train": Trap()}))
    with pytest.raises(UserError, match=r"asks to run \w+\.mkdir"):
        Mosi(tmp_path)
    with (write_sdk(tmp_path) / "cmu_mosi_std_folds.py").open("a") as folds:
        folds.write(f"standard_test_fold = __import__('os').mkdir({str(tmp_path / 'ran')!r})")
    with pytest.raises(UserError, match="must list the video ids"):
        Mosi(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_each_metric_is_the_variant_that_it_names():
    batch = {"intensities": torch.tensor(INTENSITIES)}
    output = {"scores": torch.eye(7)[[0, 3, 2, 3, 5, 6]]}  # -3, 0, -1, 0, 2, 3
    expected = {
        "acc2_with_zeros": 4 / 6,
        "acc2_without_zeros": 4 / 5,
        "weighted_f1_with_zeros": f1_score([0, 0, 1, 1, 1, 1], [0, 1, 0, 1, 1, 1], average="weighted"),
        "weighted_f1_without_zeros": f1_score([0, 0, 1, 1, 1], [0, 1, 1, 1, 1], average="weighted"),
        "acc7_half_to_even": 4 / 6,
    }
    found = {name: registry.get_metric_class(name)().calculate(batch, output) for name in expected}
    assert found == pytest.approx(expected)


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the real corpus")
def test_the_real_labels_give_the_standard_split():
    splits = [list(Mosi(SHARED_DATA / "mosi", frames=0).posts(split)) for split in SPLITS]
    assert [len(posts) for posts in splits] == [1284, 229, 686]
    assert sum(post.intensity == 0 for posts in splits for post in posts) == 96
