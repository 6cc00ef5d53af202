"""Compiled loops that give a graph's values and adjoints over a batch of samples.

Every row of `values` is one wire: the sum of its terms, clamped, and then perhaps looked up in a table.
`windows` holds the first sample of each run from the zero state, and the end of the last.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwres.engine.lanes import compiled
from hwres.graph.netlist import Flags, Integers, Reals

Signals = NDArray[np.float32]

UNBOUNDED = 1e15  # keeps a diverging loop finite
NO_TABLE = -(2**40)


class Code(NamedTuple):
    """Row r sums the terms from starts[r] to starts[r + 1]. Row 0 is the constant one."""

    starts: Integers
    terms: Integers  # left, left lag, right, right lag
    coefficients: Reals
    bounds: Reals  # low, high of each row
    tables: Integers  # where in `entries` each row finds the value for a sum of zero, or NO_TABLE
    entries: Reals
    ends: Integers  # rows r to ends[r] have to be stepped together, since they feed back


class Room(NamedTuple):
    """For the terms that feed back in one loop: which they are, and where each row's end."""

    inner: Integers
    counts: Integers
    left: Integers  # where each finds its operands, less the time
    right: Integers
    coefficients: Reals


@compiled(cache=True, fastmath=True)
def _add(total: Signals, scale: float, left: Signals, lag: int, right: Signals, other: int) -> None:
    first = max(lag, other)
    into, a, b, factor = total[first:], left[first - lag :], right[first - other :], np.float32(scale)
    for t in range(len(into)):
        into[t] += factor * a[t] * b[t]


@compiled(cache=True, fastmath=True)
def _round(signal: Signals, bits: int) -> None:
    """Round as a word of `bits` would, if it left the usual room above the signal's RMS value."""
    energy = np.float32(0)
    for t in range(len(signal)):
        energy += signal[t] * signal[t]
    if 1e-20 < energy < 1e30:
        step = np.float32(2.0 ** (np.ceil(0.5 * np.log2(energy / len(signal))) + 4 - bits))
        for t in range(len(signal)):
            signal[t] = np.rint(signal[t] / step) * step


@compiled(cache=True, fastmath=True)
def _filter(signal: Signals, a1: float, a2: float) -> None:
    last = before = 0.0
    for t in range(len(signal)):
        last, before = (signal[t] + a2 * before) + a1 * last, last
        signal[t] = last


@compiled(cache=True, inline="always")
def _shaped(total: float, low: float, high: float, table: int, entries: Reals) -> float:
    total = total if total > low else low  # NaN goes to `low`, which is a safe index
    total = total if total < high else high
    return total if table == NO_TABLE else entries[table + int(np.floor(total))]


@compiled(cache=True, fastmath={"contract", "reassoc"})
def _step(
    code: Code, values: Signals, flat: Signals, first: int, last: int, start: int, stop: int, room: Room
) -> None:
    """Add the terms that read within a loop, a sample at a time."""
    inner, counts, left, right, coefficients = room
    length, filled = values.shape[1], start
    for k in range(counts[last]):
        filled = max(filled, start + code.terms[inner[k], 1], start + code.terms[inner[k], 3])
    for t in range(start, stop):
        for k in range(counts[last] if t <= filled else 0):  # a term counts once its past lies in the window
            term = code.terms[inner[k]]
            coefficients[k] = code.coefficients[inner[k]] * (t - max(term[1], term[3]) >= start)
            left[k] = term[0] * length - min(term[1], t - start)
            right[k] = term[2] * length - min(term[3], t - start)
        k = 0
        for row in range(np.uint64(first), np.uint64(last + 1)):
            total = np.float64(values[row, t])
            while k < counts[row]:
                at = np.uint64(k)
                total += coefficients[at] * (flat[np.uint64(right[at] + t)] * flat[np.uint64(left[at] + t)])
                k += 1
            values[row, t] = _shaped(
                total, code.bounds[row, 0], code.bounds[row, 1], code.tables[row], code.entries
            )


