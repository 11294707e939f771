"""The multimodal baselines of Table 3. Each representation takes `EncodedPosts`, and gives (B, width)."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.nn.dropout import Dropout
from mmf_hfn.nn.head import EncodedPosts, Head
from mmf_hfn.nn.masking import Pool, masked_softmax
from mmf_hfn.nn.readers import AttentionPool, Sentences


class Concatenation(nn.Module):
    """BiGRU and HAN: the text's vector beside the pooled images."""

    def __init__(self, reader: nn.Module, pool: Pool, text_width: int, image_width: int) -> None:
        super().__init__()
        self.reader = reader
        self.pool = pool
        self.width = text_width + image_width

    def forward(self, posts: EncodedPosts) -> Tensor:
        return torch.cat([self.reader(posts), self.pool(posts.images, posts.image_mask)], dim=-1)


class TensorFusion(nn.Module):
    """TFN (Zadeh et al. 2017): a layer on the outer product of [text; 1] and [image; 1]."""

    def __init__(self, reader: nn.Module, pool: Pool, text_width: int, image_width: int) -> None:
        super().__init__()
        self.reader = reader
        self.pool = pool
        self.width = text_width
        self.image_layer = nn.Linear(image_width, text_width)
        self.product_layer = nn.Linear((text_width + 1) ** 2, text_width)

    def forward(self, posts: EncodedPosts) -> Tensor:
        vectors = self.reader(posts), self.image_layer(self.pool(posts.images, posts.image_mask)).tanh()
        text, image = (nn.functional.pad(vector, (0, 1), value=1.0) for vector in vectors)
        return self.product_layer((text.unsqueeze(2) * image.unsqueeze(1)).flatten(1)).relu()


class VisualAspectAttention(nn.Module):
    """VistaNet (Truong and Lauw 2019): each image weighs the sentences, and attention mixes the results.

    Image j scores sentence i by V · (p_j ⊙ q_i + q_i), where p and q are their tanh projections.
    """

    def __init__(self, token_width: int, hidden_size: int, image_width: int) -> None:
        super().__init__()
        self.width = 2 * hidden_size
        self.sentences = Sentences(token_width, hidden_size)
        self.image_projection = nn.Linear(image_width, self.width)
        self.sentence_projection = nn.Linear(self.width, self.width)
        self.score = nn.Linear(self.width, 1, bias=False)
        self.image_attention = AttentionPool(self.width)

    def forward(self, posts: EncodedPosts) -> Tensor:
        sentences, sentence_mask = self.sentences(posts)
        p, q = self.image_projection(posts.images).tanh(), self.sentence_projection(sentences).tanh()
        weights = masked_softmax((p + 1) * self.score.weight @ q.mT, sentence_mask.unsqueeze(1))
        return self.image_attention(weights @ sentences, posts.image_mask)


class Baseline(Head):
    """A representation under a classifier. A post with no image has `mean_image` (G,)."""

    mean_image: Tensor

    def __init__(self, representation: Any, mean_image: Tensor, classes: int, dropout: float) -> None:
        super().__init__()
        self.representation = representation
        self.register_buffer("mean_image", mean_image)
        self.classifier = nn.Sequential(Dropout(dropout), nn.Linear(representation.width, classes))

    def forward(self, posts: EncodedPosts) -> dict[str, Tensor]:
        with torch.autocast(posts.tokens.device.type, enabled=False):  # a recurrence piles up rounding errors
            exact = replace(posts, tokens=posts.tokens.float(), images=posts.images.float())
            embedding = self.representation(exact.with_an_image(self.mean_image))
            return {"scores": self.classifier(embedding).log_softmax(dim=-1), "embedding": embedding}
