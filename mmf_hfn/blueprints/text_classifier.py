"""A pretrained text encoder under one linear layer: the BERT baseline, and HFN's first stage."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn

from mmf_hfn.blueprints.base import Blueprint, Settings
from mmf_hfn.blueprints.word_evidence import checked_words, token_gradients
from mmf_hfn.corpora import Post
from mmf_hfn.errors import one_of
from mmf_hfn.features.inputs import Batch, Workspace
from mmf_hfn.features.text_encoder import SUMMARIES, TextEncoder
from mmf_hfn.features.text_inputs import Tokens
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.nn.precision import computing_in


class TextClassifierNetwork(nn.Module):
    def __init__(self, encoder: TextEncoder, classes: int, settings: Settings, dtype: torch.dtype) -> None:
        super().__init__()
        self.text_encoder = encoder.load(settings["frozen_share"])
        self.classifier = nn.Sequential(nn.Dropout(settings["dropout"]), nn.Linear(encoder.width, classes))
        self._summarize = partial(encoder.summarize, kind=one_of("text_summary", settings["text_summary"], SUMMARIES))
        self._dtype = dtype

    def forward(self, batch: Batch) -> Batch:
        mask = batch["input_mask"]
        with computing_in(self._dtype, mask.device):
            states = self.text_encoder(batch["input_ids"], mask, batch["segment_ids"])
        summary = self._summarize(states, mask).float()
        return {"scores": self.classifier(summary).float().log_softmax(dim=-1), "embedding": summary}


class TextClassifierBlueprint(Blueprint):
    name = "text_classifier"
    defaults = {"text_summary": "cls", "frozen_share": 0.0}

    def __init__(self, settings: Settings, data: TrainingData, workspace: Workspace) -> None:
        super().__init__(settings, data, workspace)
        self.encoder = TextEncoder.obtain(settings["text_encoder"], workspace.cache)
        self.tokens = Tokens(self.encoder, settings["max_length"], workspace)
        self.inputs = {"text": self.tokens}

    def network(self) -> TextClassifierNetwork:
        return TextClassifierNetwork(self.encoder, len(self.classes), self.settings, self.dtype)

    def evidence(self, network: Any, posts: Sequence[Post], batch: Batch, output: Batch) -> list[dict[str, Any]]:
        estimates = token_gradients(self.tokens, network.text_encoder, network, posts, batch, output)
        return checked_words(self, network, posts, batch, output, estimates)

    def identity(self) -> dict[str, Any]:
        return self.values_of("max_length", "text_summary") | {"text_encoder": self.encoder.digest}

    def save_parts(self, network: TextClassifierNetwork, folder: Path) -> dict[str, Any]:
        self.encoder.save_trained(network.text_encoder, folder / "text_encoder")
        settings = self.values_of("max_length", "text_summary", "dropout", "precision")
        return settings | {"text_encoder": folder / "text_encoder"}
