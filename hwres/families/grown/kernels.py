"""Compiled loops that run a net, and its derivatives, over a whole sheet of samples.

A feed-forward net is run one wire at a time, so that the inner loops are long and a derivative touches
only the wires downstream of its weight. A net with an echo has to be stepped through time.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Signals = NDArray[np.float32]
Reals = NDArray[np.float64]
Indices = NDArray[np.int64]


class Code(NamedTuple):
    """Wire w sums the terms from starts[w] to starts[w + 1]; a term has no right wire if that is -1."""

    starts: Indices
    terms: Indices  # left, left lag, right, right lag
    coefficients: Reals
    poles: Reals  # a1, a2 of each wire
    spans: Indices
    bounds: Reals  # low, high of each wire
    given: int  # the wires before this one are not computed


class Probes(NamedTuple):
    """Column c nudges wires by delayed signals, in the rows from starts[c] to starts[c + 1]."""

    starts: Indices
    rows: Indices  # wire, source, lag, sign


@njit(cache=True, fastmath=True)
def _add(total: Signals, scale: float, signal: Signals, lag: int) -> None:
    into, source = total[max(lag, 0) :], signal[max(-lag, 0) :]
    factor = np.float32(scale)
    for t in range(min(len(into), len(source))):
        into[t] += factor * source[t]


@njit(cache=True, fastmath=True)
def _add_product(total: Signals, scale: float, left: Signals, lag: int, right: Signals, other: int) -> None:
    first = max(lag, other, 0)
    into, a, b = total[first:], left[first - lag :], right[first - other :]
    factor = np.float32(scale)
    for t in range(min(len(into), len(a), len(b))):
        into[t] += factor * a[t] * b[t]


@njit(cache=True, fastmath=True)
def _filter(signal: Signals, a1: float, a2: float, span: int, alive: Signals) -> None:
    """Apply the poles, and clear the gaps between recordings so that each starts from rest."""
    if a1 == 0 and a2 == 0:
        for t in range(len(signal)):
            signal[t] *= alive[t]
        return
    for phase in range(span):
        last = before = 0.0
        for t in range(phase, len(signal), span):
            if alive[t]:
                last, before = (signal[t] + a2 * before) + a1 * last, last
            else:
                last = before = 0.0
            signal[t] = last


@njit(cache=True, fastmath=True)
def _gate(change: Signals, value: Signals, low: float, high: float) -> None:
    if low > -1e30:
        for t in range(len(change)):
            change[t] = change[t] if (value[t] > low) & (value[t] < high) else np.float32(0)


@njit(cache=True, fastmath=True)
def _round(signal: Signals, bits: int) -> None:
    """Round as a word of `bits` would, if it left the usual room above the signal's RMS value."""
    energy = np.float32(0)
    for t in range(len(signal)):
        energy += signal[t] * signal[t]
    if 1e-20 < energy < 1e30:
        step = np.float32(2.0 ** (np.ceil(0.5 * np.log2(energy / len(signal))) + 4 - bits))
        for t in range(len(signal)):
            signal[t] = np.rint(signal[t] / step) * step


@njit(cache=True)
def run(code: Code, values: Signals, first: int, bits: int) -> None:
    """Fill in the wires from `first` on. Wire 0, the constant, is 0 in the gaps."""
    for wire in range(first, len(values)):
        total = values[wire]
        total[:] = 0
        for k in range(code.starts[wire], code.starts[wire + 1]):
            left, lag, right, other = code.terms[k]
            if right < 0:
                _add(total, code.coefficients[k], values[left], lag)
            else:
                _add_product(total, code.coefficients[k], values[left], lag, values[right], other)
        _filter(total, code.poles[wire, 0], code.poles[wire, 1], code.spans[wire], values[0])
        _round(total, bits)
        low, high = np.float32(code.bounds[wire, 0]), np.float32(code.bounds[wire, 1])
        if low > -1e30:
            for t in range(len(total)):
                total[t] = min(max(total[t], low), high)


@njit(cache=True)
def push(code: Code, values: Signals, probes: Probes, outputs: Indices, rows: Indices, into: Signals) -> None:
    """The change of the outputs, at `rows`, for each column of probes."""
    wires = outputs.max() + 1
    change = np.empty((wires, values.shape[1]), np.float32)
    moved = np.zeros(wires, np.bool_)
    for column in range(len(into)):
        moved[:] = False
        for p in range(probes.starts[column], probes.starts[column + 1]):
            wire, source, lag, sign = probes.rows[p]
            _add(_touch(change, moved, wire), sign, values[source], lag)
        for wire in range(code.given, wires):
            for k in range(code.starts[wire], code.starts[wire + 1]):
                left, right = code.terms[k, 0], code.terms[k, 2]
                lag, other, scale = code.terms[k, 1], code.terms[k, 3], code.coefficients[k]
                if moved[left] and right < 0:
                    _add(_touch(change, moved, wire), scale, change[left], lag)
                elif moved[left]:
                    _add_product(_touch(change, moved, wire), scale, change[left], lag, values[right], other)
                if right >= 0 and moved[right]:
                    _add_product(_touch(change, moved, wire), scale, values[left], lag, change[right], other)
            if moved[wire]:
                _filter(change[wire], code.poles[wire, 0], code.poles[wire, 1], code.spans[wire], values[0])
                _gate(change[wire], values[wire], code.bounds[wire, 0], code.bounds[wire, 1])
        for k, wire in enumerate(outputs):
            source, target = _touch(change, moved, wire), into[column, k]
            for r in range(len(rows)):
                target[r] = source[np.uint64(rows[r])]


