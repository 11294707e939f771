"""Which MMF this is: 1.0.0rc10 (bundled) or main (1.0.0rc12)."""

import importlib.util

IS_MAIN = importlib.util.find_spec("mmf.trainers.mmf_trainer") is not None
STOCK_TRAINER = "mmf" if IS_MAIN else "base_trainer"
