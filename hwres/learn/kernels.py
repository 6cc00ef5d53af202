"""Compiled loops that give a graph's values and adjoints over a batch of samples.

Every row of `values` is one wire: the sum of its terms, clamped, and then perhaps looked up in a table.
`windows` holds the first sample of each run from the zero state, and the end of the last.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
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


@njit(cache=True, fastmath={"contract", "reassoc"})
def _step(
    code: Code, values: Signals, first: int, inner: Integers, counts: Integers, start: int, stop: int
) -> None:
    """Add the `inner` terms, which read within a loop, a sample at a time. `counts` ends each row's."""
    length, flat, terms = values.shape[1], values.ravel(), code.terms[inner]
    left, right = terms[:, 0] * length - terms[:, 1], terms[:, 2] * length - terms[:, 3]
    lags, given = np.maximum(terms[:, 1], terms[:, 3]), code.coefficients[inner]
    coefficients, filled = given.copy(), start + lags.max()
    for t in range(start, stop):
        for k in range(len(given) if t <= filled else 0):  # a term counts once its past lies in the window
            coefficients[k] = given[k] * (t - lags[k] >= start)
            left[k] = terms[k, 0] * length - min(terms[k, 1], t - start)
            right[k] = terms[k, 2] * length - min(terms[k, 3], t - start)
        k = 0
        for n in range(len(counts)):
            row = np.uint64(first + n)
            total = np.float64(values[row, t])
            while k < counts[n]:
                at = np.uint64(k)
                total += coefficients[at] * (flat[np.uint64(right[at] + t)] * flat[np.uint64(left[at] + t)])
                k += 1
            values[row, t] = _shaped(
                total, code.bounds[row, 0], code.bounds[row, 1], code.tables[row], code.entries
            )


@njit(cache=True, nogil=True)
def run(code: Code, values: Signals, windows: Integers, first: int, bits: int) -> None:
    """Fill in the rows from `first` on: a whole signal at a time, but for the terms that feed back."""
    inner, counts = np.empty(len(code.terms), np.int64), np.empty(len(values), np.int64)
    while first < len(values):
        last, count, poles = code.ends[first], 0, np.zeros(3)
        for row in range(first, last + 1):
            values[row] = 0
            for k in range(code.starts[row], code.starts[row + 1]):
                left, lag, right, other = code.terms[k]
                if max(left, right) >= first:
                    inner[count], count = k, count + 1
                    simple = right == 0 and other == 0 and lag <= 2
                    poles[lag if simple else 0] += code.coefficients[k] if simple else 1
                    continue
                for w in range(len(windows) - 1):
                    span = slice(windows[w], windows[w + 1])
                    _add(
                        values[row, span],
                        code.coefficients[k],
                        values[left, span],
                        lag,
                        values[right, span],
                        other,
                    )
            counts[row] = count
        low, high, table = code.bounds[first, 0], code.bounds[first, 1], code.tables[first]
        bent = low > -UNBOUNDED or high < UNBOUNDED
        for w in range(len(windows) - 1 if count else 0):
            if last == first and not (bent or poles[0]):
                _filter(values[first, windows[w] : windows[w + 1]], poles[1], poles[2])
            else:
                _step(
                    code, values, first, inner[:count], counts[first : last + 1], windows[w], windows[w + 1]
                )
        signal = values[first]
        if not count and table != NO_TABLE:
            for t in range(len(signal)):
                signal[t] = _shaped(signal[t], low, high, table, code.entries)
        elif not count and bent:
            for t in range(len(signal)):
                signal[t] = min(max(signal[t], np.float32(low)), np.float32(high))
        for row in range(first, last + 1 if bits else first):
            _round(values[row], bits)
        first = last + 1


@njit(cache=True)
def feeding(code: Code, outputs: Integers) -> Flags:
    """The rows whose change reaches the outputs. A table is flat between its steps."""
    live, changed = np.zeros(len(code.tables), np.bool_), True
    live[outputs] = True
    while changed:
        changed = False
        for row in range(len(live) - 1, 0, -1):
            for k in range(code.starts[row], code.starts[row + 1] if live[row] else 0):
                for source in code.terms[k, ::2]:
                    if source and not live[source] and code.tables[source] == NO_TABLE:
                        live[source], changed = True, changed or source > row
    return live


@njit(cache=True, nogil=True, fastmath=True)
def adjoints(code: Code, values: Signals, windows: Integers, live: Flags, wanted: Signals) -> None:
    """Carry `wanted`, set at the outputs, back to the sum of each row: the transpose of `sensitivities`."""
    rows = np.flatnonzero(live)[::-1]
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
