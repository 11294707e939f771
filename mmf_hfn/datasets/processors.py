"""Our preprocessing as MMF processors, for datasets that are not a `CorpusBuilder`'s."""

from collections.abc import Mapping
from typing import Any

from mmf.common.registry import registry
from mmf.datasets.processors.processors import BaseProcessor
from mmf.utils.configuration import get_global_config
from torch.nn import functional

from mmf_hfn.corpora import Post
from mmf_hfn.features.image_encoder import ImageEncoder
from mmf_hfn.features.text_encoder import TextEncoder
from mmf_hfn.features.text_inputs import Tokens
from mmf_hfn.launch.context import run_workspace


@registry.register_processor("as_it_is")
class AsItIs(BaseProcessor):
    """Hands a text or a photo over unchanged, for the model to prepare as its own encoders need."""

    def __call__(self, item: Any, *args: Any, **kwargs: Any) -> Any:
        return item


@registry.register_processor("hfn_tokenizer")
class Tokenizer(BaseProcessor):
    """Gives the fields of `bert_tokenizer` for any `text_encoder`, padded to `max_length`."""

    def __init__(self, config: Any, *args: Any, **kwargs: Any) -> None:
        workspace = run_workspace(get_global_config())
        self._tokens = Tokens(TextEncoder.obtain(config.text_encoder, workspace.cache), config.max_length, workspace)

    def __call__(self, item: Mapping[str, Any], *args: Any, **kwargs: Any) -> dict[str, Any]:
        fields = self._tokens.encode([Post("", item["text"], target=item.get("target", ""))])
        padding = (0, self._tokens.max_length - fields["input_mask"].size(1))
        real = {name: field[0] * fields["input_mask"][0].long() for name, field in fields.items()}
        return {name: functional.pad(field, padding) for name, field in real.items()} | {"text": item["text"]}


@registry.register_processor("hfn_photo")
class Photo(BaseProcessor):
    """Gives a photo (3, side, side), upright, cropped to its `view` and normalized for the `image_encoder`."""

    def __init__(self, config: Any, *args: Any, **kwargs: Any) -> None:
        self._encoder = ImageEncoder.obtain(config.image_encoder, run_workspace(get_global_config()).cache)
        self._view = config.get("view", "centre")

    def __call__(self, item: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(item, Mapping):
            return {"image": self(item["image"])}
        return self._encoder.normalized(self._encoder.read(item, [self._view]))[0].contiguous()
