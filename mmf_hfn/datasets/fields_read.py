"""Whether a plain MMF model needs a post's images, which cost a download and a pass over every photo."""

import copy
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from mmf.common.registry import registry
from mmf.common.sample import SampleList
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.blueprints.plain_inputs import IMAGE_FIELDS, KINDS, PlainInputs
from mmf_hfn.corpora import Corpus
from mmf_hfn.datasets.mmf_baselines import READS
from mmf_hfn.errors import UserError, one_of
from mmf_hfn.features.training_data import TrainingData
from mmf_hfn.launch.context import run_workspace
from mmf_hfn.runs.checkpoint_file import STAMP, read_checkpoint


def fields_read(config: DictConfig, corpus: Corpus, checkpoint: Path | None) -> list[str]:
    """The value of `post_inputs.reads`. A checkpoint keeps the inputs that it was trained with."""
    if (given := config.post_inputs.reads) is not None:
        if not OmegaConf.is_list(given) or not given:
            raise UserError(f"post_inputs.reads must be a list such as [text], not {given!r}.")
        return [one_of("entry of post_inputs.reads,", kind, KINDS) for kind in given]
    if config.model in READS:
        return list(READS[config.model])
    if checkpoint and "image_encoder" in read_checkpoint(checkpoint).get(STAMP, {}).get("identity", {}):
        return list(KINDS)
    return ["text"] if _runs_without_images(config, corpus) else list(KINDS)


def _runs_without_images(config: DictConfig, corpus: Corpus) -> bool:
    """Each image field holds a bare object, so a model fails if it uses one, even as an optional input."""
    settings: Any = OmegaConf.to_container(config.post_inputs, resolve=True)
    inputs = PlainInputs(settings | {"reads": ["text"]}, TrainingData(list(corpus.classes)), run_workspace(config))
    posts = list(islice(corpus.posts("train"), 8))
    zeros = torch.zeros(len(posts), dtype=torch.long)
    fields = inputs.inputs["text"].encode(posts) | {"id": zeros, "targets": zeros}
    fields |= {"dataset_name": config.datasets, "dataset_type": "train"} | dict.fromkeys(IMAGE_FIELDS, object())
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        try:
            model = registry.get_model_class(config.model)(copy.deepcopy(config.model_config[config.model]))
            model.build()
            for is_training in (False, True):
                model.train(is_training).forward(SampleList(fields))
        except Exception:  # any other fault shows in the run itself
            return False
    return True
