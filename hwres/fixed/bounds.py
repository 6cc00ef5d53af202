"""What is proved about a program's codes, for every input and every value of its parameters."""

from dataclasses import dataclass, replace

import numpy as np

from hwres.fixed.intervals import Interval, sum_intervals
from hwres.fixed.loops import inside, loop_gain
from hwres.fixed.program import Program
from hwres.fixed.rounding import limits, shift_round
from hwres.graph.netlist import LEAVES, ONE, Flags, Integers, Node, Op, Reals, Stage, Terms


@dataclass(frozen=True, eq=False)
class Bounds:
    """Per wire: the range of its code and of its exact sum, and whether its clamp can ever act.

    For a TABLE the clamp is that of its index. `contraction` is that of the wire's loop: 0 outside
    loops, and NaN if the loop is not proved to forget its start.
    """

    codes: Interval
    sums: Interval
    saturates: Flags
    contraction: Reals


def bounds(program: Program) -> Bounds:
    """Bound every wire. Raises InputError if a sum could outgrow 64 bits."""
    codes = Interval(*limits(program.width))
    codes.low[ONE] = 1
    sums = Interval(np.zeros(program.size, np.int64), np.zeros(program.size, np.int64))
    saturates = np.zeros(program.size, bool)
    contraction = np.zeros(program.size)
    for stage in program.stages:
        wires, contained = stage.wires, np.zeros(program.size if stage.is_loop else 0, bool)
        if stage.is_loop:
            largest, contraction[wires] = _loop_codes(program, stage, codes)
            contained[wires] = largest <= codes.high[wires]
            narrowed = wires[contained[wires]]
            codes.high[narrowed] = largest[contained[wires]]
            codes.low[narrowed] = -codes.high[narrowed]
        for node in stage.nodes:
            if node.op not in LEAVES:
                total = sum_intervals(node, program.terms_of(node.wires), codes)
                sums.low[node.span], sums.high[node.span] = total
                saturates[node.span] = _narrow(program, node, total, codes)
        if stage.is_loop:
            saturates &= ~contained
    return Bounds(codes, sums, saturates, contraction)


def real_terms(program: Program, wires: Integers) -> Terms:
    """The terms of SUM or SELECT wires, with the real coefficients that the integers stand for."""
    terms, fraction = program.terms_of(wires), program.fraction
    places = fraction[terms.wire] + program.shift[terms.wire] - fraction[terms.left] - fraction[terms.right]
    return replace(terms, coefficient=np.ldexp(terms.coefficient.astype(float), -places))


def rounding_error(program: Program, wires: Integers) -> Reals:
    return np.where(program.shift[wires] > 0, program.lsb[wires] / 2, 0.0)


def _loop_codes(program: Program, stage: Stage, codes: Interval) -> tuple[Reals, float]:
    """The largest code that each wire of a loop could ask for (infinite if unknown), and its contraction."""
    wires = stage.wires
    terms, magnitude = real_terms(program, wires), codes.magnitude * program.lsb
    gain = loop_gain(stage, terms, magnitude)
    if gain is not None:
        drive = terms[~(inside(stage, terms.left) | inside(stage, terms.right))]
        sizes = np.abs(drive.coefficient) * magnitude[drive.left] * magnitude[drive.right]
        added = np.bincount(np.searchsorted(wires, drive.wire), sizes, len(wires))
        largest = np.floor(gain.bound(added + rounding_error(program, wires)) / program.lsb[wires])
        if gain.survives_saturation or (largest <= codes.high[wires]).all():
            return largest, gain.contraction
    return np.full(len(wires), np.inf), np.nan


def _narrow(program: Program, node: Node, total: Interval, codes: Interval) -> Flags:
    """Tighten a node's codes to what its sums can give, and say where the clamp can act."""
    shifts = [program.shift[node.span]]
    if node.op is Op.SHIFT:
        shifts = [shifts[0] + amount for amount in codes.of(program.terms_of(node.wires).left[1::2])]
    low = np.min([shift_round(total.low, shift) for shift in shifts], axis=0)
    high = np.max([shift_round(total.high, shift) for shift in shifts], axis=0)
    if node.op is Op.TABLE:
        entries = program.tables[node.name]
        codes.low[node.span], codes.high[node.span] = entries.min(), entries.max()
        return np.asarray((low < 0) | (high >= len(entries)))
    known = Interval(codes.low[node.span].copy(), codes.high[node.span].copy())
    codes.low[node.span], codes.high[node.span] = np.clip([low, high], *known)
    least, greatest = limits(program.width[node.span])
    return np.asarray((low < least) | (high > greatest))
