import random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from mmf_hfn.nn.cbow.autoencoder import DenoisingAutoencoder
from mmf_hfn.nn.cbow.model import SENTIMENT_WINDOWS, CbowLr
from mmf_hfn.nn.cbow.windows import Words
from mmf_hfn.nn.row_adagrad import RowAdagrad
from tests.support import cbow_reference as reference

V, Q = 9, 31  # a row of 31 is held in pieces of every size
CLOSE = {"atol": 2e-5, "rtol": 1e-3}
posts_with_labels = st.lists(
    st.tuples(st.lists(st.integers(0, V - 1), max_size=14), st.integers(-1, 1)), min_size=1, max_size=6
)
shapes = st.fixed_dictionaries(
    {
        "classes": st.sampled_from([2, 3]),
        "window": st.sampled_from([3, 5, 11]),
        "sentiment_windows": st.sampled_from(SENTIMENT_WINDOWS),
        "pair_buckets": st.sampled_from([0, 17]),
    }
)


def make_model(**settings):
    torch.manual_seed(0)
    model = CbowLr(torch.arange(V, 0, -1), **{"classes": 2, "window": 5} | settings, vector_size=Q, candidates=4)
    for parameter in model.parameters():
        parameter.data = 0.3 * torch.randn_like(parameter)
    return model.eval()  # for fixed wrong words


def as_words(posts):
    ids = torch.tensor([word for post in posts for word in post], dtype=torch.int32)
    return Words(ids, torch.tensor([0, *map(len, posts)]).cumsum(0))


def extras(model, count):
    generator = torch.Generator().manual_seed(1)
    image_logits = torch.randn(count, model.classifier.out_features, generator=generator).requires_grad_()
    return image_logits, torch.rand(count, generator=generator) + 0.5


def with_gradients(model, image_logits, sentiment, semantic):
    inputs = [*model.parameters(), image_logits]
    total = 0.7 * sentiment + 0.3 * semantic + 0 * image_logits.sum()
    gradients = torch.autograd.grad(total, inputs, allow_unused=True, materialize_grads=True)
    return [sentiment, semantic, *(gradient.to_dense() for gradient in gradients)]


def computed(model, posts, labels):
    image_logits, weights = extras(model, len(posts))
    output = model(as_words(posts), torch.tensor(labels), image_logits, weights)
    return [output["scores"], *with_gradients(model, image_logits, output["sentiment_cost"], output["semantic_cost"])]


@given(batch=posts_with_labels, settings=shapes)
def test_the_pytorch_form_matches_the_reference_in_values_and_gradients(batch, settings):
    model, (posts, labels) = make_model(**settings, fused=False), zip(*batch, strict=True)
    image_logits, weights = extras(model, len(posts))
    each = [reference.window_logits(model, post, image) for post, image in zip(posts, image_logits, strict=True)]
    scores = torch.stack([(sum(logits) / len(logits)).log_softmax(0) for logits in each])
    sentiment = reference.sentiment_cost(model, posts, labels, image_logits, weights)
    semantic = reference.semantic_cost(model, posts, model._wrong_ids(sum(map(len, posts))))
    assert_close(
        computed(model, posts, labels), [scores, *with_gradients(model, image_logits, sentiment, semantic)], **CLOSE
    )


@given(batch=posts_with_labels, settings=shapes, scoring=st.sampled_from(["mean", "vote"]))
def test_the_kernel_matches_the_pytorch_form_in_values_and_gradients(batch, settings, scoring):
    forms = (make_model(**settings, scoring=scoring, fused=fused) for fused in (True, False))
    assert_close(*(computed(model, *zip(*batch, strict=True)) for model in forms), **CLOSE)


