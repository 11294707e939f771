"""Self-attention over short sequences laid end to end. At these sizes it is faster than torch's.

Sixteen queries are the lanes of a vector, so the softmax needs no sum across lanes.
"""

from typing import Any

import numpy as np
from numba import prange

from mmf_hfn.nn.kernels.compiling import ONE, ZERO, Array, cached, inner
from mmf_hfn.nn.kernels.simd import larger, load, store, zeros

LANES = 16
_ROWS = 8  # sums that are built at once, to keep the multipliers busy
_FLOOR, _STEP = np.float32(-40), np.float32(1 / 32)
_TERMS = tuple(np.float32(1 / n) for n in (5040, 720, 120, 24, 6, 2, 1, 1))


@cached(parallel=True)
def attend(qkv: Array, offsets: Array, heads: int, bias: Array, scale: np.float32) -> Array:
    """(T, 3 D) -> (T, D). `bias` (M, L, L), by head, key and query, may be empty."""
    width = qkv.shape[1] // 3
    size, longest = width // heads, -(-(offsets[1:] - offsets[:-1]).max() // _ROWS) * _ROWS
    out = np.empty((len(qkv), width), np.float32)
    for head in prange(heads):
        keys, values = np.zeros((longest, size), np.float32), np.empty((longest, size), np.float32)
        tile, weights = np.zeros((size, LANES), np.float32), np.empty((longest, LANES), np.float32)
        start, by_feature = head * size, values.T
        for text in range(len(offsets) - 1):
            first, length = offsets[text], offsets[text + 1] - offsets[text]
            for token in range(length):
                _copy(qkv[first + token, width + start :], keys[token])
                _copy(qkv[first + token, 2 * width + start :], values[token])
            for query in range(0, length, LANES):
                count = min(LANES, length - query)
                for lane in range(count):
                    _copy(qkv[first + query + lane, start:], tile[:, lane])
                _product(keys, length, size, tile, scale, weights)
                for key in range(length if len(bias) else 0):
                    _add(bias[head, key, query : query + count], weights[key])
                _softmax(weights, length)
                _product(by_feature, size, length, weights, ONE, tile)
                for lane in range(count):
                    _copy(tile[:, lane], out[first + query + lane, start : start + size])
    return out


@inner
def _copy(source: Array, target: Array) -> None:
    for place in range(len(target)):
        target[place] = source[place]


@inner
def _add(source: Array, target: Array) -> None:
    for place in range(len(source)):
        target[place] += source[place]


@inner
def _product(left: Array, rows: int, depth: int, right: Array, scale: np.float32, out: Array) -> None:
    """`out` = `scale` × left[:rows, :depth] @ right[:depth], with `rows` rounded up to `_ROWS`."""
    for top in range(0, rows, _ROWS):
        part = left[top : top + _ROWS]
        a = b = c = d = e = f = g = h = zeros(LANES)
        for k in range(depth):
            row = load(right, k, LANES)
            a, b, c, d = a + row * part[0, k], b + row * part[1, k], c + row * part[2, k], d + row * part[3, k]
            e, f, g, h = e + row * part[4, k], f + row * part[5, k], g + row * part[6, k], h + row * part[7, k]
        for place, total in enumerate((a, b, c, d, e, f, g, h)):
            store(out, top + place, total * scale)


@inner
def _softmax(logits: Array, length: int) -> None:
    top, total = load(logits, 0, LANES), zeros(LANES)
    for key in range(length):
        top = larger(top, load(logits, key, LANES))
    for key in range(length):
        power = _exp(larger(load(logits, key, LANES) - top, _FLOOR))
        store(logits, key, power)
        total = total + power
    share = (zeros(LANES) + ONE) / total
    for key in range(length):
        store(logits, key, load(logits, key, LANES) * share)


@inner
def _exp(x: Any) -> Any:
    """A Taylor series of x / 32, squared five times."""
    small, power = x * _STEP, x * ZERO
    for term in _TERMS:
        power = power * small + term
    for _ in range(5):
        power = power * power
    return power
