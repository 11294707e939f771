"""The adapter of the models that have a text encoder under a head of their own."""

from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from mmf_hfn.features.text_encoder import TextEncoder
from mmf_hfn.features.token_encoder import TokenEncoder
from mmf_hfn.models.base import SentimentModel
from mmf_hfn.models.stage_one import fine_tuned_encoder
from mmf_hfn.runs.checkpoint_file import part_of_checkpoint


class MultimodalModel(SentimentModel):
    @classmethod
    def prepare_run(cls, config: DictConfig, checkpoint: Path | None) -> None:
        """Before the run starts: stage one, unless the weights to be loaded bring their encoder."""
        settings = config.model_config[config.model]
        settings.fine_tuned_encoder = None
        if settings.text_training != "two_stage" or TextEncoder.names_word_vectors(settings.text_encoder):
            return
        if checkpoint:
            settings.fine_tuned_encoder = str(part_of_checkpoint(checkpoint, "fine_tuned_encoder", "text_encoder"))
        else:
            settings.fine_tuned_encoder = str(fine_tuned_encoder(config))

    def get_optimizer_parameters(self, config: DictConfig) -> list[dict[str, Any]]:
        """Trained jointly, the text encoder keeps its own rate and decay: Table 2's would erase it."""
        groups: list[dict[str, Any]] = [{"params": list(self.network.head.parameters())}]
        encoders = (part for part in self.network.children() if isinstance(part, TokenEncoder))
        if weights := [weight for encoder in encoders for weight in encoder.parameters()]:
            tuning = self.config.fine_tuning
            groups.append({"params": weights, "lr": tuning.lr, "weight_decay": tuning.weight_decay})
        return groups
