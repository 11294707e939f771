"""What `mmf_run` does around the trainer, for a run that names one of our parts."""

import mmf  # noqa: F401  (first, because importing MMF imports modules here)