def run(code: Code, values: Signals, windows: Integers, first: int, bits: int) -> None:
    """Fill in the rows from `first` on: a whole signal at a time, but for the terms that feed back."""
    inner, counts, left, right = np.empty((4, max(len(code.terms), len(values))), np.int64)
    _run(
        code,
        values,
        values.ravel(),
        windows,
        first,
        bits,
        Room(inner, counts, left, right, np.empty(len(inner))),
    )


@compiled(cache=True, nogil=True)
def _run(
    code: Code, values: Signals, flat: Signals, windows: Integers, first: int, bits: int, room: Room
) -> None:
    while first < len(values):
        last, count, a1, a2, plain = code.ends[first], 0, 0.0, 0.0, True
        for row in range(first, last + 1):
            signal = values[row]
            for t in range(len(signal)):
                signal[t] = 0
            for k in range(code.starts[row], code.starts[row + 1]):
                left, lag, right, other = (
                    code.terms[k, 0],
                    code.terms[k, 1],
                    code.terms[k, 2],
                    code.terms[k, 3],
                )
                if max(left, right) >= first:
                    room.inner[count], count = k, count + 1
                    plain = plain and right == 0 and other == 0 and lag <= 2
                    a1, a2 = a1 + code.coefficients[k] * (lag == 1), a2 + code.coefficients[k] * (lag == 2)
                    continue
                for w in range(len(windows) - 1):
                    start, stop = windows[w], windows[w + 1]
                    _add(
                        signal[start:stop],
                        code.coefficients[k],
                        values[left][start:],
                        lag,
                        values[right][start:],
                        other,
                    )
            room.counts[row] = count
        low, high, table = code.bounds[first, 0], code.bounds[first, 1], code.tables[first]
        signal, bent = values[first], low > -UNBOUNDED or high < UNBOUNDED
        for w in range(len(windows) - 1 if count else 0):
            if last == first and plain and not bent:
                _filter(signal[windows[w] : windows[w + 1]], a1, a2)
            else:
                _step(code, values, flat, first, last, windows[w], windows[w + 1], room)
        if not count and table != NO_TABLE:
            for t in range(len(signal)):
                signal[t] = _shaped(signal[t], low, high, table, code.entries)
        elif not count and bent:
            for t in range(len(signal)):
                signal[t] = min(max(signal[t], np.float32(low)), np.float32(high))
        for row in range(first, last + 1 if bits else first):
            _round(values[row], bits)
        first = last + 1


@compiled(cache=True)
def spread(marked: Flags, targets: Integers, sources: Integers) -> None:
    """Mark the target of each pair whose source is marked, until no more are."""
    changed = True
    while changed:
        changed = False
        for k in range(len(targets)):
            if marked[sources[k]] and not marked[targets[k]]:
                marked[targets[k]] = changed = True


@compiled(cache=True, nogil=True, fastmath=True)
def adjoints(
    code: Code, values: Signals, windows: Integers, live: Flags, rows: Integers, wanted: Signals
) -> None:
    """Carry `wanted`, set at the outputs, back to the sum of each row: the transpose of `sensitivities`.

    `rows` are the `live` ones, the last first.
    """
    for w in range(len(windows) - 1):
        for t in range(windows[w + 1] - 1, windows[w] - 1, -1):
            for row in rows:
                if not code.bounds[row, 0] < values[row, t] < code.bounds[row, 1]:
                    wanted[row, t] = 0
                    continue
                for k in range(code.starts[row], code.starts[row + 1]):
                    left, right = np.uint64(code.terms[k, 0]), np.uint64(code.terms[k, 2])
                    then, other = t - code.terms[k, 1], t - code.terms[k, 3]
                    if min(then, other) >= windows[w]:
                        own, i, j = code.coefficients[k] * wanted[row, t], np.uint64(then), np.uint64(other)
                        if live[left]:
                            wanted[left, i] += own * values[right, j]
                        if live[right]:
                            wanted[right, j] += own * values[left, i]
