"""Element-wise functions from tables: a plain table for narrow words, polynomial pieces for wide ones.

The result is within 1.25 steps of a `bits`-bit word of the true value. A plain table is monotone
wherever the function is. All steps and offsets are powers of two, so they survive any word length.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from hwres.errors import InputError
from hwres.graph.builder import Builder
from hwres.graph.netlist import MAX_TABLE, Reals, full_scale
from hwres.graph.signals import Expression, Signal

Function = Callable[[Reals], Reals]

MAX_PIECES = 256  # one more degree costs less logic than tables four times as long
MAX_DEGREE = 8
GUARD_BITS = 3


def tanh(g: Builder, name: str, x: Expression, bits: int) -> Signal:
    """tanh(x), for any x."""
    return apply(g, name, x, np.tanh, reach=math.atanh(1 - 2.0 ** -(bits + 1)), bits=bits)


def apply(g: Builder, name: str, x: Expression, function: Function, *, reach: float, bits: int) -> Signal:
    """A smooth `function` of x, accurate enough for words of `bits` bits.

    `reach` is rounded up to a power of two; beyond +-reach the function is held at its last value.
    """
    reach = 2.0 ** _exponent(reach)
    grid = np.linspace(-reach, reach, 16 * MAX_TABLE + 1)
    values = function(grid)
    if not np.isfinite(values).all():
        raise InputError(f"the function {name} is not finite everywhere between -{reach:g} and {reach:g}")
    peak = 2.0 ** _exponent(np.abs(values).max())
    step, slope = peak * 2.0 ** (1 - bits), np.abs(np.gradient(values, grid)).max()
    entries = max(2 ** _exponent(2 * reach * slope / step), 2)
    if entries <= MAX_TABLE:
        spacing = 2 * reach / entries
        knots = np.arange(-entries // 2, entries // 2) * spacing
        return g.table(name, x * (1 / spacing) + entries / 2, function(knots))

    coefficients = _pieces(function, reach, tolerance=0.4 * step)
    argument_bits = _bits(reach * slope, step / 2**GUARD_BITS)
    argument = g.sum(f"{name}_argument", x, peak=reach, bits=argument_bits, clip=True)
    value = _horner(g, name, argument, coefficients, reach, argument_bits, step / 2**GUARD_BITS)
    return g.sum(name, value, peak=peak, clip=True)


def _horner(
    g: Builder, name: str, x: Signal, coefficients: Reals, reach: float, x_bits: int, step: float
) -> Expression:
    """The polynomial of the piece in which x lies, at x's place in it, from -1 to 1."""
    count = coefficients.shape[1]
    width, index_bits = 2 * reach / count, _exponent(count)
    index = x * (1 / width) + count / 2 - 0.5
    centre = g.table(f"{name}_centre", index, _centres(reach, count), bits=index_bits + 1)
    place = (x - centre) * (2 / width)
    offset = g.sum(f"{name}_offset", place, peak=1, bits=max(x_bits - index_bits, 2), clip=True)

    def looked_up(power: int) -> Signal:
        row = coefficients[power]
        return g.table(f"{name}_c{power}", index, row, bits=_bits(np.abs(row).max(), step))

    partial = looked_up(len(coefficients) - 1)
    for power in range(len(coefficients) - 2, 0, -1):
        peak = np.abs(coefficients[power:]).sum(axis=0).max()
        value = looked_up(power) + partial * offset
        partial = g.sum(f"{name}_from{power}", value, peak=peak, bits=_bits(peak, step), clip=True)
    return looked_up(0) + partial * offset


def _pieces(function: Function, reach: float, tolerance: float) -> Reals:
    """Coefficients, power by piece, of the lowest degree and then the fewest pieces that are close enough."""
    probes = np.linspace(-1, 1, 33)
    for degree in range(1, MAX_DEGREE + 1):
        nodes = chebyshev.chebpts1(degree + 1)
        for count in (2 << power for power in range(_exponent(MAX_PIECES))):
            centres, half = _centres(reach, count), reach / count
            coefficients = polynomial.polyfit(nodes, function(centres + half * nodes[:, None]), degree)
            errors = polynomial.polyval(probes, coefficients) - function(centres[:, None] + half * probes)
            if np.abs(errors).max() <= tolerance:
                return np.asarray(coefficients)
    raise InputError(f"the function is too rough for {MAX_PIECES} pieces of degree {MAX_DEGREE}")


def _centres(reach: float, count: int) -> Reals:
    return np.linspace(-reach, reach, 2 * count + 1)[1::2]


def _exponent(value: float) -> int:
    return int(full_scale(np.array(value, float)))


def _bits(peak: float, step: float) -> int:
    """The word length that holds +-peak in steps no coarser than `step`."""
    return max(_exponent(peak / step) + 1, 2) if peak else 2