@njit(cache=True)
def _touch(change: Signals, moved: NDArray[np.bool_], wire: int) -> Signals:
    signal: Signals = change[wire]
    if not moved[wire]:
        moved[wire] = True
        signal[:] = 0
    return signal


@njit(cache=True)
def pull(code: Code, values: Signals, wanted: Signals) -> None:
    """Carry `wanted`, set at the outputs, back to the sum of every wire: the transpose of `push`."""
    for wire in range(len(wanted) - 1, code.given - 1, -1):
        own = wanted[wire]
        _gate(own, values[wire], code.bounds[wire, 0], code.bounds[wire, 1])
        _filter(own[::-1], code.poles[wire, 0], code.poles[wire, 1], code.spans[wire], values[0, ::-1])
        for k in range(code.starts[wire], code.starts[wire + 1]):
            left, lag, right, other = code.terms[k]
            if right < 0:
                _add(wanted[left], code.coefficients[k], own, -lag)
            else:
                _add_product(wanted[left], code.coefficients[k], own, -lag, values[right], other - lag)
                _add_product(wanted[right], code.coefficients[k], own, -other, values[left], lag - other)


@njit(cache=True)
def step(code: Code, values: Signals, echo: int, hub: int) -> None:
    """Fill in the echo, and the wires up to the hub that it repeats, one sample at a time."""
    terms, starts, coefficients = code.terms, code.starts, code.coefficients
    for t in range(values.shape[1]):
        values[echo, t] = min(max(values[hub, t - 1], -1.0), 1.0) * values[0, t] if t else 0.0
        for wire in range(code.given, hub + 1):
            total = 0.0
            for k in range(starts[wire], starts[wire + 1]):
                if t >= terms[k, 1] and t >= terms[k, 3]:
                    factor = values[terms[k, 2], t - terms[k, 3]] if terms[k, 2] >= 0 else 1.0
                    total += coefficients[k] * values[terms[k, 0], t - terms[k, 1]] * factor
            for age in range(min(t, 2)):
                total += code.poles[wire, age] * values[wire, t - 1 - age]
            values[wire, t] = min(max(total, code.bounds[wire, 0]), code.bounds[wire, 1]) * values[0, t]


@njit(cache=True, fastmath=True)
def push_loop(
    code: Code,
    values: Signals,
    probes: Probes,
    echo: int,
    hub: int,
    output: int,
    rows: Indices,
    into: Signals,
) -> None:
    """`push` for a net with an echo and one output. All columns move together; `into` is rows by columns."""
    terms, starts, columns = code.terms, code.starts, into.shape[1]
    mask = 3
    while mask < max(terms[: starts[output + 1], 1].max(), terms[: starts[output + 1], 3].max()):
        mask = 2 * mask + 1
    change = np.zeros((mask + 1, output + 1, columns), np.float32)
    row = 0
    for t in range(values.shape[1]):
        now = t & mask
        change[now] = 0
        if not values[0, t]:
            continue
        for column in range(columns):
            for p in range(probes.starts[column], probes.starts[column + 1]):
                then = t - probes.rows[p, 2]
                if 0 <= then < values.shape[1]:
                    change[now, probes.rows[p, 0], column] += (
                        probes.rows[p, 3] * values[probes.rows[p, 1], then]
                    )
        if abs(values[echo, t]) < 1:
            _carry(change, now, echo, 1.0, (t - 1) & mask, hub)
        for wire in range(code.given, output + 1):
            if not code.bounds[wire, 0] < values[wire, t] < code.bounds[wire, 1]:
                change[now, wire] = 0
                continue
            for k in range(starts[wire], starts[wire + 1]):
                left, lag, right, other, scale = (
                    terms[k, 0],
                    terms[k, 1],
                    terms[k, 2],
                    terms[k, 3],
                    code.coefficients[k],
                )
                if right < 0 and left >= echo:
                    _carry(change, now, wire, scale, (t - lag) & mask, left)
                elif right >= 0 and t >= lag and t >= other:
                    _carry(change, now, wire, scale * values[right, t - other], (t - lag) & mask, left)
                    _carry(change, now, wire, scale * values[left, t - lag], (t - other) & mask, right)
            for age in range(2):
                if code.poles[wire, age]:
                    _carry(change, now, wire, code.poles[wire, age], (t - 1 - age) & mask, wire)
        if row < len(rows) and rows[row] == t:
            for column in range(columns):
                into[row, column] = change[now, output, column]
            row += 1


@njit(cache=True, fastmath=True, inline="always")
def _carry(change: Signals, now: int, wire: int, scale: float, then: int, source: int) -> None:
    factor, into, signal = np.float32(scale), change[now, wire], change[then, source]
    for column in range(len(into)):
        into[column] += factor * signal[column]
