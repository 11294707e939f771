"""Sentiment of posts made of text and photos, as a plugin for MMF.

Importing this package is cheap, and makes `import mmf` work with the plugin's parts registered.
"""

from mmf_hfn.host import finder

__version__ = "0.1.0"
__all__ = ["label", "load", "train"]
_HOMES = {"label": "inference.labelling", "load": "inference.predictor", "train": "runs.training"}

TYPE_CHECKING = False  # this runs at every start of Python, where even `typing` is too slow
if TYPE_CHECKING:
    from mmf_hfn.inference.labelling import label
    from mmf_hfn.inference.predictor import load
    from mmf_hfn.runs.training import train


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'mmf_hfn' has no attribute '{name}'")
    return getattr(import_module(f"mmf_hfn.{_HOMES[name]}"), name)


finder.install()
