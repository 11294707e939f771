"""`nn.encoders` against transformers and timm, on small networks with random weights."""

import os
import subprocess
import sys

import numpy as np
import pytest
import timm
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from mmf_hfn.features.frozen_encoder import _Summarizer
from mmf_hfn.nn import attribution
from mmf_hfn.nn.encoders.bert import Bert
from mmf_hfn.nn.encoders.clip import Clip
from mmf_hfn.nn.encoders.layers import Runs, Weights
from mmf_hfn.nn.encoders.projection import ACTIVATIONS, Projection, in_int8
from mmf_hfn.nn.encoders.t5 import T5
from mmf_hfn.nn.precision import encoder_dtype

needs_int8 = pytest.mark.skipif(encoder_dtype("int8", torch.device("cpu")) != torch.int8, reason="needs AVX2")
BERT = {"vocab_size": 50, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
BERT |= {"initializer_range": 0.2}
FLAN = {"vocab_size": 50, "d_model": 32, "d_kv": 16, "d_ff": 48, "num_layers": 2, "num_heads": 3}
FLAN |= {"feed_forward_proj": "gated-gelu", "decoder_start_token_id": 0}
LIBRARY = {
    "bert": lambda: (Bert, transformers.BertModel(transformers.BertConfig(**BERT))),
    "rater": lambda: (Bert, transformers.BertForSequenceClassification(transformers.BertConfig(**BERT, num_labels=5))),
    "xlm": lambda: (Bert, transformers.XLMRobertaModel(transformers.XLMRobertaConfig(**BERT))),
    "t5": lambda: (T5, transformers.T5ForConditionalGeneration(transformers.T5Config(**FLAN))),
}


@pytest.fixture(params=LIBRARY)
def pair(request):
    torch.manual_seed(0)
    kind, theirs = LIBRARY[request.param]()
    assert kind.fits(config := theirs.config.to_dict())
    return kind(config, Weights(theirs.state_dict())), _Summarizer(theirs).eval()


def tokens():
    mask = torch.arange(150) < torch.tensor([150, 17, 17, 16, 1])[:, None]
    return torch.randint(2, 50, mask.shape, generator=torch.Generator().manual_seed(0)), mask


@torch.no_grad()
def test_float32_gives_the_librarys_vectors(pair):
    ours, theirs = pair
    assert_close(ours(*tokens()), theirs(*tokens()), atol=2e-4, rtol=0)


@needs_int8
@torch.no_grad()
def test_int8_is_close_and_a_text_hardly_depends_on_its_batch(pair):
    (ids, mask), exact = tokens(), pair[1](*tokens())
    rounded = in_int8(pair[0], ids, mask)
    assert (rounded(ids, mask) - exact).norm() < 0.15 * (exact - exact.mean(dim=0)).norm()
    assert_close(rounded(ids[1:2, :17], mask[1:2, :17]), rounded(ids, mask)[1:2], atol=0.05, rtol=0)


@torch.no_grad()
def test_clip_gives_timms_features():
    torch.manual_seed(0)
    name, photos = "vit_base_patch32_clip_quickgelu_224", torch.randn(2, 3, 224, 224)
    theirs = timm.create_model(name, num_classes=0, depth=2, embed_dim=128, num_heads=2).eval()
    assert_close(Clip(name, Weights(theirs.state_dict()))(photos), theirs(photos), atol=1e-4, rtol=0)


@needs_int8
@given(st.sampled_from(list(ACTIVATIONS)), st.integers(1, 70), st.integers(0, 99))
def test_an_int8_layer_survives_an_outlier_channel_and_its_rows_are_independent(activation, rows, seed):
    torch.manual_seed(seed)
    sizes = torch.ones(64).index_fill(0, torch.tensor(seed % 64), 300)
    layer, x = Projection(torch.randn(40, 64) / sizes / 8, torch.randn(40), activation), torch.randn(rows, 64) * sizes
    exact = layer(x)
    in_int8(layer, torch.randn(20, 64) * sizes)
    assert (layer(x) - exact).norm() < 0.08 * exact.norm()
    assert torch.equal(layer(x[-1:]), layer(x)[-1:])


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 40)), min_size=1, max_size=3), st.booleans())
def test_the_attention_kernel_is_torchs_attention(shapes, biased):
    qkv = torch.from_numpy(np.random.default_rng(0).normal(0, 3, (sum(a * b for a, b in shapes), 192)).astype("f4"))
    bias = torch.linspace(-9, 9, 2 * 40 * 40).sin().view(2, 40, 40) if biased else None
    plain = Runs(shapes).attend(qkv.clone().requires_grad_(), 2, bias)
    assert_close(Runs(shapes).attend(qkv, 2, bias), plain, atol=1e-3, rtol=0)


def test_a_tokens_effect_is_the_slope_halfway_from_a_blank(pair):
    (ids, mask), ours = (values[1:4, :17] for values in tokens()), pair[0]
    movable = mask & (torch.arange(17) % 4 == 1)
    effects = attribution.token_effects(ours.words, lambda *x: ours(*x)[:, 0], (ids, mask), torch.ones(3), movable)

    def nudged(step):
        scales = torch.where(movable, 0.5, 1.0) + step * (torch.arange(17) == 5)
        with ours.words.register_forward_hook(lambda _, given, vectors: vectors * scales[..., None]):
            return ours(ids, mask)[:, 0]

    assert torch.equal(effects != 0, movable)
    assert_close(effects[:, 5], (nudged(0.01) - nudged(-0.01)) / 0.02, atol=2e-3, rtol=0.02)


def test_a_kernel_keeps_to_the_threads_that_torch_was_given():
    program = "import torch; from mmf_hfn.nn.kernels.compiling import use_torchs_threads as use; print(use(), use())"
    found = subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert found.split() == [b"1", b"1"]
