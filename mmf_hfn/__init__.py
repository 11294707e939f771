"""Sentiment of posts made of text and photos, as a plugin for MMF.

Importing this package is cheap, and makes `import mmf` work with the plugin's parts registered.
"""

from mmf_hfn.host import finder

__version__ = "0.1.0"
__all__ = ["load"]

TYPE_CHECKING = False  # this runs at every start of Python, where even `typing` is too slow
if TYPE_CHECKING:
    from mmf_hfn.inference.predictor import load


def __getattr__(name: str) -> object:
    if name == "load":
        from mmf_hfn.inference.predictor import load

        return load
    raise AttributeError(f"module 'mmf_hfn' has no attribute '{name}'")


finder.install()
