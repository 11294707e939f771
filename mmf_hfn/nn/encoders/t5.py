"""T5 1.1 and Flan-T5, as far as the decoder's first state."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.nn.encoders.layers import Runs, Weights, Words, joined
from mmf_hfn.nn.kernels.int8 import BLOCK


class T5(nn.Module):
    by_distance: Tensor
    start: Tensor

    @staticmethod
    def fits(config: Mapping[str, Any]) -> bool:
        kind = [config.get(name) for name in ("model_type", "feed_forward_proj", "is_encoder_decoder")]
        return kind == ["t5", "gated-gelu", True] and not any(config[n] % BLOCK for n in ("d_model", "d_ff", "d_kv"))

    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        super().__init__()
        heads, eps = config["num_heads"], config["layer_norm_epsilon"]
        reading, answering = weights / "encoder.block", weights / "decoder.block"
        self.words = Words(weights["shared.weight"])
        self.reading = nn.ModuleList(_Reading(reading / n / "layer", heads, eps) for n in range(config["num_layers"]))
        self.answering = nn.ModuleList(
            _Answering(answering / n / "layer", heads, eps) for n in range(config["num_decoder_layers"])
        )
        self.read_norm = weights.norm("encoder.final_layer_norm", eps)
        self.answer_norm = weights.norm("decoder.final_layer_norm", eps)
        by_bucket = reading["0.layer.0.SelfAttention.relative_attention_bias.weight"]
        self.register_buffer(
            "by_distance", by_bucket[_buckets(len(by_bucket), config["relative_attention_max_distance"])].T.contiguous()
        )
        self.register_buffer("start", weights["shared.weight"][config["decoder_start_token_id"]].clone())

    def forward(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        """Two tensors (B, L) -> (B, D)."""
        runs, x = Runs.of(self.words(input_ids, self.start), mask)
        places, reach = torch.arange(mask.size(1), device=mask.device), self.by_distance.size(1) // 2
        bias = self.by_distance[:, (places[:, None] - places).clamp(-reach, reach) + reach]
        for layer in self.reading:
            x = layer(x, runs, bias)
        texts, state = runs.split(self.read_norm(x)), self.start.expand(mask.size(0), -1)
        for layer in self.answering:
            state = layer(state, texts, runs.padding_bias(x.dtype))
        return self.answer_norm(state).float()


def _buckets(count: int, reach: int) -> Tensor:
    """The bucket of each distance from `-reach` to `reach`. Near ones have their own, and far ones share."""
    distances, near = torch.arange(-reach, reach + 1), count // 4
    far = near + ((distances.abs().clamp(min=1) / near).log() / math.log(reach / near) * near).long()
    return torch.where(distances.abs() < near, distances.abs(), far.clamp(max=2 * near - 1)) + 2 * near * (
        distances > 0
    )


class _FeedForward(nn.Module):
    def __init__(self, weights: Weights, eps: float) -> None:
        super().__init__()
        self.norm, self.narrow = weights.norm("layer_norm", eps), weights.projection("DenseReluDense.wo")
        self.widen = (weights / "DenseReluDense").projection("wi_0", "wi_1", activation="gated_gelu")

    def forward(self, x: Tensor) -> Tensor:
        return self.narrow(self.widen(self.norm(x))).add_(x)


class _Reading(nn.Module):
    def __init__(self, weights: Weights, heads: int, eps: float) -> None:
        super().__init__()
        attention = weights / "0.SelfAttention"
        self.heads, self.norm = heads, weights.norm("0.layer_norm", eps)
        self.qkv, self.mix = attention.projection("q", "k", "v"), attention.projection("o")
        self.feed_forward = _FeedForward(weights / 1, eps)

    def forward(self, x: Tensor, runs: Runs, bias: Tensor) -> Tensor:
        return self.feed_forward(self.mix(runs.attend(self.qkv(self.norm(x)), self.heads, bias, 1.0)).add_(x))


class _Answering(nn.Module):
    """A lone token attends wholly to itself. It meets the text as in `VisualAttention`, with no token projected."""

    keys: Tensor
    values: Tensor

    def __init__(self, weights: Weights, heads: int, eps: float) -> None:
        super().__init__()
        own, cross = weights / "0.SelfAttention", weights / "1.EncDecAttention"
        self.own = nn.Sequential(weights.norm("0.layer_norm", eps), own.projection("v"), own.projection("o"))
        self.query = nn.Sequential(weights.norm("1.layer_norm", eps), cross.projection("q"))
        self.mix, self.feed_forward = cross.projection("o"), _FeedForward(weights / 2, eps)
        self.register_buffer("keys", cross["k.weight"].unflatten(0, (heads, -1)))
        self.register_buffer("values", cross["v.weight"].unflatten(0, (heads, -1)).mT.contiguous())

    def forward(self, x: Tensor, texts: list[Tensor], padding: Tensor | None) -> Tensor:
        x = x + self.own(x)
        queries = (self.query(x).unflatten(1, (len(self.keys), -1)).transpose(0, 1) @ self.keys.to(x.dtype)).transpose(
            0, 1
        )
        of_runs = queries.split([text.size(0) for text in texts]) if len(texts) > 1 else [queries]
        pooled = joined(
            [
                nn.functional.scaled_dot_product_attention(
                    query[:, None], text[:, None], text[:, None], attn_mask=padding, scale=1.0
                )[:, 0]
                for query, text in zip(of_runs, texts, strict=True)
            ]
        )
        return self.feed_forward(
            x + self.mix((pooled.transpose(0, 1) @ self.values.to(x.dtype)).transpose(0, 1).flatten(1))
        )
