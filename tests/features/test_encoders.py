import json

import pytest
import timm
import torch
import torchvision
import transformers
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mmf_hfn.corpora import Post
from mmf_hfn.errors import UserError
from mmf_hfn.features.image_encoder import ImageEncoder
from mmf_hfn.features.text_encoder import TextEncoder
from tests.support.command import RESNET, TINY_BERT
from tests.support.corpora import write_photo

CPU = torch.device("cpu")


def features(encoder, file):
    return encoder.load(torch.float32, CPU)([encoder.read(file)])[0]


def assert_alike(ours, theirs):
    assert (ours - theirs).norm() < 0.08 * theirs.norm()  # one resampling here, a resize and a crop there


@pytest.fixture
def photo(tmp_path):
    return write_photo(tmp_path / "photo.png", 0, (400, 300))


def states(encoder, text):
    pairs = encoder.tokenize([Post("1", text)], 16)[0].long()[None]
    return encoder.load()(pairs[..., 0], torch.ones(pairs.shape[:2], dtype=torch.bool), pairs[..., 1])


def test_text_states_are_those_of_transformers(text_encoder):
    tokens = transformers.AutoTokenizer.from_pretrained(TINY_BERT)("Lovely soup!", return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(TINY_BERT)(**tokens).last_hidden_state
    torch.testing.assert_close(states(text_encoder, "Lovely soup!\ud83d"), expected)


@pytest.mark.parametrize(
    "config",
    [
        transformers.DistilBertConfig(dim=16, n_layers=1, n_heads=2, hidden_dim=16),
        transformers.AlbertConfig(
            vocab_size=30522, hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
        ),
        transformers.SqueezeBertConfig(
            hidden_size=16, embedding_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
        ),
        transformers.T5Config(d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2),
    ],
    ids=lambda config: config.model_type,
)
def test_other_families_load_from_a_folder_and_every_weight_trains(tmp_path, text_encoder, config):
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "own")
    text_encoder.tokenizer.save_pretrained(tmp_path / "own")
    encoder = TextEncoder.obtain(str(tmp_path / "own"), tmp_path)
    module, ids = encoder.load(), torch.tensor([[101, 2000, 102]])
    output = module(ids, torch.ones(1, 3), torch.zeros_like(ids))
    output.sum().backward()
    assert output.shape == (1, 3, encoder.width) == (1, 3, 16)
    assert all(weight.grad is not None for weight in module.parameters())
    assert {weight.requires_grad for weight in encoder.load(frozen_share=0.25).parameters()} == {True, False}


@pytest.mark.parametrize(
    ("config", "longest"),
    [
        (transformers.RobertaConfig(hidden_size=12, num_hidden_layers=1, max_position_embeddings=34), 32),
        (transformers.BertConfig(hidden_size=12, num_hidden_layers=1, max_position_embeddings=34), 34),
        (transformers.XLNetConfig(d_model=16, n_layer=1, n_head=2, d_inner=16), 2**20),
    ],
)
def test_the_longest_text_is_what_the_positions_allow(tmp_path, text_encoder, config, longest):
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "own")
    text_encoder.tokenizer.save_pretrained(tmp_path / "own")
    encoder, ids = TextEncoder.obtain(str(tmp_path / "own"), tmp_path), torch.full((1, min(longest, 40)), 5)
    assert encoder.description["max_length"] == longest
    assert encoder.load()(ids, ids > 0, ids * 0).shape[1] == ids.size(1)


@pytest.mark.parametrize("mode", ["center", "squash", "border"])
def test_each_crop_mode_is_timms(tmp_path, photo, mode):
    network = timm.create_model("test_resnet", pretrained_cfg_overlay={"crop_mode": mode, "crop_pct": 0.9})
    (tmp_path / "own").mkdir()
    timm.models.save_for_hf(network, tmp_path / "own", safe_serialization=True)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network), normalize=False)
    ours = ImageEncoder.obtain(str(tmp_path / "own"), tmp_path).read(photo)[0].permute(2, 0, 1)
    assert (ours.float() - transform(Image.open(photo))).abs().mean() < 3


