"""Processors with which MMF's own datasets hand over texts and photos as they are."""

from typing import Any

from mmf.common.registry import registry
from mmf.datasets.processors.processors import BaseProcessor


@registry.register_processor("as_it_is")
class AsItIs(BaseProcessor):
    """The plugin's models then tokenise and scale them as their own encoders need."""

    def __call__(self, item: Any, *args: Any, **kwargs: Any) -> Any:
        return item
