"""The least that MMF needs to import and run beside today's libraries. It only adds missing names."""

import collections.abc
import importlib
import importlib.util
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
import yaml
from omegaconf import DictConfig, OmegaConf

from mmf_hfn.errors import UserError
from mmf_hfn.host.patching import Overlay, do_nothing, wrap
from mmf_hfn.utils.scores import Confusion

_MOVED_IN_TRANSFORMERS = {
    "modeling_bert": "bert",
    "configuration_bert": "bert",
    "modeling_auto": "auto",
    "configuration_auto": "auto",
    "tokenization_auto": "auto",
}


class TransformersAdamW(torch.optim.AdamW):
    """MMF's `adam_w`, with the defaults that it had: torch's own would decay weights by 0.01."""

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-6,
        weight_decay: float = 0.0,
        correct_bias: bool = True,
        fused: bool | None = None,
    ) -> None:
        if not correct_bias:
            raise UserError("adam_w no longer has correct_bias=false: transformers has dropped it.")
        super().__init__(params, lr, (betas[0], betas[1]), eps, weight_decay, fused=fused)


def for_mmf_import() -> None:
    os.environ.setdefault("USE_HUB_KERNELS", "0")  # on a GPU, MMF's BERTs would download and run compiled code
    from transformers import optimization

    for old, family in _MOVED_IN_TRANSFORMERS.items():
        _forward(f"transformers.{old}", f"transformers.models.{family}.{old}")
    vars(sys.modules["transformers.modeling_bert"]).setdefault("BertLayerNorm", torch.nn.LayerNorm)
    vars(optimization).setdefault("AdamW", TransformersAdamW)
    _stand_in("torchtext", vocab=_Absent("MMF's pretrained word vectors need torchtext, which is abandoned."))
    _stand_in("demjson", decode=yaml.safe_load)  # for --config_override; YAML reads the same loose JSON


def for_mmf_runs() -> None:
    from mmf.utils import configuration, logger

    from mmf_hfn.host.version import IS_MAIN

    _keep_resolvers(configuration)
    _read_missing_keys_as_none(configuration.Configuration, IS_MAIN)
    if IS_MAIN:
        import torchvision.io

        _forward("pytorch_lightning.callbacks.base", "pytorch_lightning.callbacks")
        vars(torchvision.io).setdefault("read_video", _Absent("torchvision no longer reads video."))
    else:
        logger.collections = Overlay(collections, Mapping=collections.abc.Mapping)
        logger.StreamToLogger.isatty = lambda stream: False
        setattr(DictConfig, "pretty", OmegaConf.to_yaml)  # noqa: B010


@contextmanager
def scikit_learn_deferred() -> Iterator[None]:
    """MMF imports a few of its scores, at a fifth of the start-up. Within this, each imports it when called.

    Macro F1, which every run of ours reports, needs no import at all.
    """
    name = "sklearn.metrics"

    def score(function: str) -> Callable[..., Any]:
        if function.startswith("__"):
            raise AttributeError(function)

        def call(*args: Any, **kwargs: Any) -> Any:
            if function == "f1_score" and kwargs == {"average": "macro"} and all(map(_are_classes, args)):
                truth, predicted = (classes.numpy() for classes in args)
                return Confusion.of(truth, predicted, 1 + max(truth.max(), predicted.max())).macro_f1
            return getattr(importlib.import_module(name), function)(*args, **kwargs)

        return call

    stand_in = _module(name, __getattr__=score)
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        if sys.modules[name] is stand_in:
            del sys.modules[name]


def _are_classes(values: Any) -> bool:
    is_vector = isinstance(values, torch.Tensor) and values.dtype == torch.long and values.dim() == 1
    return is_vector and len(values) > 0 and bool(values.min() >= 0 and values.max() < 1000)


def leave_transformers_alone(patch: Any) -> None:
    """MMF's main sets out to import every model in transformers, for the paths aliased above."""
    patch.patch_transformers = do_nothing


def import_by_package_name(env: Any) -> None:
    """MMF works out module names from absolute paths, and crashes under a folder called `models`."""

    def setup_imports() -> None:
        from mmf.common.registry import registry

        if registry.get("imports_setup", no_warning=True):
            return
        root = Path(env.__file__).parents[1]
        for pattern in ("datasets/builders/*/*builder.py", "models/**/*.py", "trainers/**/*.py", *_more_parts(root)):
            for file in sorted(root.glob(pattern)):
                if file.stem != "__init__":
                    importlib.import_module(".".join(("mmf", *file.relative_to(root).with_suffix("").parts)))
        registry.register("imports_setup", True)

    env.setup_imports = setup_imports


def _more_parts(root: Path) -> tuple[str, ...]:
    is_main = (root / "trainers" / "mmf_trainer.py").exists()
    return ("datasets/**/*.py", "common/**/*.py", "modules/**/*.py") if is_main else ()


def _keep_resolvers(configuration: Any) -> None:
    """MMF's defaults need the `env` resolver that OmegaConf dropped, and MMF clears all the others."""

    def register(name: str, resolver: Callable[..., Any]) -> None:
        OmegaConf.register_resolver(name, resolver, replace=True)

    register("env", lambda name, default=None: os.environ.get(name, default))
    configuration.OmegaConf = Overlay(
        OmegaConf, clear_resolvers=do_nothing, register_resolver=register, register_new_resolver=register
    )
    warnings.filterwarnings("ignore", "In the sequence `MMF_")  # their defaults are empty on purpose


def _read_missing_keys_as_none(configuration: Any, is_main: bool) -> None:
    @wrap(configuration, "_build_user_config")
    def _(original: Any, self: Any, options: DictConfig) -> Any:
        for key in ("config", "model", "dataset", "datasets"):
            options.setdefault(key, None)
        return original(self, options)

    if not is_main:

        @wrap(configuration, "_update_specific")
        def _(original: Any, self: Any, config: DictConfig) -> Any:
            config.setdefault("learning_rate", None)
            return original(self, config)


def _forward(old: str, new: str) -> None:
    def attribute(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(importlib.import_module(new), name)

    sys.modules.setdefault(old, _module(old, __getattr__=attribute))


def _stand_in(name: str, **attributes: Any) -> None:
    if name not in sys.modules and importlib.util.find_spec(name) is None:
        sys.modules[name] = _module(name, **attributes)


def _module(name: str, **attributes: Any) -> ModuleType:
    module = importlib.util.module_from_spec(ModuleSpec(name, None))
    vars(module).update(attributes)
    return module


class _Absent:
    """Can be imported, and says why it cannot be used."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise UserError(self._reason)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise UserError(self._reason)
