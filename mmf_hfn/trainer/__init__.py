"""The `safeguarded` trainer: a subclass of MMF's own, with no loop of its own."""

import mmf  # noqa: F401  (first, because importing MMF imports modules here)
