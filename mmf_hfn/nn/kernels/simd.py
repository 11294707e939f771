"""A matrix row as one value in Numba, which LLVM keeps in the processor's vector registers.

Loops over a row store every partial result and test their operands for overlap, which more than
doubles the kernel's time. A `Row` adds, subtracts and scales like a number. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

# Products may be fused into sums. NaN still propagates, so that it stops the run.
# Free to reorder sums, Numba gives other bits in the run that compiles than in those that load its cache.
FAST_MATH = ("contract", "nsz")
_LANES = 16
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)


class Row(types.Type):
    """Held in pieces whose sizes are powers of two: LLVM moves any other size a number at a time."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.sizes = [_LANES] * (width // _LANES) + [size for size in (8, 4, 2, 1) if width & size]
        self.pieces = ir.LiteralStructType([ir.VectorType(_FLOAT, size) for size in self.sizes])
        super().__init__(f"Row({width})")

    def split(self, builder: Any, value: Any) -> list[Any]:
        return [builder.extract_value(value, place) for place in range(len(self.sizes))]

    def addresses(self, context: Any, builder: Any, matrix_type: Any, matrix: Any, index: Any) -> list[Any]:
        """Of the pieces of `matrix[index]`. The matrix must be as wide as the row."""
        data = context.make_array(matrix_type)(context, builder, matrix).data
        first = builder.gep(data, [builder.mul(index, index.type(self.width))])
        starts = (builder.gep(first, [_INDEX(start)]) for start in accumulate([0, *self.sizes[:-1]]))
        return [builder.bitcast(start, piece.as_pointer()) for start, piece in zip(starts, self.pieces, strict=True)]


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, row.pieces)


def _is_matrix(matrix: Any) -> bool:
    return isinstance(matrix, types.Array) and (matrix.ndim, matrix.layout, matrix.dtype) == (2, "C", types.float32)


@intrinsic(prefer_literal=True)
def load(typing: Any, matrix: Any, index: Any, width: Any) -> Any:
    if not (_is_matrix(matrix) and isinstance(width, types.IntegerLiteral)):
        return None
    row = Row(width.literal_value)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = zip(row.addresses(context, builder, matrix, *values[:2]), row.pieces, strict=True)
        return cgutils.make_anonymous_struct(builder, [builder.load(at, align=4, typ=piece) for at, piece in places])

    return row(matrix, types.intp, width), generate


@intrinsic
def store(typing: Any, matrix: Any, index: Any, row: Row) -> Any:
    if not _is_matrix(matrix):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        addresses = row.addresses(context, builder, matrix, *values[:2])
        for piece, address in zip(row.split(builder, values[2]), addresses, strict=True):
            builder.store(piece, address, align=4)
        return context.get_dummy_value()

    return types.none(matrix, types.intp, row), generate


@intrinsic(prefer_literal=True)
def prefetch(typing: Any, matrix: Any, index: Any, width: Any) -> Any:
    """Start to bring a row into the cache."""
    if not (_is_matrix(matrix) and isinstance(width, types.IntegerLiteral)):
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for address in Row(width.literal_value).addresses(context, builder, matrix, *values[:2]):
            builder.call(fetch, [builder.bitcast(address, cgutils.voidptr_t), _INDEX(0), _INDEX(3), _INDEX(1)])
        return context.get_dummy_value()

    return types.none(matrix, types.intp, width), generate


@intrinsic(prefer_literal=True)
def zeros(typing: Any, width: Any) -> Any:
    if not isinstance(width, types.IntegerLiteral):
        return None
    row = Row(width.literal_value)
    return row(width), lambda *_: row.pieces(None)


@intrinsic
def dot(typing: Any, first: Row, second: Row) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = {piece.count: piece(None) for piece in first.pieces}
        for left, right in zip(*(first.split(builder, value) for value in values), strict=True):
            product = builder.fmul(left, right, flags=FAST_MATH)
            sums[left.type.count] = builder.fadd(sums[left.type.count], product, flags=FAST_MATH)
        total = _FLOAT(0)
        for size, lanes in sums.items():
            kind, name = ir.FunctionType(_FLOAT, [_FLOAT, lanes.type]), f"llvm.vector.reduce.fadd.v{size}f32"
            add_lanes = cgutils.get_or_insert_function(builder.module, kind, name)
            total = builder.call(add_lanes, [total, lanes], fastmath=("reassoc",))
        return total

    return types.float32(first, second), generate


@intrinsic
def hadamard(typing: Any, row: Row) -> Any:
    """Each piece times Sylvester's matrix of ones and minus ones, as sums and differences of pairs of lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        results = []
        for piece, size in zip(row.split(builder, values[0]), row.sizes, strict=True):
            for bit in (1 << place for place in range(size.bit_length() - 1)):
                partners = builder.shuffle_vector(
                    piece, piece, ir.VectorType(_INDEX, size)([n ^ bit for n in range(size)])
                )
                signed = builder.fmul(
                    piece, piece.type([-1.0 if n & bit else 1.0 for n in range(size)]), flags=FAST_MATH
                )
                piece = builder.fadd(partners, signed, flags=FAST_MATH)
            results.append(piece)
        return cgutils.make_anonymous_struct(builder, results)

    return row(row), generate


def larger(row: Any, other: Any) -> Any:
    """Lane by lane. `_define` gives it its code."""


def _define(symbol: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    """`row <symbol> other`, where the other is a row or a number."""

    @intrinsic
    def apply(typing: Any, row: Row, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if other == row:
                rights = row.split(builder, values[1])
            else:
                number = builder.insert_element(ir.VectorType(_FLOAT, 1)(None), values[1], _INDEX(0))
                rights = [builder.shuffle_vector(number, number, ir.VectorType(_INDEX, n)(None)) for n in row.sizes]
            pairs = zip(row.split(builder, values[0]), rights, strict=True)
            results = [instruction(builder, *pair, flags=FAST_MATH) for pair in pairs]
            return cgutils.make_anonymous_struct(builder, results)

        return row(row, row if other == row else types.float32), generate

    overload(symbol, inline="always")(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Row) else None)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(larger, lambda builder, a, b, flags: builder.select(builder.fcmp_ordered(">", a, b), a, b))