def test_threads_share_a_large_batch_and_repeat_bit_for_bit():
    generator = random.Random(0)
    posts = [generator.choices(range(V), k=generator.choice([0, 1, 9, 40, 900])) for _ in range(100)]
    labels = [generator.randint(-1, 2) for _ in posts]
    first, again, plain = (computed(make_model(classes=3, fused=fused), posts, labels) for fused in (True, True, False))
    assert_close(first, again, atol=0, rtol=0)
    assert_close(first, plain, **CLOSE)


def test_the_kernel_passes_nan_on():
    model = make_model()
    model.vectors.weight.data[1, 0] = torch.nan
    output = model(as_words([[0, 1, 2]]), torch.tensor([1]))
    assert output["sentiment_cost"].isnan()
    assert output["semantic_cost"].isnan()


def test_a_vote_follows_most_windows_where_the_mean_follows_the_strongest():
    def winner(scoring):
        model = make_model(window=3, sentiment_windows="inside", scoring=scoring)
        model.classifier.bias.data.zero_()
        model.vectors.weight.data[:2] = torch.tensor([[0.1], [-50.0]]) * model.classifier.weight.data
        return model(as_words([[0, 0, 0, 0, 0, 1]]))["scores"].argmax().item()

    assert (winner("vote"), winner("mean")) == (1, 0)


def test_wrong_words_follow_the_flattened_counts_and_change_only_in_training():
    model = CbowLr(torch.tensor([1600, 100]), 2, Q, 3, 4)
    assert model._wrong_ids(300_000).float().mean().item() == pytest.approx(1 / 9, abs=0.02)
    assert not torch.equal(model._wrong_ids(3000), model._wrong_ids(3000))
    assert torch.equal(model.eval()._wrong_ids(3000), model._wrong_ids(3000))


def test_the_autoencoder_by_value():
    torch.manual_seed(0)
    mean, deviation, images = torch.randn(6), torch.rand(6) + 1, torch.randn(3, 2, 6)
    model = DenoisingAutoencoder(mean, deviation, 4, 0.5).eval()
    codes, cost = model(images, torch.tensor([[True, True], [False, False], [True, False]]))
    clean = [(image - mean) / deviation for image in (images[0, 0], images[0, 1], images[2, 0])]
    each = [torch.sigmoid(model.encoder.weight @ image + model.encoder.bias) for image in clean]
    assert_close(codes, torch.stack([(each[0] + each[1]) / 2, torch.zeros(4), each[2]]))
    assert_close(cost, sum(((model.decoder(c) - x) ** 2).mean() for c, x in zip(each, clean, strict=True)) / 3)


def test_the_autoencoder_sees_a_corrupted_image_and_must_restore_the_clean_one():
    model, seen = DenoisingAutoencoder(torch.zeros(5000), torch.ones(5000), 2, 0.3), []
    model.encoder.register_forward_pre_hook(lambda layer, inputs: seen.append(inputs[0]))
    model.decoder.register_forward_hook(lambda layer, inputs, output: output * 0)
    _, cost = model(torch.ones(1, 1, 5000), torch.tensor([[True]]))
    assert (seen[0] == 0).float().mean().item() == pytest.approx(0.3, abs=0.03)
    assert cost == 1


@pytest.mark.parametrize("rows", [[0, 2], [2, 0, 2]])
@pytest.mark.parametrize("sparse", [True, False])
def test_row_adagrad_by_value(rows, sparse):
    weight, values = torch.nn.Parameter(torch.zeros(4, 3)), torch.arange(3.0 * len(rows)).view(-1, 3)
    gradient = torch.sparse_coo_tensor([rows], values, (4, 3), check_invariants=True)
    optimizer, dense = RowAdagrad([weight], lr=0.5, eps=0.1), gradient.to_dense()
    for _ in range(2):
        weight.grad = gradient if sparse else dense
        optimizer.step()
    squares = dense.square().mean(dim=1, keepdim=True)
    assert_close(weight.data, -0.5 * dense / (squares.sqrt() + 0.1) - 0.5 * dense / ((2 * squares).sqrt() + 0.1))
