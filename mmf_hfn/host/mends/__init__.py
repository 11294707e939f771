"""One function for each fault of MMF. docs/mmf.md lists them."""

import mmf  # noqa: F401  (first, because importing MMF imports every module here)
