"""HFN on frozen encoders. Its voters are fitted before the run, and MMF's trainer learns how to weigh them."""

import time
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from mmf.common.registry import registry
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.blueprints.frozen_hfn import FrozenHfnBlueprint
from mmf_hfn.corpora import SPLITS, Corpus, Post, Split
from mmf_hfn.corpora.index import SplitIndex
from mmf_hfn.corpora.tables.holding_out import duplicate_groups
from mmf_hfn.errors import UserError
from mmf_hfn.features.fitted_votes import FittedVotes, training_posts
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.fitting import plan
from mmf_hfn.fitting.earlier_model import EarlierModel
from mmf_hfn.fitting.int8_check import int8_holds
from mmf_hfn.fitting.ngram_voter import fit_ngrams
from mmf_hfn.fitting.voters import encode_until, fit_dense
from mmf_hfn.inference.model_folder import read_weights
from mmf_hfn.launch import context
from mmf_hfn.launch.context import run_corpus, run_workspace
from mmf_hfn.models.base import SentimentModel
from mmf_hfn.nn.precision import encoder_dtype
from mmf_hfn.runs.folder import FIT, RunFolder
from mmf_hfn.runs.run_type import splits_used, trains
from mmf_hfn.utils.progress import log

_SAMPLED, _LARGEST_BATCH = 1000, 2048
_SECONDS_AROUND = 12  # for the imports before, and for the fit, the training and the model's folder after


@registry.register_model("frozen_hfn")
class FrozenHfn(SentimentModel):
    blueprint_class = FrozenHfnBlueprint
    chooses_batch_size = True
    planned_settings = (
        "text_encoders",
        "image_encoder",
        "encoded_rows",
        "ngram_buckets",
        "ngram_characters",
        "brackets_target",
        "precision",
    )

    @classmethod
    def prepare_run(cls, config: DictConfig, checkpoint: Path | None) -> None:
        settings, corpus = config.model_config[config.model], run_corpus(config)
        if corpus is None or config.distributed.world_size > 1:
            raise UserError("frozen_hfn needs one process, and a dataset that is a CorpusBuilder's. Use hfn instead.")
        file = (checkpoint.parent if checkpoint else Path(config.env.save_dir)).absolute() / FIT
        rows = SplitIndex(Split(corpus, "train")).fingerprint
        if not checkpoint:
            cls._fit(config, corpus, file, rows)
        elif not file.is_file():
            raise UserError(f"{checkpoint} needs the {FIT} of its run, which is not beside it.")
        fit = FittedVotes(file)
        if fit.about["data"] != rows and set(fit.splits) & set(splits_used(config.run_type)):
            raise UserError(f"The voters in {file} were fitted on other training rows. Train a new model.")
        settings.update(fit.about["plan"], fit=str(file))
        config.training.batch_size = config.training.batch_size or min(len(fit.rows), _LARGEST_BATCH)
        if trains(config.run_type) and not checkpoint:
            RunFolder(file.parent).amend_record({"model_config": {config.model: fit.about["plan"]}})

    @classmethod
    def _fit(cls, config: DictConfig, corpus: Corpus, file: Path, fingerprint: str) -> None:
        settings, limit, listed = config.model_config[config.model], config.training.time_limit, training_posts(corpus)
        order = np.random.default_rng(config.training.seed % 2**32).permutation(len(listed))
        posts, groups = [listed[place] for place in order.tolist()], torch.from_numpy(duplicate_groups(listed)[order])
        if len(groups.unique()) < 3:
            raise UserError("Fewer than three labelled rows differ in their text and photos, too few to learn from.")
        targets = torch.eye(len(corpus.classes))[[post.label for post in posts]]
        own_splits = [name for name in getattr(corpus, "splits", SPLITS) if name in splits_used(config.run_type)]
        scored = {name: list(corpus.posts(name)) for name in own_splits if name != "train"}

        deadline = context.STARTED + limit - _SECONDS_AROUND if limit and not settings.encoded_rows else None
        most = min(len(posts), settings.encoded_rows or plan.MAX_ENCODED_ROWS)
        _make_plan(config, posts, most, sum(map(len, scored.values())), deadline and deadline - time.monotonic())
        before_downloads = time.monotonic()

        def made(precision: str) -> FrozenHfnBlueprint:
            settings.precision, data = precision, TrainingData(list(corpus.classes))
            return cast(FrozenHfnBlueprint, cls.make_blueprint(settings, data, run_workspace(config)))

        blueprint, start_from = made(settings.precision), config.training.start_from
        deadline = deadline and deadline + time.monotonic() - before_downloads
        if _tries_int8(config):
            exact, blueprint = blueprint, made("int8")
            if not int8_holds(exact, blueprint, posts):
                blueprint = made("auto")
        earlier = EarlierModel(read_weights(Path(start_from)), targets.any(dim=0)) if start_from else None

        weights, ngram_votes = fit_ngrams(blueprint.ngrams, posts, targets, groups, most, earlier)
        for name, others in scored.items():
            encode_until(blueprint, others, None, name)
        count = settings.encoded_rows = encode_until(blueprint, posts[:most], deadline)
        if count < len(posts):
            log.info(
                "The encoders read %s of the %s rows, and the n-grams the rest too.", f"{count:,}", f"{len(posts):,}"
            )
        blueprint.release_encoders()
        dense, votes, has_images, masked = fit_dense(blueprint, posts[:count], targets[:count], groups[:count], earlier)

        in_order = torch.from_numpy(order[:count]).sort()
        held_out = torch.stack([*votes, ngram_votes[:count]], dim=1)[in_order.indices]
        of_rows = {"rows": in_order.values, "held_out_votes": held_out, "has_images": has_images[in_order.indices]}
        written: Any = OmegaConf.to_container(settings)
        about = {
            "plan": {name: written[name] for name in cls.planned_settings},
            "data": fingerprint,
            "splits": ["train"] if "val" in scored else ["train", "val"],
            "class_shares": ((targets.sum(dim=0) + 1) / (len(posts) + targets.size(1))).tolist(),
            "masked_images": masked,
        }
        FittedVotes.save(file, weights | dense | of_rows | (earlier.head if earlier else {}), about)

    def _start_from(self, folder: Path) -> None:
        """The fit already holds the earlier weights."""

    def get_optimizer_parameters(self, config: DictConfig) -> list[dict[str, Any]]:
        return [{"params": list(self.network.head.parameters())}]


