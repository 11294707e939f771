import math
import threading
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from mmf.common.registry import registry
from omegaconf import DictConfig

from mmf_hfn.blueprints.cbow import CbowDaLrBlueprint, CbowLrBlueprint
from mmf_hfn.corpora import Split
from mmf_hfn.features.words.inputs import extended_vocabulary, learnt_vocabulary
from mmf_hfn.launch.context import cache_folder, run_corpus
from mmf_hfn.models.base import SentimentModel
from mmf_hfn.nn.cbow.model import CbowLr
from mmf_hfn.nn.cbow.windows import Words
from mmf_hfn.nn.row_adagrad import RowAdagrad
from mmf_hfn.runs.checkpoint_file import part_of_checkpoint
from mmf_hfn.runs.run_type import trains
from mmf_hfn.utils.progress import log

_WORDS_PER_BATCH = 60_000  # fewer, and the fixed cost of a step shows; more, and there are too few steps
_BATCHES_PER_EPOCH = 20
_POSTS_SAMPLED = 100_000
_UNSEEN_DATASET = [20] * 1280  # the posts' lengths to assume: short ones, in batches of 64
_DAMPING = 0.5  # eps for a batch of one word


@registry.register_model("cbow_lr")
class CbowLrModel(SentimentModel):
    blueprint_class: type[CbowLrBlueprint] = CbowLrBlueprint
    chooses_batch_size = True

    @classmethod
    def prepare_run(cls, config: DictConfig, checkpoint: Path | None) -> None:
        """Before the run starts: the vocabulary, unless the weights to be loaded bring theirs."""
        settings = config.model_config[config.model]
        cls.blueprint_class.check(settings)
        if (corpus := run_corpus(config)) is None:  # its words are hashed
            return _fit_to_corpus(config, _UNSEEN_DATASET)
        training = Split(cls.blueprint_class.extended(corpus, settings) if trains(config.run_type) else corpus, "train")
        _fit_to_corpus(config, [len(post.text.split()) for post in islice(training, _POSTS_SAMPLED)])
        if checkpoint:
            file = part_of_checkpoint(checkpoint, "vocabulary", "vocabulary.json")
        else:
            file = learnt_vocabulary(training, settings.min_count, settings.max_words, cache_folder(config))
            if config.training.start_from:
                file = extended_vocabulary(Path(config.training.start_from, "vocabulary.json"), file)
        settings.vocabulary = str(file)

    def build(self) -> None:
        super().build()
        if not (run := self.run):
            return self.network.cbow.use_sparse_gradients(False)
        # Clipping, loss scaling, NCCL and most optimizers need dense gradients.
        dense = run.training.clip_gradients or run.training.get("fp16") or self.blueprint.workspace.device.type != "cpu"
        self.network.cbow.use_sparse_gradients(not dense and run.optimizer.type in ("row_adagrad", "SGD", "Adagrad"))
        if self.network.cbow.fused and self.blueprint.workspace.device.type == "cpu" and not run.evaluation.predict:
            _compile_kernels(self.config.vector_size)

    def get_optimizer_parameters(self, config: DictConfig) -> list[dict[str, Any]]:
        """A part that `optimizer_groups` names has its own settings."""
        own = self.config.optimizer_groups
        groups: dict[str | None, list[Any]] = {}
        for name, weight in self.network.named_parameters():
            groups.setdefault(next((part for part in own if part in name.split(".")), None), []).append(weight)
        return [{"params": weights, **(own[part] if part else {})} for part, weights in groups.items()]


@registry.register_model("cbow_da_lr")
class CbowDaLrModel(CbowLrModel):
    blueprint_class = CbowDaLrBlueprint


def _fit_to_corpus(config: DictConfig, lengths: list[int]) -> None:
    """Fill in the batch size and the optimizer's eps, where they are not set, from some posts' numbers of words.

    The costs are means over a batch, so one word's gradient shrinks as the batch's words grow.
    """
    words_per_post = max(1.0, sum(lengths) / max(1, len(lengths)))
    if not config.training.batch_size:
        step = math.lcm(16, config.distributed.world_size)
        posts = min(len(lengths) / _BATCHES_PER_EPOCH, _WORDS_PER_BATCH / words_per_post)
        config.training.batch_size = step * max(1, round(posts / step))
    if config.optimizer.type == "row_adagrad":
        config.optimizer.params.setdefault("eps", _DAMPING / (config.training.batch_size * words_per_post))


def _compile_kernels(vector_size: int) -> None:
    """Take one step with a model of two words, so that the first update does not seem to hang."""
    notice = threading.Timer(2, log.info, ["Compiling the kernels for this vector size. They are then cached."])
    notice.start()
    try:
        with torch.random.fork_rng(devices=[]):
            tiny = CbowLr(torch.ones(2), 2, vector_size, window=3, candidates=2)
            output = tiny(Words(torch.tensor([0, 1], dtype=torch.int32), torch.tensor([0, 2])), torch.tensor([0]))
            output["sentiment_cost"].backward()
            RowAdagrad(tiny.parameters()).step()
    finally:
        notice.cancel()
