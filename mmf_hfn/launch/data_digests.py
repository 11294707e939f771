"""A name for all that each of several runs would read, so that a sweep reuses a run only on the same data.

It runs in a process of its own, with a JSON file of each run's options, which it replaces with their digests.
"""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from mmf.common.registry import registry
from mmf.utils.env import setup_imports
from omegaconf import OmegaConf

from mmf_hfn.corpora import SPLITS
from mmf_hfn.features.image_inputs import file_key
from mmf_hfn.launch.configuration import RunConfiguration, RunNames
from mmf_hfn.launch.console import quieten_console
from mmf_hfn.utils.files import digest, digest_files
from mmf_hfn.utils.progress import progress_bar

_corpora: dict[str, str] = {}


def data_digest(options: list[str]) -> str:
    """Of the posts, their labels and photos, and the files that the model's settings name, such as word vectors."""
    try:
        config = RunConfiguration(Namespace(opts=options, config_override=None), RunNames.read(options)).get_config()
        dataset, model, inputs = (
            OmegaConf.to_container(part, resolve=True)
            for part in (config.dataset_config[config.datasets], config.model_config[config.model], config.post_inputs)
        )
        if hasattr(registry.get_builder_class(config.datasets), "corpus"):
            if (key := digest(config.datasets, dataset)) not in _corpora:
                _corpora[key] = _corpus_digest(config.datasets, config.dataset_config[config.datasets])
            return digest(_corpora[key], *_named([model, inputs], Path()))
        root = Path(config.env.data_dir, config.dataset_config[config.datasets].get("data_dir", ""))
        dataset = {name: value for name, value in dataset.items() if name != "data_dir"}  # type: ignore[union-attr]
        return digest(*_named(dataset, root), *_named([dataset, model], Path()))
    except Exception:  # the run itself will say what is wrong
        return ""


def _corpus_digest(name: str, settings: Any) -> str:
    corpus, found = registry.get_builder_class(name).reader(**settings), ""
    for split in getattr(corpus, "splits", SPLITS):
        for post in progress_bar(f"Checking {name}'s {split} split", None, " posts", iterable=corpus.posts(split)):
            described = post.id, post.text, post.target, post.label, post.group, post.intensity
            found = digest(found, split, *map(str, described), [file_key(image).hex() for image in post.images])
    return digest(list(corpus.classes), found)


def _named(settings: Any, root: Path) -> Iterator[str]:
    """A digest for each setting that is the path of a file or a folder. A bare word is taken for none."""
    if isinstance(settings, dict | list):
        for value in settings.values() if isinstance(settings, dict) else settings:
            yield from _named(value, root)
    elif isinstance(settings, str) and settings.strip("./") and {".", "/", "\\"} & set(settings):
        yield _path_digest(root / Path(settings).expanduser())


@cache
def _path_digest(path: Path) -> str:
    files = [path, *sorted(path.rglob("*"))] if os.path.exists(path) else []
    return digest([digest_files([file]) for file in files if file.is_file()])


if __name__ == "__main__":
    quieten_console()
    setup_imports()
    file = Path(sys.argv[1])
    file.write_text(json.dumps([*map(data_digest, json.loads(file.read_text("utf-8")))]), "utf-8")
