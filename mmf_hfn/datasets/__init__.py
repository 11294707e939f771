"""Dataset builders that register with MMF, and the one dataset class that they share."""

import mmf  # noqa: F401  (first, because importing MMF imports every module here)
