"""How the kernels are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray

from mmf_hfn.nn.kernels.simd import FAST_MATH
from mmf_hfn.utils.compiling import compiled

Array = NDArray[Any]
ONE: Any = np.float32(1)  # a plain 1.0 would turn the arithmetic into float64
ZERO: Any = np.float32(0)
_OPTIONS: dict[str, Any] = {"fastmath": set(FAST_MATH), "error_model": "numpy"}
_SOURCES = zlib.crc32(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))))

inner = njit(_nrt=False, **_OPTIONS)
"""For functions that allocate nothing: they can do without reference counts, which threads contend for."""


def use_torchs_threads() -> int:
    """Call it before a parallel kernel. As Numba starts, it sets OpenMP, and so torch, to use every core."""
    wanted = torch.get_num_threads()
    numba.set_num_threads(threads := min(wanted, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != wanted:
        torch.set_num_threads(wanted)
    return threads


def cached(parallel: bool = False) -> Callable[[Callable[..., Any]], Any]:
    """For functions that Python calls. Numba's cache would not notice a change in one that they call."""

    def compile_(function: Callable[..., Any]) -> Any:
        function.__qualname__ += f"_{_SOURCES:x}"
        return compiled(parallel=parallel, **_OPTIONS)(function)

    return compile_
