"""Which MMF this is: 1.0.0rc10 (bundled) or main (1.0.0rc12)."""

import importlib.util
from pathlib import Path

_SPEC = importlib.util.find_spec("mmf")
IS_MAIN = Path(f"{_SPEC and _SPEC.origin}").with_name("trainers").joinpath("mmf_trainer.py").is_file()
STOCK_TRAINER = "mmf" if IS_MAIN else "base_trainer"
