"""The derivatives of a graph's outputs at every sample, carried forward for many weights side by side."""

from typing import NamedTuple

import numpy as np

from hwres.engine.lanes import LANES, compiled, load, splat, store
from hwres.engine.threads import in_threads
from hwres.graph.netlist import Flags, Integers, Reals
from hwres.learn.kernels import Code, Signals, spread

COLUMNS = 2 * LANES  # sensitivities that are carried together
THREADED_WORK = 600_000  # terms times samples: less is done before a thread has started
_BLOCK = 32  # samples whose perturbations are laid out at a time


class Perturbations(NamedTuple):
    """Each adds factor * left[t - lag] * right[t - lag] to a row, in one column. They are in column order."""

    where: Integers  # column, row, left, left lag, right, right lag
    factors: Reals


class Plan(NamedTuple):
    """The rows that some columns move. Each keeps its recent changes in a ring, indexed through a mask."""

    rows: Integers  # where its values lie, its ring and mask, its place in `added`, and the end of its reads
    bounds: Signals
    reads: Integers  # the ring, mask and lag of the operand that moves; where the other lies, and its lag
    scales: Signals
    nudges: Integers  # the place in `added`, left, left lag, right, right lag
    factors: Signals
    outputs: Integers  # ring and mask


def sensitivities(
    code: Code,
    values: Signals,
    windows: Integers,
    live: Flags,
    nudges: Perturbations,
    outputs: Integers,
    samples: Integers,
) -> Signals:
    """The change of each output at `samples`, for each column. Only `live` rows reach the outputs."""
    count, length = int(nudges.where[:, 0].max(initial=-1)) + 1, values.shape[1]
    into = np.empty((len(samples), len(outputs), count + -count % COLUMNS), np.float32)
    owners = np.repeat(np.arange(len(live)), 2 * np.diff(code.starts))
    operands = code.terms[:, [0, 1, 2, 3, 2, 3, 0, 1]].reshape(-1, 4)
    edges = np.column_stack([owners, operands, np.arange(len(owners)) // 2])[live[owners]]

    def fill(column: int) -> None:
        group = slice(*np.searchsorted(nudges.where[:, 0], [column, column + COLUMNS]))
        plan = _planned(code, edges, live, nudges.where[group], nudges.factors[group], outputs, length)
        rings = _aligned(1 + (plan.rows[:, 2] + 1).sum())
        added = _aligned(_BLOCK * (1 + plan.nudges[:, 0].max(initial=0) // COLUMNS)).reshape(_BLOCK, -1)
        _carry(plan, values, values.ravel(), windows, rings, added, samples, into, column)

    worth_it = count > COLUMNS and len(code.terms) * length > THREADED_WORK
    list(in_threads(fill, range(0, count, COLUMNS), worth_it))
    return into.reshape(len(samples) * len(outputs), -1)[:, :count]


def _aligned(slots: int) -> Signals:
    """Zeros for so many sets of columns. A vector across two cache lines would cost twice as much."""
    room = np.zeros(COLUMNS * slots + LANES, np.float32)
    return room[-room.ctypes.data // room.itemsize % LANES :][: COLUMNS * slots]


def _planned(
    code: Code, edges: Integers, live: Flags, where: Integers, factors: Reals, outputs: Integers, length: int
) -> Plan:
    """An edge is (row, the operand that moves, its lag, the other operand, its lag, term)."""
    moved, reach = np.zeros(len(live), np.bool_), np.zeros(len(live), np.int64)
    moved[where[:, 1]] = True
    slots = COLUMNS * np.cumsum(moved) * moved
    moved &= live
    spread(moved, edges[:, 0].copy(), edges[:, 1].copy())
    row, source, lag, other, other_lag, term = edges[moved[edges[:, 1]]].T
    np.maximum.at(reach, source, lag)
    masks = (1 << np.frexp(reach)[1].astype(np.int64)) - 1
    sizes, rows = COLUMNS * (masks + 1) * moved, np.flatnonzero(moved)
    rings = (COLUMNS + np.cumsum(sizes) - sizes) * moved  # the other rows share one slot of zeros
    ends = np.searchsorted(row, rows, "right")
    return Plan(
        np.column_stack([rows * length, rings[rows], masks[rows], slots[rows], ends]),
        code.bounds[rows].astype(np.float32),
        np.column_stack([rings[source], masks[source], lag, other * length, other_lag]),
        code.coefficients[term].astype(np.float32),
        np.column_stack([slots[where[:, 1]] + where[:, 0] % COLUMNS, *where[:, 2:].T]),
        factors.astype(np.float32),
        np.column_stack([rings[outputs], masks[outputs]]),
    )


@compiled(cache=True, fastmath=True)
def _lay_out(plan: Plan, values: Signals, added: Signals, t: int, stop: int, start: int, end: int) -> None:
    where, factors = plan.nudges, plan.factors
    for p in range(len(where)):
        at, left, lag, right, other = where[p, 0], where[p, 1], where[p, 2], where[p, 3], where[p, 4]
        first, last = max(t, start + max(lag, other)), min(stop, end + min(lag, 0))
        into, a, b = added[first - t :, at], values[left, first - lag :], values[right, first - other :]
        for n in range(last - first):
            into[n] += factors[p] * a[n] * b[n]


@compiled(cache=True, fastmath=True, nogil=True)
def _carry(
    plan: Plan, values: Signals, flat: Signals, windows: Integers, rings: Signals, added: Signals,
    samples: Integers, into: Signals, column: int,
) -> None:  # fmt: skip
    """Carry the columns through the moved rows, a sample at a time. A row that is clamped does not change."""
    rows, bounds, reads, scales, _, _, outputs = plan
    zero, done = splat(np.float32(0)), 0
    for w in range(len(windows) - 1):
        start, end = windows[w], windows[w + 1]
        for at in range(0, len(rings), LANES):
            store(rings, at, zero)
        for t in range(start, end):
            if not (t - start) % _BLOCK:
                _lay_out(plan, values, added, t, min(t + _BLOCK, end), start, end)
            edge, nudges = 0, added[(t - start) % _BLOCK]
            for row in range(len(rows)):
                low, high = load(nudges, rows[row, 3]), load(nudges, rows[row, 3] + LANES)
                if rows[row, 3]:
                    store(nudges, rows[row, 3], zero)
                    store(nudges, rows[row, 3] + LANES, zero)
                if bounds[row, 0] < flat[np.uint64(rows[row, 0] + t)] < bounds[row, 1]:
                    for e in range(edge, rows[row, 4]):
                        k = np.uint64(e)
                        then = t - reads[k, 4]
                        if then >= start:
                            gain = splat(scales[k] * flat[np.uint64(reads[k, 3] + then)])
                            at = reads[k, 0] + COLUMNS * ((t - reads[k, 2]) & reads[k, 1])
                            low += gain * load(rings, at)
                            high += gain * load(rings, at + LANES)
                else:
                    low = high = zero
                edge, at = rows[row, 4], rows[row, 1] + COLUMNS * (t & rows[row, 2])
                store(rings, at, low)
                store(rings, at + LANES, high)
            if done < len(samples) and samples[done] == t:
                for output in range(len(outputs)):
                    at, target = outputs[output, 0] + COLUMNS * (t & outputs[output, 1]), into[done, output]
                    store(target, column, load(rings, at))
                    store(target, column + LANES, load(rings, at + LANES))
                done += 1