def _tries_int8(config: DictConfig) -> bool:
    """A model that goes on learning keeps the precision that its voters were fitted in."""
    is_open = config.model_config[config.model].precision == "auto" and not config.training.start_from
    return is_open and encoder_dtype("int8", run_workspace(config).device) == torch.int8


def _make_plan(config: DictConfig, posts: list[Post], rows: int, scored_rows: int, seconds: float | None) -> None:
    """Fill in the settings that are null, and say what will happen."""
    settings, device, sample = config.model_config[config.model], run_workspace(config).device, posts[:_SAMPLED]
    photos = sum(len(post.images[: settings.max_images]) for post in sample) / len(sample) * len(settings.image_views)
    if not any(post.images for post in posts) and not config.training.start_from:
        settings.image_encoder = None
    if settings.brackets_target is None and not config.training.start_from:
        settings.brackets_target = any(post.target for post in posts)
    gflops = plan.measured_gflops(encoder_dtype("int8" if _tries_int8(config) else settings.precision, device), device)
    photos *= bool(settings.image_encoder)
    chosen = plan.choose(
        sample, len(posts), scored_rows, settings.answering_encoder, settings.max_length, photos, gflops, seconds
    )
    for name in ("text_encoders", "ngram_buckets", "ngram_characters"):
        settings[name] = getattr(chosen, name) if settings[name] is None else settings[name]
    expected = min((rows + scored_rows) * chosen.seconds_per_row, seconds or float("inf"))
    total = max(0, expected) + time.monotonic() - context.STARTED + _SECONDS_AROUND
    encoders = [*settings.text_encoders, *filter(None, [settings.image_encoder]), "n-grams"]
    log.info(
        "Plan for %s labelled rows in %s, at %.0f GFLOP/s:\n  voters: %s\n  expected time: %s, downloads aside\n",
        f"{len(posts):,}",
        chosen.language,
        gflops,
        ", ".join(encoders),
        f"{total:.0f} s" if total < 120 else f"{total / 60:.0f} min",
    )
