import copy

import pytest
import timm
import torch
import torchvision
import transformers

from mmf_hfn.features.token_encoder import TokenEncoder
from mmf_hfn.nn.packing import frozen_for_speed

SMALL = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
TEXT = {
    "bert": transformers.BertConfig(**SMALL, initializer_range=0.2),
    "roberta": transformers.RobertaConfig(**SMALL, initializer_range=0.2),
    "mpnet": transformers.MPNetConfig(**SMALL, initializer_range=0.2),
    "modernbert": transformers.ModernBertConfig(**SMALL, initializer_range=0.2),
}
IMAGE = {
    "clip": lambda: timm.create_model("vit_base_patch32_clip_quickgelu_224", depth=2, embed_dim=48, img_size=64),
    "beit": lambda: timm.create_model("beit_base_patch16_224", depth=1, embed_dim=48, img_size=64),
    "timm's resnet": lambda: timm.create_model("resnet18", zero_init_last=False),
    "torchvision's resnet": torchvision.models.resnet18,
}


@torch.no_grad()
def assert_same_up_to_rounding(network, *inputs):
    expected = network.eval()(*inputs)
    fast = frozen_for_speed(copy.deepcopy(network), torch.bfloat16, torch.device("cpu"))
    found = fast(*(x.bfloat16() if x.is_floating_point() else x for x in inputs))
    assert (found - expected).norm() < 0.025 * expected.norm()


@pytest.mark.parametrize("name", TEXT)
def test_a_text_encoder_gives_the_states_that_it_did(name):
    torch.manual_seed(0)
    ids, mask = torch.randint(5, 1000, (2, 9)), torch.arange(9) < torch.tensor([[9], [4]])
    assert_same_up_to_rounding(TokenEncoder(transformers.AutoModel.from_config(TEXT[name]), False), ids, mask, ids * 0)


def test_the_public_calls_serve_where_the_private_ones_are_absent(monkeypatch):
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    monkeypatch.setattr(torch.ops, "mkldnn", object())
    assert_same_up_to_rounding(torch.nn.Sequential(torch.nn.Linear(64, 64)), torch.randn(8, 64))


def test_rotary_frequencies_are_not_rounded():
    network = transformers.AutoModel.from_config(TEXT["modernbert"])
    before = {name: buffer.clone() for name, buffer in network.named_buffers()}
    assert any("inv_freq" in name for name in before)
    torch.testing.assert_close(
        dict(frozen_for_speed(network, torch.bfloat16, torch.device("cpu")).named_buffers()), before
    )


@pytest.mark.parametrize("name", IMAGE)
def test_an_image_encoder_gives_the_features_that_it_did(name):
    torch.manual_seed(0)
    network, photos = IMAGE[name](), torch.randn(4, 3, 64, 64)
    with torch.no_grad():
        for part, weight in network.named_parameters():
            weight *= 10 if ".mlp." in part else 1  # so that the activation matters
        network(3 * photos + 1)  # moves the batch norms off the identity
    assert_same_up_to_rounding(network, photos)
