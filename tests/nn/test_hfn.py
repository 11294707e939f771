import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from mmf_hfn.nn.attention import VisualAttention
from mmf_hfn.nn.dropout import Dropout
from mmf_hfn.nn.fusion import RepresentationFusion, Residual
from mmf_hfn.nn.head import EncodedPosts
from mmf_hfn.nn.hfn import HFN
from mmf_hfn.nn.losses import decision_loss, similarity_loss
from mmf_hfn.nn.masking import POOLING
from mmf_hfn.nn.precision import compute_dtype, computing_in
from tests.support import hfn_reference as reference

D, G, C, HEADS = 12, 7, 4, 3
CLOSE = {"atol": 2e-5, "rtol": 1e-4}
shapes = st.lists(st.tuples(st.integers(1, 6), st.integers(0, 4)), min_size=1, max_size=4)


def network(pooling="max"):
    torch.manual_seed(0)
    hfn = HFN(RepresentationFusion(D, G, HEADS, dropout=0.6), POOLING[pooling], torch.randn(G), D, C)
    for parameter in hfn.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)  # gains of 1 and biases of 0 would hide faults
    return hfn.eval()


def make_posts(sizes):
    return [(torch.randn(words, D), torch.randn(images, G)) for words, images in sizes]


def batch_of(posts, extra=0):
    """Pads with large noise, and with `extra` more slots than needed."""

    def pad(items, width):
        slots = max(1, *map(len, items)) + extra
        padded = torch.stack([torch.cat([item, 50 * torch.randn(slots - len(item), width)]) for item in items])
        return padded, torch.arange(slots) < torch.tensor([len(item) for item in items])[:, None]

    tokens, token_mask = pad([words for words, _ in posts], D)
    return EncodedPosts(tokens, token_mask, tokens[:, 0], *pad([images for _, images in posts], G))


@pytest.mark.parametrize("pooling", POOLING)
@given(sizes=shapes)
def test_equations_1_to_7_match_the_reference(pooling, sizes):
    hfn, posts = network(pooling), make_posts(sizes)
    output = hfn(batch_of(posts))
    for row, (words, images) in enumerate(posts):
        final, three, weights = reference.decisions(hfn, words, words[0], images, pooling)
        assert_close(output["scores"][row].exp(), final, **CLOSE)
        assert_close(output["decisions"][row].exp(), torch.stack(three), **CLOSE)
        assert_close(output["decision_weights"][row], weights, **CLOSE)


def test_folded_attention_gives_the_values_and_weights_of_equations_1_and_2():
    torch.manual_seed(1)
    layer, images, words = VisualAttention(D, HEADS), torch.randn(2, D), torch.randn(5, D)
    values, weights = layer(images[None], words[None], torch.ones(1, 5, dtype=torch.bool))
    for slot, image in enumerate(images):
        assert_close((values[0, slot], weights[0, slot]), reference.attention(layer, image, words), **CLOSE)


def test_losses_and_all_their_gradients_match_the_reference():
    hfn, posts, labels = network(), make_posts([(5, 3), (2, 0), (4, 1)]), [3, 0, 1]
    output = hfn(batch_of(posts))
    ours = (
        decision_loss(output["scores"], output["decisions"], torch.tensor(labels)),
        similarity_loss(output["decisions"]),
    )

    each = [reference.decisions(hfn, words, words[0], images, "max") for words, images in posts]
    expected = (
        sum(reference.decision_loss(y, three, label) for (y, three, _), label in zip(each, labels, strict=True)) / 3,
        sum(reference.similarity_loss(three) for _, three, _ in each) / 3,
    )
    assert_close(ours, expected, **CLOSE)
    gradients = [
        torch.autograd.grad(first + 0.1 * second, list(hfn.parameters())) for first, second in (ours, expected)
    ]
    assert_close(*gradients, **CLOSE)
    assert all(gradient.abs().max() > 0 for gradient in gradients[0])


