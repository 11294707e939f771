import pytest
import torch
from PIL import Image

from mmf_hfn.corpora import Post
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.features.text_inputs import Tokens
from mmf_hfn.features.token_roles import TokenRoles
from mmf_hfn.features.tokens import Framing


@pytest.mark.parametrize(
    ("text", "target", "expected"),
    [
        ("we love $T$ a lot", "new york", ".bbmmmaa.tt."),
        ("Rice is nice, and ICE too", "ice", ".bbbbbma.t."),
        ("we waited", "service", ".bb.t."),
        ("汤很好，面不好", "面", ".bbbbmaa.t."),
        ("so (a) is", "(a)", ".bmmma.ttt."),
        ("no target", "", ".bb."),
        ("so " * 30 + "$T$", "soup", "." + "b" * 8 + ".t."),
    ],
)
def test_each_token_gets_its_role(text_encoder, workspace, text, target, expected):
    tokens, posts = Tokens(text_encoder, 12, workspace), [Post("", text, target=target), Post("", "a " * 20)]
    roles, mask = TokenRoles(tokens).encode(posts)["token_roles"], tokens.encode(posts)["input_mask"]
    assert "".join(".bmat"[role] for role in roles[0][mask[0]]) == expected
    assert not roles[~mask].any()


def test_regions_average_to_the_photos_features_and_lie_row_by_row(image_encoder, workspace):
    plain = Image.new("RGB", (224, 224), "grey")
    marked = plain.copy()
    marked.paste("red", (170, 20, 205, 55))
    posts = [Post("", "", (plain,)), Post("", "", (marked,)), Post("", "")]
    whole, regions = (ImageFeatures(image_encoder, 1, torch.float32, workspace, grid=n).encode(posts) for n in (1, 7))
    assert regions["image_mask"].sum(dim=1).tolist() == [49, 49, 0]
    features = regions["image_features"]
    torch.testing.assert_close(features[:2].mean(dim=1), whole["image_features"][:2, 0], atol=1e-4, rtol=1e-4)
    row, column = divmod(int((features[1] - features[0]).norm(dim=1).argmax()), 7)
    assert row <= 2 and column >= 4


@pytest.mark.parametrize("text", ["we love $T$ a lot", "we love New York a lot"])
def test_a_frozen_encoder_is_asked_about_the_target_in_its_place(text_encoder, text):
    framing, posts = (
        Framing(text_encoder.tokenizer, 64, "Why? OPTIONS: a", True, True),
        [Post("", text, target="new york")],
    )
    [ids], [spans] = framing.ids(posts), framing.spans(posts)
    tokens = text_encoder.tokenizer.convert_ids_to_tokens(ids)
    assert (
        " ".join(tokens[1:-1]) == "we love [ new york ] a lot how does the author feel about [ new york ] ? options : a"
    )
    assert [text[start:end] for start, end in spans[1:10]] == ["we", "love", *[text[8:-6]] * 4, "a", "lot", ""]