def test_a_changed_folder_is_another_encoder(tmp_path, text_encoder):
    text_encoder.tokenizer.save_pretrained(tmp_path / "own")
    digests = set()
    for _ in range(2):
        config = transformers.BertConfig(hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8)
        transformers.BertModel(config).save_pretrained(tmp_path / "own")
        digests.add(TextEncoder.obtain(str(tmp_path / "own"), tmp_path).digest)
    assert len(digests) == 2


def test_a_folder_never_runs_its_own_code(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "own/config.json").write_text(json.dumps({"model_type": "x", "auto_map": {"AutoConfig": "code.C"}}))
    with pytest.raises(UserError, match="Could not load the text encoder"):
        TextEncoder.obtain(str(tmp_path / "own"), tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_large_batch_is_recomputed_in_slices_with_the_same_gradient(text_encoder, monkeypatch):
    ids = torch.randint(1000, 2000, (5, 8))
    gradients = []
    for limit in (1000, 16):
        monkeypatch.setattr("mmf_hfn.features.token_encoder._TOKENS_PER_BACKWARD", limit)
        module = text_encoder.load()
        module(ids, torch.ones_like(ids), torch.zeros_like(ids))[..., 0].mean().backward()
        gradients.append([weight.grad for weight in module.parameters()])
    torch.testing.assert_close(*gradients)


def test_image_features_are_those_of_timm(image_encoder, photo):
    network = timm.create_model(f"hf-hub:{RESNET}", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    assert_alike(features(image_encoder, photo), network(transform(Image.open(photo))[None])[0])


def test_a_timm_folder_loads_with_its_own_arguments(tmp_path, photo):
    arguments = {"depth": 1, "embed_dim": 24}
    network = timm.create_model("vit_tiny_patch16_224", **arguments)
    (tmp_path / "own").mkdir()
    timm.models.save_for_hf(network, tmp_path / "own", model_args=arguments, safe_serialization=True)
    assert features(ImageEncoder.obtain(str(tmp_path / "own"), tmp_path), photo).shape == (24,)


def test_torchvision_encoders_load_by_name(tmp_path, photo, monkeypatch):
    weights, network = torchvision.models.ResNet18_Weights.DEFAULT, torchvision.models.resnet18().eval()
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))  # random weights lie where the download would go
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    torch.save(network.state_dict(), tmp_path / "hub/checkpoints" / weights.url.rpartition("/")[2])
    network.fc = torch.nn.Identity()
    ours = features(ImageEncoder.obtain("torchvision/resnet18", tmp_path), photo)
    assert_alike(ours, network(weights.transforms()(Image.open(photo))[None])[0])


@pytest.mark.parametrize(("source", "cause"), [("resnet_19", "Unknown model"), ("./absent", "does not exist")])
def test_a_wrong_encoder_is_named(tmp_path, source, cause):
    with pytest.raises(UserError, match=cause):
        ImageEncoder.obtain(source, tmp_path)


@pytest.mark.parametrize(("share", "trained"), [(0, {"embeddings", "0", "1"}), (0.25, {"0", "1"}), (0.5, {"1"})])
def test_the_lowest_share_of_the_layers_is_frozen(text_encoder, share, trained):
    weights = text_encoder.load(share).transformer.named_parameters()
    assert {name.removeprefix("encoder.layer.").split(".")[0] for name, w in weights if w.requires_grad} == trained
    with pytest.raises(UserError, match="frozen_share must be from 0 to under 1, not 3"):
        text_encoder.load(3)


def test_the_whole_view_keeps_the_edges_that_the_centre_cuts(image_encoder):
    photo = Image.new("RGB", (900, 300), "red")
    photo.paste("blue", (250, 0, 650, 300))
    whole, centre = image_encoder.read(photo, ["whole", "centre"])
    assert (whole[0, 0].tolist(), centre[0, 0].tolist()) == ([255, 0, 0], [0, 0, 255])


@given(st.lists(st.sampled_from(["soup", "unbelievably", " ", "   ", " " * 40, "!", "汤", "x" * 120]), max_size=60))
def test_a_long_text_gives_the_tokens_that_it_would_if_read_whole(text_encoder, pieces):
    text = "".join(pieces)
    expected = text_encoder.tokenizer(text, truncation=True, max_length=8)["input_ids"]
    assert text_encoder.tokenize([Post("1", text)], 8)[0][:, 0].tolist() == expected
