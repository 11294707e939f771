"""Checking, completing and recording a run, around the loop that MMF owns."""

import mmf  # noqa: F401  (first, because importing MMF imports every module here)
