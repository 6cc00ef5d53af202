"""Rounding and two's-complement widths, defined once: to nearest, ties toward plus infinity."""

import numpy as np
from numpy.typing import ArrayLike

from hwres.graph.netlist import Integers, Reals


def round_half_up(values: ArrayLike) -> Reals:
    # floor(x + 0.5) is wrong just below a tie, where the addition itself rounds.
    whole = np.floor(values)
    return np.asarray(whole + (values - whole >= 0.5))


def shift_round(codes: Integers, shift: ArrayLike) -> Integers:
    """codes / 2^shift, rounded."""
    half = np.left_shift(1, shift, dtype=np.int64) >> 1
    return np.asarray((codes + half) >> shift)


def limits(width: ArrayLike) -> tuple[Integers, Integers]:
    """The least and the greatest code of a width."""
    half_range = np.left_shift(1, np.asarray(width, np.int64) - 1)
    return -half_range, half_range - 1


def to_codes(values: ArrayLike, width: ArrayLike, fraction: ArrayLike) -> Integers:
    """Finite reals, rounded and saturated to a format."""
    low, high = limits(width)
    with np.errstate(over="ignore"):
        scaled = np.ldexp(np.asarray(values, float), fraction)
    return np.minimum(round_half_up(np.clip(scaled, low, -low)).astype(np.int64), high)


def bit_length(codes: Integers) -> Integers:
    """`int.bit_length` of non-negative codes."""
    return np.searchsorted(1 << np.arange(63), codes, side="right")


def width_for(low: Integers, high: Integers) -> Integers:
    """The least width that holds every code from low to high."""
    return bit_length(np.maximum(np.maximum(high, -1 - low), 0)) + 1
