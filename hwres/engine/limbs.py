"""Dense matrices as 16-bit integers, which multiply four times as fast as doubles and take less cache.

A code is two limbs, 256 * high + low. A narrow matrix has 16-bit coefficients, and takes a product with
each limb. A wide one has limbs too, and takes three products by Karatsuba's identity. A 32-bit lane holds
the numbers of two neighbouring columns, whose products the processor adds in one instruction.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from hwres.engine import lanes
from hwres.engine.lanes import LANES, Lanes, compiled, primitive
from hwres.graph.netlist import Flags, Reals

_COLUMNS = 4  # taken in each turn of the loops, so that no sum waits for its last addition
_RARE = 0.1  # of the columns: so many may be left to doubles, if that makes the rest narrow
_SHORT, _WHOLE = ir.IntType(16), ir.IntType(32)
_SHORTS = ir.VectorType(_SHORT, 2 * LANES)


class Matrix(NamedTuple):
    """The coefficients are `unit` times the integers in `words`, but for the columns `left_out`."""

    words: NDArray[np.int32]
    unit: Reals
    left_out: Flags
    wide: bool


def in_limbs(coefficients: Reals, code_bits: int) -> Matrix | None:
    """Takes column by lane. None if a limb could outgrow 16 bits, or a sum of products 32."""
    fraction, exponent = np.frexp(coefficients)
    mantissa = np.ldexp(fraction, 53).astype(np.int64)
    last_bit = np.ldexp(mantissa & -mantissa, exponent - 53)
    unit = last_bit.min(axis=0, where=last_bit > 0, initial=1)
    whole = coefficients / unit
    left_out = np.abs(whole).max(axis=1) >= 2**15
    wide = left_out.mean() > _RARE
    left_out &= not wide
    whole = np.pad(whole * ~left_out[:, None], [(0, -len(whole) % _COLUMNS), (0, 0)])
    high, low = np.divmod(whole, 256) if wide else (whole, np.zeros_like(whole))
    size, largest_limb = np.abs(high) + low, max(2 ** (code_bits - 9), 255)
    if max(size.max(), largest_limb + 255) >= 2**15 or size.sum(axis=0).max() * largest_limb >= 2**31:
        return None
    # By turn, pair of columns, lane and column. The low limbs of a turn's two pairs share their words.
    high, low = (part.astype(np.int16).reshape(-1, 2, 2, LANES).swapaxes(2, 3) for part in (high, low))
    words = np.concatenate([high, low[:, :1] | low[:, 1:] << 8], axis=1) if wide else high
    return Matrix(words.ravel().view(np.int32), unit, left_out, bool(wide))


@compiled(forceinline=True)
def split(memory: Any, first: int, count: int) -> None:
    """Write the high limbs of some codes, their low limbs and the sums of both at the memory's start."""
    for column in range(0, count, LANES):
        _store_limbs(memory, column, _plane(count), lanes.load(memory, first + column))


@compiled(forceinline=True)
def narrow_product(words: Any, at: int, memory: Any, count: int) -> Any:
    """A narrow matrix times the codes that were last split."""
    low = _plane(count)
    highs = lows = more_highs = more_lows = lanes.splat(np.int32(0))
    for column in range(0, count, _COLUMNS):
        pair, next_pair = lanes.load(words, at), lanes.load(words, at + LANES)
        highs += _dot(pair, memory, column)
        lows += _dot(pair, memory, low + column)
        more_highs += _dot(next_pair, memory, column + 2)
        more_lows += _dot(next_pair, memory, low + column + 2)
        at += 2 * LANES
    return _joined(_real(highs + more_highs), lows + more_lows)


@compiled(forceinline=True)
def wide_product(words: Any, at: int, memory: Any, count: int) -> Any:
    """A wide matrix times the codes that were last split."""
    low, both = _plane(count), 2 * _plane(count)
    highs = lows = sums = more_highs = more_lows = more_sums = lanes.splat(np.int32(0))
    for column in range(0, count, _COLUMNS):
        pair, next_pair = lanes.load(words, at), lanes.load(words, at + LANES)
        shared = lanes.load(words, at + 2 * LANES)
        low_pair, next_low_pair = _lower_bytes(shared), _upper_bytes(shared)
        highs += _dot(pair, memory, column)
        lows += _dot(low_pair, memory, low + column)
        sums += _dot(_added(pair, low_pair), memory, both + column)
        more_highs += _dot(next_pair, memory, column + 2)
        more_lows += _dot(next_low_pair, memory, low + column + 2)
        more_sums += _dot(_added(next_pair, next_low_pair), memory, both + column + 2)
        at += 3 * LANES
    highs, lows = highs + more_highs, lows + more_lows
    crossed = sums + more_sums - highs - lows  # the sums may have wrapped around; this has not
    return _joined(_joined(_real(highs), crossed), lows)


@compiled(forceinline=True)
def _plane(count: int) -> int:
    return (count + LANES - 1) & -LANES


@compiled(forceinline=True)
def _joined(high: Any, low: Any) -> Any:
    return lanes.splat(256.0) * high + _real(low)


def _short_at(builder: Any, data: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(
        builder.gep(builder.bitcast(data, _SHORT.as_pointer()), [index]), kind.as_pointer()
    )


@primitive(lambda array, index, plane, codes: types.none)
def _store_limbs(builder: Any, data: Any, index: Any, plane: Any, codes: Any) -> Any:
    whole, kind = lanes.converted(builder, codes, _WHOLE), ir.VectorType(_SHORT, LANES)
    high = builder.trunc(builder.ashr(whole, whole.type([8] * LANES)), kind)
    low = builder.and_(builder.trunc(whole, kind), kind([255] * LANES))
    for limbs in (high, low, builder.add(high, low)):
        builder.store(limbs, _short_at(builder, data, index, kind), align=1)
        index = builder.add(index, plane)


@primitive(lambda pairs, array, index: pairs)
def _dot(builder: Any, pairs: Any, data: Any, index: Any) -> Any:
    """Each lane's pair times one pair of limbs. LLVM knows this pattern as pmaddwd, or as vpdpwssd."""
    limbs = lanes.repeated(builder, builder.load(_short_at(builder, data, index, _WHOLE)))
    widened = ir.VectorType(_WHOLE, 2 * LANES)
    products = builder.mul(
        *(builder.sext(builder.bitcast(both, _SHORTS), widened) for both in (pairs, limbs))
    )
    return builder.add(*(lanes.shuffled(builder, products, list(range(odd, 2 * LANES, 2))) for odd in (0, 1)))


@primitive(lambda a, b: a)
def _added(builder: Any, a: Any, b: Any) -> Any:
    return builder.bitcast(builder.add(builder.bitcast(a, _SHORTS), builder.bitcast(b, _SHORTS)), a.type)


@primitive(lambda pairs: pairs)
def _lower_bytes(builder: Any, pairs: Any) -> Any:
    return builder.and_(pairs, pairs.type([0x00FF00FF] * LANES))


@primitive(lambda pairs: pairs)
def _upper_bytes(builder: Any, pairs: Any) -> Any:
    return builder.bitcast(
        builder.lshr(builder.bitcast(pairs, _SHORTS), _SHORTS([8] * 2 * LANES)), pairs.type
    )


@primitive(lambda sums: Lanes(types.float64))
def _real(builder: Any, sums: Any) -> Any:
    return builder.sitofp(sums, ir.VectorType(ir.DoubleType(), LANES))
