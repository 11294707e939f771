"""The passes before and after a product of bytes. Each row has its own scale, so none depends on another."""

import numpy as np
from numba import prange

from mmf_hfn.nn.kernels.compiling import ONE, Array, cached, inner
from mmf_hfn.nn.kernels.simd import hadamard, load, store

BLOCK = 16
_ROWS_PER_TASK = 16
_UNIT = np.float32(BLOCK**-0.5)  # makes Hadamard's matrix a rotation
SMALLEST = np.float32(1e-20)
_HALF, _SIXTH, _STEP, _LIMIT = map(np.float32, (0.5, 1 / 6, -1 / 64, 30))


@cached(parallel=True)
def quantize(x: Array, smoothing: Array, top: np.float32, zero: np.float32, rows: int) -> tuple[Array, Array]:
    """x (T, K) times `smoothing` (K,), with each `BLOCK` of a row rotated -> bytes (rows, K), and scales (T,).

    A byte is `zero` plus a whole number from `-top` to `top`. Rows past T are left unset.
    """
    count, width = x.shape
    levels, scales = np.empty((rows, width), np.uint8), np.empty(count, np.float32)
    blocks, factors = x.reshape(-1, BLOCK), smoothing.reshape(-1, BLOCK)
    for group in prange(-(-count // _ROWS_PER_TASK)):
        rotated = np.empty_like(factors)
        values = rotated.reshape(-1)
        bits = values.view(np.int32)
        for row in range(_ROWS_PER_TASK * group, min(count, _ROWS_PER_TASK * (group + 1))):
            largest = _rotate(blocks, row * len(factors), factors, rotated, bits)
            scale = max(np.int32(largest).view(np.float32), SMALLEST) / top
            _round(values, ONE / scale, zero, levels[row])
            scales[row] = scale * _UNIT
    return levels, scales


@inner
def _rotate(blocks: Array, first: int, factors: Array, rotated: Array, bits: Array) -> np.int32:
    """Returns the bits of the largest magnitude: a maximum of integers is vectorised, and one of floats is not."""
    for block in range(len(factors)):
        store(rotated, block, hadamard(load(blocks, first + block, BLOCK) * load(factors, block, BLOCK)))
    largest = np.int32(0)
    for place in range(len(bits)):
        largest = max(largest, np.int32(bits[place] & 0x7FFFFFFF))
    return largest


@inner
def _round(values: Array, factor: np.float32, zero: np.float32, levels: Array) -> None:
    for place in range(len(values)):
        levels[place] = np.int32(np.rint(values[place] * factor) + zero)


@cached(parallel=True)
def finish(products: Array, scales: Array, bias: Array, gate: tuple[np.float32, np.float32], out: Array) -> None:
    """Scale each row, add the bias, and with a `gate` (a, b) apply x·sigmoid(a x + b x³).

    If `out` is half as wide as `products`, the first half is gated, and multiplied by the second.
    """
    for row in prange(len(scales)):
        _finish_row(products[row], scales[row], bias, gate[0], gate[1], out[row])


@inner
def _finish_row(row: Array, scale: np.float32, bias: Array, a: np.float32, b: np.float32, out: Array) -> None:
    for place in range(len(row)):
        row[place] = row[place] * scale + bias[place]
    for place in range(len(out) if a else 0):
        x = row[place]
        y = min(max(x * (a + b * x * x), -_LIMIT), _LIMIT) * _STEP
        power = ONE + y * (ONE + y * (_HALF + y * _SIXTH))  # exp(y). A call to exp would not be vectorised.
        for _ in range(6):
            power *= power
        row[place] = x / (ONE + power)
    second = row[len(out) :]
    for place in range(len(second)):
        out[place] = row[place] * second[place]
