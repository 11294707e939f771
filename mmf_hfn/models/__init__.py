"""Models that register with MMF. Their networks are in `mmf_hfn.blueprints`."""

import mmf  # noqa: F401  (first, because importing MMF imports every module here)
