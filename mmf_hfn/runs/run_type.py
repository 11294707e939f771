"""What `run_type` asks for. MMF searches it for substrings, so a misspelt one does nothing."""

from mmf_hfn.corpora import SPLITS
from mmf_hfn.errors import unknown

_SPLIT_OF_WORD = {"train": "train", "val": "val", "test": "test", "inference": "test", "predict": "test"}
_USUAL = ("train", "val", "test", "train_val", "train_val_test", "train_inference", "val_test", "inference")


def splits_named(run_type: str) -> list[str]:
    words = str(run_type).replace("+", "_").split("_")
    if not all(word in _SPLIT_OF_WORD for word in words):
        raise unknown("run_type", run_type, _USUAL)
    return [split for split in SPLITS if split in map(_SPLIT_OF_WORD.get, words)]


def splits_used(run_type: str) -> list[str]:
    """Training always validates."""
    named = splits_named(run_type)
    return [split for split in SPLITS if split in named or (split == "val" and "train" in named)]


def trains(run_type: str) -> bool:
    return "train" in splits_named(run_type)
