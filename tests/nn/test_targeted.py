"""The systems of Table 7 by value, against loops over one unpadded post."""

from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from mmf_hfn.nn.head import EncodedPosts, Role
from mmf_hfn.nn.targeted.context import sentence, sides
from mmf_hfn.nn.targeted.esafn import Esafn, Estr
from mmf_hfn.nn.targeted.memory_networks import MemNet, Mimn, Ram
from mmf_hfn.nn.targeted.tombert import TomBert
from tests.support.hfn_reference import affine, softmax

D, G, H, REGIONS = 6, 5, 3, 3
CLOSE = {"atol": 2e-5, "rtol": 1e-4}
LAYOUTS = [".bbmaaa.tt.", ".bbbbbbmma.ttt."]
DISTANCES = [-2, -1, 0, 0, 1, 2, 3]
ROLES = dict(zip(".bmat", Role, strict=True))


def encoded(layouts):
    torch.manual_seed(0)
    roles = torch.tensor([[ROLES[letter] for letter in layout.ljust(16, ".")] for layout in layouts])
    mask, tokens = torch.arange(16) < torch.tensor([*map(len, layouts)])[:, None], torch.randn(2, 16, D)
    regions = torch.randn(2, 4, G), torch.arange(4) < torch.tensor([[REGIONS], [4]])
    return EncodedPosts(tokens, mask, tokens[:, 0], *regions, roles, target_summary=torch.randn(2, D))


@pytest.fixture
def posts():
    """The post under test comes first, and its batch-mate is longer in every way."""
    return encoded(LAYOUTS)


def parts(posts):
    tokens = posts.tokens[0]
    return tokens[1:3], tokens[8:10], tokens[4:7], posts.images[0, :REGIONS]


def read(lstm, items):
    backwards = [lstm.backwards(items.flip(0))[0].flip(0)] if lstm.backwards else []
    return torch.cat([lstm.forwards(items)[0], *backwards], dim=1)


def weighted(scores, items):
    return sum(weight * item for weight, item in zip(softmax(scores), items, strict=True))


def additive(attention, items, query):
    hidden = [(affine(attention.item, item) + affine(attention.query, query)).tanh() for item in items]
    return weighted([affine(attention.score, vector)[0] for vector in hidden], items)


def test_the_target_takes_its_place_in_the_text(posts):
    before, target, after, _ = parts(posts)
    (words, distances), (left, right) = sentence(posts), sides(posts)
    for items, expected in ((words, [before, target, after]), (left, [before, target]), (right, [target, after])):
        assert_close(items.values[0][items.mask[0]], torch.cat(expected))
    assert distances[0, :7].tolist() == DISTANCES


def test_memnet(posts):
    (before, target, after, _), net = parts(posts), MemNet(D, hops=3)
    far = [distance for distance in DISTANCES if distance]
    memory = [word * (1 - abs(distance) / 7) for word, distance in zip([*before, *after], far, strict=True)]
    x, w = target.mean(0), torch.cat([net.memory_score.weight[0], net.query_score.weight[0]])
    for _ in range(3):
        scores = [(w @ torch.cat([item, x]) + net.memory_score.bias[0]).tanh() for item in memory]
        x = weighted(scores, memory) + affine(net.linear, x)
    assert_close(net(posts)[0], x, **CLOSE)


def test_ram_equals_the_papers_form_whatever_its_cancelling_weights(posts):
    (before, target, after, _), net = parts(posts), Ram(D, H, hops=3)
    pairs = zip(read(net.lstm, torch.cat([before, target, after])), DISTANCES, strict=True)
    memory = [torch.cat([state * (1 - abs(distance) / 7), torch.tensor([distance / 7])]) for state, distance in pairs]
    episode = torch.zeros(H)
    for own in net.scores.weight:
        w = torch.cat([own, torch.randn(H + D)])
        scores = [w @ torch.cat([item, episode, target.mean(0)]) for item in memory]
        episode = net.episode(weighted(scores, memory), episode)
    assert_close(net(posts)[0], episode, **CLOSE)


