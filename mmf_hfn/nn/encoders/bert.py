"""BERT, RoBERTa and XLM-RoBERTa."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from mmf_hfn.nn.encoders.layers import Runs, Weights, Words, joined
from mmf_hfn.nn.kernels.int8 import BLOCK
from mmf_hfn.nn.masking import masked_mean


class Bert(nn.Module):
    """Gives the mean of the states, or the logits of a BERT that has a classifier."""

    positions: Tensor

    @staticmethod
    def fits(config: Mapping[str, Any]) -> bool:
        kind, *usual = (config.get(name) for name in ("model_type", "hidden_act", "is_decoder"))
        return (
            kind in ("bert", "roberta", "xlm-roberta")
            and usual in (["gelu", False], ["gelu", None])
            and config["hidden_size"] % BLOCK == config["intermediate_size"] % BLOCK == 0
        )

    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        super().__init__()
        rates = "classifier.weight" in weights
        body, eps = weights / "bert" if rates else weights, config["layer_norm_eps"]
        tables, first = body / "embeddings", 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self.words, self.norm = Words(tables["word_embeddings.weight"]), tables.norm("LayerNorm", eps)
        positions = tables["position_embeddings.weight"][first:].float() + tables["token_type_embeddings.weight"][0]
        self.register_buffer("positions", positions)
        layers = (body / "encoder.layer" / number for number in range(config["num_hidden_layers"]))
        self.layers = nn.ModuleList(_Layer(layer, config["num_attention_heads"], eps) for layer in layers)
        self.rater = (
            nn.Sequential(body.projection("pooler.dense"), nn.Tanh(), weights.projection("classifier"))
            if rates
            else None
        )

    def forward(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        """Two tensors (B, L) -> (B, D)."""
        places = torch.arange(mask.size(1), device=mask.device)
        runs, x = Runs.of(self.words(input_ids, self.positions) + self.positions[places], mask)
        x = self.norm(x)
        for layer in self.layers:
            x = layer(x, runs)
        if self.rater:
            return self.rater(joined([run[:, 0] for run in runs.split(x)])).float()
        texts = runs.split(x.float())
        return joined([run.mean(dim=1) if runs.mask is None else masked_mean(run, runs.mask) for run in texts])


class _Layer(nn.Module):
    def __init__(self, weights: Weights, heads: int, eps: float) -> None:
        super().__init__()
        self.heads, self.qkv = heads, (weights / "attention.self").projection("query", "key", "value")
        self.mix = weights.projection("attention.output.dense")
        self.widen = weights.projection("intermediate.dense", activation="gelu")
        self.narrow = weights.projection("output.dense")
        self.first_norm = weights.norm("attention.output.LayerNorm", eps)
        self.second_norm = weights.norm("output.LayerNorm", eps)

    def forward(self, x: Tensor, runs: Runs) -> Tensor:
        x = self.first_norm(self.mix(runs.attend(self.qkv(x), self.heads)).add_(x))
        return self.second_norm(self.narrow(self.widen(x)).add_(x))
