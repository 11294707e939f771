"""MMSA's `aligned_50.pkl`, read without running anything that it names."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from mmf_hfn.corpora.cmu.segment import Segment
from mmf_hfn.errors import UserError
from mmf_hfn.utils.progress import log

_SPLITS = {"train": "train", "val": "valid", "test": "test"}


class _Dtype:
    """NumPy's own would take flags from the file, and with them treat its bytes as pointers."""

    def __init__(self, code: str, *_: Any) -> None:
        self.dtype = np.dtype(str(code))

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    def __init__(self, *_: Any) -> None:
        self.values: Any = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, content = state
        self.values = _array(content, kind, shape, "F" if fortran else "C")


def _array(content: Any, kind: _Dtype, shape: Any, order: Any) -> Any:
    flat = np.fromiter(content, object) if kind.dtype.hasobject else np.frombuffer(content, kind.dtype)
    return flat.reshape(shape, order=order)


_STAND_INS = {
    "dtype": _Dtype,
    "ndarray": None,
    "_reconstruct": _Array,
    "_frombuffer": _array,
    "scalar": lambda kind, content: _array(content, kind, (), "C").item(),
}


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in _STAND_INS:
            return _STAND_INS[name]
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}, and only NumPy arrays are read")


def read_segments(file: Path, frames: int) -> dict[str, list[Segment]]:
    log.info("Reading %s", file)
    try:
        with file.open("rb") as stream:
            content = _DataOnly(stream).load()
        return {split: _segments(content[name], frames) for split, name in _SPLITS.items()}
    except KeyError as error:
        raise UserError(f"{file} is not MMSA's pickle: it lacks {error}.") from None
    except (pickle.UnpicklingError, OSError, EOFError, ValueError, TypeError, AttributeError, IndexError) as error:
        raise UserError(f"Could not read {file}: {error}.") from None


def _segments(split: dict[str, Any], frames: int) -> list[Segment]:
    fields = (split[name] for name in ("id", "raw_text", "vision", "regression_labels"))
    rows = zip(*(field.values if isinstance(field, _Array) else field for field in fields), strict=True)
    # Rows of zeros are padding.
    return [
        Segment(str(id_), str(text), vision[vision.any(axis=1)][:frames].copy(), float(np.ravel(score)[0]))
        for id_, text, vision, score in rows
    ]
