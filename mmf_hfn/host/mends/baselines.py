"""Mends to MMF's own models."""

from collections.abc import Callable
from typing import Any

import torch
from mmf.models import mmbt, unimodal, visual_bert
from torch.overrides import TorchFunctionMode

from mmf_hfn.host.patching import do_nothing, mend, wrap
from mmf_hfn.host.version import IS_MAIN


@mend()
def baselines_load_under_transformers_5() -> None:
    """VisualBERT skips a step that transformers now needs, and main's MMBT puts 2020's code into every BERT."""

    @wrap(visual_bert.VisualBERTBase, "init_weights")
    def _(original: Any, model: Any) -> None:
        if hasattr(model, "all_tied_weights_keys"):
            original(model)
        else:
            model.post_init()  # which comes back here

    if IS_MAIN:
        mmbt.replace_with_jit = do_nothing


@mend()
def baselines_take_any_batch_and_device() -> None:
    """In rc10, VisualBERT calls `.cuda()`, and `unimodal_image` takes a batch of two for a pair of outputs."""
    if IS_MAIN:
        return

    @wrap(visual_bert.VisualBERT, "forward")
    def _(original: Any, model: Any, batch: Any) -> Any:
        with _CudaMeans(batch["input_ids"].device):
            return original(model, batch)

    @wrap(unimodal.UnimodalBase, "forward")
    def _(original: Any, base: Any, inputs: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        if "modal_encoder" in base.config:
            return base.encoder(inputs, *args, **kwargs).flatten(1)
        return original(base, inputs, *args, **kwargs)


class _CudaMeans(TorchFunctionMode):
    def __init__(self, device: torch.device) -> None:
        self._device = device

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return args[0].to(self._device) if func is torch.Tensor.cuda else func(*args, **(kwargs or {}))