def test_mimn(posts):
    (before, target, after, regions), net = parts(posts), Mimn(D, G, H, hops=2)
    words, regions = read(net.text_lstm, torch.cat([before, target, after])), read(net.image_lstm, regions)
    text = image = read(net.target_lstm, target).mean(0)
    for _ in range(2):
        of_words, of_regions = (
            (additive(attention[0], memory, text) + additive(attention[1], memory, image)) / 2
            for attention, memory in ((net.text_attention, words), (net.image_attention, regions))
        )
        text, image = net.text_gru(of_words, text), net.image_gru(of_regions, image)
    assert_close(net(posts)[0], torch.cat([text, image]), **CLOSE)


def interaction(pooling, first, second):
    return affine(pooling.first, first).tanh() * affine(pooling.second, second).tanh()


def estr(net, before, target, after):
    entity, found = read(net.target_lstm, target).mean(0), []
    for side, words in ((net.left, [before, target]), (net.right, [target, after])):
        side.bias.data.fill_(0.7)
        states = read(side.lstm, torch.cat(words))
        context = weighted([(state @ side.bilinear.weight @ entity + 0.7).tanh() for state in states], states)
        found += [interaction(side.interaction, context, entity), context]
    return torch.cat(found), entity


def test_estr(posts):
    expected, _ = estr(net := Estr(D, H), *parts(posts)[:3])
    assert_close(net(posts)[0], expected, **CLOSE)


def test_esafn(posts):
    (*words, regions), net = parts(posts), Esafn(D, G, H)
    text, entity = estr(net, *words)
    seen = additive(net.attention, regions, entity)
    image = affine(net.gate, torch.cat([text, seen])).sigmoid() * affine(net.projection, seen.tanh())
    assert_close(net(posts)[0], torch.cat([text, image, interaction(net.interaction, text, image)]), **CLOSE)


def bert_layer(layer, queries, keys):
    """Every place of it, head by head."""
    projections = zip(layer.attention.in_proj_weight.chunk(3), layer.attention.in_proj_bias.chunk(3), strict=True)
    q, k, v = ((x @ w.T + b).chunk(2, dim=1) for x, (w, b) in zip((queries, keys, keys), projections, strict=True))
    heads = [(q[head] @ k[head].T / (D / 2) ** 0.5).softmax(dim=1) @ v[head] for head in range(2)]
    states = layer.attention_norm(queries + layer.attention.out_proj(torch.cat(heads, dim=1)))
    return layer.output_norm(states + layer.feed_forward(states))


@pytest.mark.parametrize(("pooling", "places"), [("first", [0]), ("cls", [1]), ("both", [0, 1])])
def test_tombert(posts, pooling, places):
    net, target = TomBert(D, G, 2, pooling, 0.1).eval(), torch.cat([posts.target_summary[:1], torch.randn(3, D)])
    matched = bert_layer(net.matching, target, net.image_projection(parts(posts)[3]))
    both = torch.cat([net.image_pooler(matched[:1]).tanh(), posts.tokens[0, : len(LAYOUTS[0])]])
    mixed = bert_layer(net.mixing, both, both)
    expected = [affine(pooler, mixed[place]).tanh() for pooler, place in zip(net.poolers, places, strict=True)]
    assert_close(net(posts)[0], torch.cat(expected), **CLOSE)


@pytest.mark.parametrize("layout", [".bbb.", ".m.t.", ".", ".bb.t.", ".aa.tt."])
def test_a_post_with_no_target_or_no_context_is_read_as_it_is_alone(layout):
    posts = encoded([layout, LAYOUTS[1]])
    alone = replace(posts, **{name: value[:1] for name, value in vars(posts).items() if value is not None})
    for net in (MemNet(D, 2), Ram(D, H, 2), Mimn(D, G, H, 2), Esafn(D, G, H)):
        assert_close(net(posts)[:1], net(alone), **CLOSE)
