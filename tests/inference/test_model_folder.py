import functools
import json
import os
import subprocess
import sys

import pytest

import mmf_hfn
from mmf_hfn.errors import UserError
from mmf_hfn.inference.manifest import _manifest_digest
from tests.support.corpora import write_photo


def test_a_folder_predicts_offline_without_mmf(finished, tmp_path):
    program = (
        "import sys, mmf_hfn; from mmf_hfn.corpora import Post;"
        f"model = mmf_hfn.load({str(finished.folder / 'model')!r});"
        "print(model.predict([Post('1', 'awful plum')])[0], 'mmf' in sys.modules)"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "MMF_CACHE_DIR": str(tmp_path)}
    label, loaded_mmf = subprocess.check_output([sys.executable, "-c", program], env=offline, text=True).split()
    assert label in ("negative", "neutral", "positive")
    assert loaded_mmf == "False"


def test_the_format_is_version_4(finished):
    assert json.loads((finished.folder / "model/model.json").read_text()) | {
        "written_by": "",
        "files": {},
        "digest": "",
    } == {
        "format_version": 4,
        "temperature": 1.0,
        "files": {},
        "digest": "",
        "label_type": "text",
        "ordered": False,
        "reads_target": False,
        "table_options": None,
        "written_by": "",
        "model": "hfn",
        "classes": ["negative", "neutral", "positive"],
        "table_columns": None,
        "settings": {
            "standardize_images": False,
            "mark_target": False,
            "fusion": "step123",
            "heads": 4,
            "dropout": 0.1,
            "pooling": "max",
            "max_length": 256,
            "max_images": 4,
            "image_views": ["centre"],
            "text_summary": "cls",
            "image_classifier_abstains": False,
            "precision": "auto",
            "text_training": "frozen",
            "image_width": 512,
        },
        "parts": {"text_encoder": "text_encoder", "image_encoder": "image_encoder"},
    }


def as_version(version, folder):
    manifest = json.loads((folder / "model.json").read_text()) | {"format_version": version}
    if version < 4:
        del manifest["temperature"]
        manifest["digest"] = _manifest_digest(manifest)
    for added in ("files", "digest", "label_type", "ordered", "reads_target", "table_options") if version < 3 else ():
        del manifest[added]
    for added in ("image_views", "text_summary", "image_classifier_abstains") if version < 2 else ():
        del manifest["settings"][added]
    (folder / "model.json").write_text(json.dumps(manifest))
    return folder / "model.json"


@pytest.mark.parametrize("version", [2, 4])
def test_any_part_that_is_missing_or_cut_is_named(copy_of_finished, version):
    folder = as_version(version, copy_of_finished.folder / "model").parent
    for file in [file for file in folder.rglob("*") if file.is_file()]:
        content = file.read_bytes()
        for spoil in (file.unlink, functools.partial(file.write_bytes, content[: len(content) // 2])):
            spoil()
            with pytest.raises(UserError, match=file.name):
                mmf_hfn.load(folder)
        file.write_bytes(content)


def test_one_changed_bit_or_an_added_file_is_named(copy_of_finished):
    folder = copy_of_finished.folder / "model"
    content = bytearray((folder / "image_encoder/model.safetensors").read_bytes())
    content[-1000] ^= 1
    (folder / "image_encoder/model.safetensors").write_bytes(content)
    (folder / "text_encoder/added_tokens.json").write_text("{}")
    with pytest.raises(UserError, match="added_tokens.json does not belong; image_encoder/model.safetensors has been"):
        mmf_hfn.load(folder)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_earlier_folder_predicts_as_it_did(finished, copy_of_finished, version):
    file = as_version(version, copy_of_finished.folder / "model")
    old, new = (mmf_hfn.load(run.folder / "model") for run in (copy_of_finished, finished))
    for images in (None, [write_photo(file.with_name("photo.png"), 0)]):
        assert old.predict_proba("awful plum", images).tolist() == new.predict_proba("awful plum", images).tolist()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "Upgrade mmf-hfn"),
        ({"classes": ["a", "b"]}, "does not fit"),
        ({"classes": ["positive", "neutral", "negative"]}, "model.json has been altered"),
    ],
)
def test_a_folder_that_cannot_be_read_rightly_is_refused(copy_of_finished, change, cause):
    manifest = copy_of_finished.folder / "model/model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(UserError, match=cause):
        mmf_hfn.load(manifest.parent)


def test_the_run_folder_points_to_the_model_folder(finished):
    with pytest.raises(UserError, match="Did you mean .*model"):
        mmf_hfn.load(finished.folder)
