"""The baselines and ablations by value, against loops over one unpadded post."""

import pytest
import torch
from torch.testing import assert_close

from mmf_hfn.nn.ablations import FUSIONS
from mmf_hfn.nn.baselines import Concatenation, TensorFusion, VisualAspectAttention
from mmf_hfn.nn.head import EncodedPosts
from mmf_hfn.nn.masking import masked_max, masked_mean
from mmf_hfn.nn.readers import FlatReader, HierarchicalReader, sentence_starts
from tests.support.hfn_reference import affine, attention, layer_norm, res, softmax

D, G, H = 6, 5, 3
SENTENCES, IMAGES = [2, 4, 1], 2
CLOSE = {"atol": 2e-5, "rtol": 1e-4}


@pytest.fixture
def batch():
    """The post under test comes first, and its batch-mate is longer in every way."""
    torch.manual_seed(0)
    starts = torch.zeros(2, 12, dtype=torch.bool)
    starts[0, [0, 2, 6]] = starts[1, [0, 1, 2, 3]] = True
    mask = torch.arange(12) < torch.tensor([[sum(SENTENCES)], [12]])
    tokens, images = torch.randn(2, 12, D), (torch.randn(2, 4, G), torch.arange(4) < torch.tensor([[IMAGES], [4]]))
    return EncodedPosts(tokens, mask, tokens[:, 0], *images, sentence_starts=starts)


def unpadded(batch):
    return batch.tokens[0, : sum(SENTENCES)], batch.images[0, :IMAGES]


def attended(pool, items):
    weights = softmax([affine(pool.context, affine(pool.projection, item).tanh())[0] for item in items])
    return sum(weight * item for weight, item in zip(weights, items, strict=True))


def sentence_states(module, words):
    vectors = [attended(module.word_attention, module.word_gru.gru(part)[0]) for part in words.split(SENTENCES)]
    return module.sentence_gru.gru(torch.stack(vectors))[0]


def test_bigru_and_han(batch):
    words, images = unpadded(batch)
    bigru = Concatenation(FlatReader(D, H), masked_max, 2 * H, G)
    assert_close(bigru(batch)[0], torch.cat([bigru.reader.gru.gru(words)[0].mean(0), images.amax(0)]), **CLOSE)
    han = Concatenation(HierarchicalReader(D, H), masked_mean, 2 * H, G)
    text = attended(han.reader.attention, sentence_states(han.reader.sentences, words))
    assert_close(han(batch)[0], torch.cat([text, images.mean(0)]), **CLOSE)


def test_tfn(batch):
    (words, images), tfn = unpadded(batch), TensorFusion(FlatReader(D, H), masked_mean, 2 * H, G)
    text, image = tfn.reader.gru.gru(words)[0].mean(0), affine(tfn.image_layer, images.mean(0)).tanh()
    product = torch.tensor([t * i for t in [*text.tolist(), 1] for i in [*image.tolist(), 1]])
    assert_close(tfn(batch)[0], affine(tfn.product_layer, product).relu(), **CLOSE)


def test_vistanet(batch):
    (words, images), net = unpadded(batch), VisualAspectAttention(D, H, G)
    sentences, documents = sentence_states(net.sentences, words), []
    for image in images:
        p = affine(net.image_projection, image).tanh()
        qs = [affine(net.sentence_projection, sentence).tanh() for sentence in sentences]
        documents.append(softmax([affine(net.score, p * q + q)[0] for q in qs]) @ sentences)
    assert_close(net(batch)[0], attended(net.image_attention, documents), **CLOSE)


def test_a_sentence_starts_after_a_run_of_stops():
    stops = torch.tensor([[character in ".!" for character in "[ab!!cd.]__"]])
    assert sentence_starts(stops, torch.arange(11)[None] < 9)[0].nonzero().flatten().tolist() == [0, 5]


@pytest.mark.parametrize("name", ["concat", "add", "mul", "step1", "step12"])
def test_the_ablations(batch, name):
    (words, images), fusion = unpadded(batch), FUSIONS[name](D, G, 2, 0.5).eval()
    queries = torch.stack([affine(fusion.image_projection, image) for image in images])
    if name.startswith("step"):
        summed = [attention(fusion.visual_attention, q, words)[0] + q for q in queries]
        z = [res(fusion.visual_residual, layer_norm(fusion.visual_norm, vector)) for vector in summed]
        expected = sum(z) / len(z)
        if name == "step12":
            total = sum(attention(fusion.self_attention, column, z)[0] for column in z)
            expected = res(fusion.sum_residual, layer_norm(fusion.sum_norm, total))
    else:
        text, image = words[0], queries.mean(0)
        expected = {"concat": torch.cat([text, image]), "add": text + image, "mul": text * image}[name]
    assert_close(fusion.fuse(batch)[0][0], expected, **CLOSE)
