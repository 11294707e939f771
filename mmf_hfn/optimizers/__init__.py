"""Optimizers that register with MMF."""

import mmf  # noqa: F401  (first, because importing MMF imports every module here)
