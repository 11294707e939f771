"""A corpus, a fusion step, a model and a loss of your own. docs/extending.md walks through them."""

from . import corpus, fusion, loss, model

__all__ = ["corpus", "fusion", "loss", "model"]