@pytest.mark.parametrize("pooling", POOLING)
@given(sizes=shapes, extra=st.integers(0, 3))
def test_padding_empty_slots_and_batch_mates_change_no_score(pooling, sizes, extra):
    hfn, posts = network(pooling), make_posts(sizes)
    alone = torch.cat([hfn(batch_of([post]))["scores"] for post in posts])
    assert_close(hfn(batch_of(posts, extra))["scores"], alone, **CLOSE)


def test_dropout_spares_the_shortcut():
    block, x = Residual(D, dropout=1.0).train(), torch.randn(3, D)
    assert_close(block(x), block.norm(x))


def test_certain_classifiers_give_finite_losses():
    decisions = torch.tensor([[[1e4, 0.0], [0.0, 1e4], [1e4, 0.0]]]).log_softmax(-1)
    assert similarity_loss(decisions).item() == pytest.approx(2)
    assert decision_loss(decisions[:, 0], decisions, torch.tensor([0])).item() == pytest.approx(1e4)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_stays_close_and_scores_in_float32(dtype):
    hfn, batch = network(), batch_of(make_posts([(5, 3), (2, 0)]))
    with computing_in(dtype, torch.device("cpu")):
        scores = hfn(batch)["scores"]
    assert scores.dtype == torch.float32
    assert 0 < (scores.exp() - hfn(batch)["scores"].exp()).abs().max() < 0.03


@pytest.mark.parametrize(("native", "expected"), [(True, torch.bfloat16), (False, torch.float32)])
def test_precision_follows_the_hardware_unless_chosen(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert compute_dtype("auto", torch.device("cpu")) == expected
    assert compute_dtype("float32", torch.device("cpu")) == torch.float32


def test_heads_must_divide_the_width():
    with pytest.raises(ValueError, match=r"heads \(5\).*\(12\)"):
        VisualAttention(12, 5)


@pytest.mark.parametrize("rate", [0.1, 0.6])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    output = Dropout(rate)(torch.ones(50_001, 4))
    dropped = (output == 0).float()
    assert dropped.mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert (dropped[:, 0] * dropped[:, 1]).mean().item() == pytest.approx(rate**2, abs=0.01)
    assert output.max().item() == pytest.approx(1 / (1 - rate), rel=1e-4)


def test_from_the_prior_every_post_gets_the_classes_shares():
    hfn, shares = network(), torch.tensor([0.1, 0.2, 0.3, 0.4])
    hfn.start_from_prior(shares)
    assert_close(hfn(batch_of(make_posts([(5, 3), (2, 0)])))["scores"].exp(), shares.expand(2, -1))


def test_the_image_classifier_abstains_only_where_there_is_no_image():
    hfn, batch = network(), batch_of(make_posts([(5, 3), (2, 0)]))
    voting = hfn(batch)["decision_weights"]
    hfn.image_classifier_abstains = True
    output = hfn(batch)
    other_two = voting[1] * torch.tensor([1, 1, 0]) / voting[1, :2].sum()
    assert_close(output["decision_weights"], torch.stack([voting[0], other_two]))
    decision_loss(output["scores"], output["decisions"], torch.tensor([0, 1])).backward()
    assert all(weight.grad.isfinite().all() for weight in hfn.parameters())


@pytest.mark.parametrize("slots", [1, 4])
def test_trainings_shortcuts_change_no_value_and_no_gradient(slots):
    """At these widths the layers go through oneDNN, and an image that every post shares is projected once."""
    torch.manual_seed(0)
    fusion, tokens, images = RepresentationFusion(384, 512, 4, 0.0), torch.randn(5, 6, 384), torch.randn(5, slots, 512)
    images[:, -1] = images[0, -1]
    posts = EncodedPosts(tokens, torch.ones(5, 6, dtype=torch.bool), tokens[:, 0], images, images[..., 0] < 9)
    found = []
    for is_training in (True, False):
        fused = fusion.train(is_training).fuse(posts)[0]
        found.append([fused, *torch.autograd.grad((fused * tokens[:, 1]).sum(), list(fusion.parameters()))])
    assert_close(*found, atol=1e-4, rtol=1e-3)
