"""The `posts` dataset: a user's own table."""

import os
from collections import Counter
from pathlib import Path
from typing import cast

import numpy as np
from mmf.common.registry import registry
from omegaconf import DictConfig

from mmf_hfn.corpora import Corpus, Split
from mmf_hfn.corpora.post import Embedded
from mmf_hfn.corpora.tables.corpus import TableCorpus
from mmf_hfn.corpora.tables.holding_out import duplicate_groups
from mmf_hfn.datasets.builder import CorpusBuilder
from mmf_hfn.features.text_encoder import TextEncoder
from mmf_hfn.features.text_inputs import Tokens
from mmf_hfn.launch.context import run_corpus, run_workspace
from mmf_hfn.models.base import SentimentModel
from mmf_hfn.runs.checkpoint_file import read_checkpoint
from mmf_hfn.runs.run_type import splits_used, trains
from mmf_hfn.utils.progress import log
from mmf_hfn.utils.text_table import figure, text_table


@registry.register_builder("posts")
class PostsBuilder(CorpusBuilder):
    name = "posts"
    reader = TableCorpus

    @classmethod
    def prepare_run(cls, config: DictConfig, checkpoint: Path | None) -> None:
        """Show what was read, while there is still time to stop."""
        table = config.dataset_config.posts
        if checkpoint:  # under other rules, its training rows would be scored as unseen
            earlier = read_checkpoint(checkpoint).get("config", {}).get("dataset_config", {}).get("posts")
            table.split_version = earlier.get("split_version", 1) if earlier else table.split_version
        super().prepare_run(config, checkpoint)
        corpus = cast(TableCorpus, run_corpus(config))
        if "test" not in corpus.splits and trains(config.run_type):
            config.run_type = "train_val"  # scores on `val` must not pass for scores on unseen posts
        if trains(config.run_type) and config.distributed.rank == 0:
            splits = [name for name in splits_used(config.run_type) if name in corpus.splits]
            counts = [_counts(corpus, split, config) for split in splits]
            rows = [[name, *(figure(column[name]) for column in counts)] for name in counts[0]]
            log.info("%s\n%s\n", "\n".join(map(str, corpus.summaries.values())), text_table([["", *splits], *rows]))


def _shared_with_train(corpus: Corpus, name: str) -> int:
    if name == "train":
        return 0
    training = list(corpus.posts("train"))
    groups = duplicate_groups([*training, *corpus.posts(name)])
    return int(np.isin(groups[len(training) :], groups[: len(training)]).sum())


def _counts(corpus: Corpus, name: str, config: DictConfig) -> dict[str, int]:
    ours = issubclass(registry.get_model_class(config.model), SentimentModel)
    settings, posts = config.model_config[config.model] if ours else config.post_inputs, list(corpus.posts(name))
    labels = Counter(post.label for post in posts)
    counts = {"rows": len(posts)}
    counts |= {f"  labelled {label}": labels[number] for number, label in enumerate(corpus.classes)}
    counts["  with no label"] = labels[None]
    if config.dataset_config.posts.target:
        counts["  with no target"] = sum(not post.target for post in posts)
    if config.dataset_config.posts.val or config.dataset_config.posts.test:  # else, none by construction
        counts["  sharing a text or photo with train"] = _shared_with_train(corpus, name)
    if config.dataset_config.posts.images is not None and (slots := settings.get("max_images")):
        found = [
            isinstance(file, Embedded) or os.path.isfile(str(file)) for post in posts for file in post.images[:slots]
        ]
        counts |= {"images found": sum(found), "images missing": len(found) - sum(found)}
        counts[f"images past a row's first {slots}"] = sum(len(post.images[slots:]) for post in posts)
    if "text_encoder" in settings:
        workspace = run_workspace(config)
        tokens = Tokens(TextEncoder.obtain(settings.text_encoder, workspace.cache), settings.max_length, workspace)
        counts[f"texts cut to {settings.max_length} tokens"] = tokens.count_cut(Split(corpus, name))
    return counts
