"""Lining up an input and a target that were recorded apart.

Input sample k belongs at position start + step * k of the target. One block of the input is found
in the whole target, and blocks ever further from it then refine that line.
"""

import math
from dataclasses import dataclass

import numpy as np

from hwres.data.causality import causal_errors
from hwres.data.correlation import correlate, match, summit
from hwres.data.recording import Array
from hwres.data.resampling import reach, resample
from hwres.errors import InputError

_BLOCK, _SEARCH, _FINE = 4096, 8, 32
_LAGS = 16
_NEGLIGIBLE = 0.005  # of a sample: less is not worth an interpolation


@dataclass(frozen=True, eq=False)
class Alignment:
    """The rows that both recordings cover, and what was corrected.

    `delay` is how late the target was at the first input sample, in input samples. `clock_ppm` is how
    much faster than stated it was sampled. `frequency` is in cycles per input sample. `lag` is how late the
    target is left.
    """

    inputs: Array
    targets: Array
    first_row: int
    delay: float
    clock_ppm: float
    gain: complex | None
    frequency: float | None
    correlation: float
    lag: float


def align(
    inputs: Array, targets: Array, *, ratio: float = 1.0, lag: int | None = None, clock: bool = True
) -> Alignment:
    """Move the targets onto the inputs' samples, judged by the first channel of each.

    `ratio` is the targets' sample rate over the inputs'. Complex signals also lose their gain and
    frequency offset. `clock=False` trusts the stated rates. The targets are left `lag` samples late: by
    default none, unless the response starts so long before its peak that a causal model would miss much.
    """
    inputs, targets = (np.asarray(a).reshape(len(a), -1) for a in (inputs, targets))
    if not (np.isfinite(inputs).all() and np.isfinite(targets).all() and 1e-3 <= ratio <= 1e3):
        raise InputError("aligning needs finite samples, at rates within a factor of 1,000")
    if min(len(inputs), len(targets) / ratio) < 256:
        raise InputError("aligning needs recordings as long as 256 input samples")
    is_iq = np.iscomplexobj(inputs) and np.iscomplexobj(targets)
    x, y = inputs[:, 0], targets[:, 0]
    if ratio != 1:
        y = resample(y, 0, ratio, int(len(y) / ratio))
    length = min(_BLOCK, min(len(x), len(y)) // 4)
    anchor, shift = _first_match(x, y, length, is_iq)
    if is_iq:
        turn = _frequency(x[anchor : anchor + length], y[anchor + shift : anchor + shift + length])
        y = y * np.exp(-2j * np.pi * turn * np.arange(len(y)))
    delay, drift = _track(x, y, length, anchor, shift, clock)
    if ratio == 1 and not drift and abs(delay - round(delay)) < _NEGLIGIBLE:
        delay = round(delay)
    start, step = ratio * delay, ratio * (1 + drift)
    first, moved = _moved(targets, start, step, len(inputs))
    x = x[first : first + len(moved)]
    gain = frequency = None
    if is_iq:
        frequency = _frequency(x, moved[:, 0])
        moved = moved * np.exp(-2j * np.pi * frequency * np.arange(len(moved)))[:, None]
        gain = complex(np.vdot(x, moved[:, 0]) / np.vdot(x, x))
        moved /= gain
    correlation = float(np.corrcoef(x, moved[:, 0])[0, 1].real)
    fraction = 0.0
    if lag is None:
        # Where the clocks agree, a shift by whole samples adds no ringing ahead of the response.
        choices = [(0.0, first, moved)]
        if step == 1 and start % 1 and not is_iq:
            choices.append((start % 1, *_moved(targets, math.floor(start), 1, len(inputs))))
        choice, lag = _least_lag([(inputs[at : at + len(rows), 0], rows[:, 0]) for _, at, rows in choices])
        fraction, first, moved = choices[choice]
    if not 0 <= lag < len(moved):
        raise InputError(f"a lag of {lag} does not fit the {len(moved)} rows that both recordings cover")
    kept = inputs[first + lag : first + len(moved)], moved[: len(moved) - lag]
    return Alignment(
        *kept, first + lag, float(delay), 1e6 * drift, gain, frequency, correlation, lag + fraction
    )


def _least_lag(pairs: list[tuple[Array, Array]]) -> tuple[int, int]:
    """Which pair of input and target to take, and how late to leave the target, for it to be causal."""
    real = [
        [np.column_stack([v.real, v.imag]) if np.iscomplexobj(v) else v[:, None] for v in p] for p in pairs
    ]
    if min(len(x) for x, _ in real) < 16 * _LAGS:
        return 0, 0
    errors = np.column_stack([causal_errors(x, y, _LAGS) for x, y in real])
    if errors[0, 0] < 2 * errors.min() + 1e-3:
        return 0, 0
    lag, choice = np.argwhere(errors <= 1.1 * errors.min() + 1e-5)[0]
    return int(choice), int(lag)


def _first_match(x: Array, y: Array, length: int, is_iq: bool) -> tuple[int, int]:
    """Where a block of x starts that is found in y, and how many samples later it lies there."""
    if is_iq:  # A frequency offset only turns these products by a constant angle.
        x, y = x[1:] * x[:-1].conj(), y[1:] * y[:-1].conj()
    tried = []
    spread = np.linspace(0, len(x) - length, min(2 * len(x) // length, 9)).astype(int)
    for anchor in sorted(spread.tolist(), key=lambda at: abs(at - (min(len(x), len(y)) - length) / 2)):
        heights = np.abs(match(y, x[anchor : anchor + length]))
        # A periodic signal matches many times: take the least delay that is about as good as the best.
        padded = np.pad(heights, 1)
        peaks = np.flatnonzero(
            (heights >= 0.98 * heights.max()) & (heights >= np.maximum(padded[:-2], padded[2:]))
        )
        found = int(peaks[np.argmin(np.abs(peaks - anchor))])
        if heights[found] > min(0.8, 9 * np.median(heights)):
            tried.append((heights[found], anchor, found - anchor))
            if heights[found] > 0.8:
                break
    if not tried:
        raise InputError("the input is not found in the target: check the channels and the sample rates")
    return max(tried)[1:]


def _track(x: Array, y: Array, length: int, anchor: int, shift: int, clock: bool) -> tuple[float, float]:
    """The delay at sample 0 and its growth per sample, which is 0 unless it is beyond doubt."""
    distances = np.unique(np.round(np.geomspace(1, len(x) / length, 24)).astype(int)) * length
    anchors = [anchor, *(anchor + side * int(far) for far in distances for side in (1, -1))]
    delay, drift = float(shift), 0.0
    for searching in (True, False):  # The second pass sees each block without the drift within it.
        points: list[tuple[float, float, float]] = []
        line = delay, drift
        for at in anchors:
            point = _local_delay(x, y, at, length, *line)
            if point and (not points or point[2] > 0.5 * points[0][2]):
                points.append(point)
                if searching:
                    line = _line(points, clock)
        if not points:
            break
        delay, drift = _line(points, clock)
    return delay, drift


def _line(points: list[tuple[float, float, float]], clock: bool) -> tuple[float, float]:
    at, delays, _ = np.array(points).T
    if clock and len(points) > 2:
        drift, delay = np.polyfit(at, delays, 1)
        scatter = np.sqrt(np.sum((delays - delay - drift * at) ** 2) / (len(at) - 2))
        if abs(drift) * np.ptp(at) > max(20 * scatter, 4 * _NEGLIGIBLE):
            return float(delay), float(drift)
    return float(np.median(delays)), 0.0


def _local_delay(
    x: Array, y: Array, at: int, length: int, delay: float, drift: float
) -> tuple[float, float, float] | None:
    """The middle of a block of x, its delay near the predicted one, and how well it matches there."""
    margin, start = _SEARCH + reach(1), at + delay + drift * at
    if at < 0 or at + length > len(x) or start < 0 or start + length > len(y):
        return None
    taper = np.hanning(length)
    block = x[at : at + length] - np.average(x[at : at + length], weights=taper)
    near = resample(y, start - margin * (1 + drift), 1 + drift, length + 2 * margin)
    near = near - near.mean()
    # Dividing by the power under the taper keeps a swelling signal from pulling the peak.
    sums, power, mean = (
        resample(correlate(signal, pattern), margin - _SEARCH, 1 / _FINE, 2 * _SEARCH * _FINE + 1)
        for signal, pattern in ((near, block * taper), (np.abs(near) ** 2, taper), (near, taper))
    )
    energy = (power - np.abs(mean) ** 2 / taper.sum()) * np.sum(np.abs(block) ** 2 * taper)
    heights = np.abs(sums) / np.sqrt(np.maximum(energy, 1e-300))
    best = int(np.argmax(heights))
    middle, beyond = at + (length - 1) / 2, summit(heights, best) / _FINE - _SEARCH
    return middle, delay + drift * middle + beyond * (1 + drift), float(heights[best])


def _frequency(x: Array, y: Array) -> float:
    """The rate, in cycles per sample, at which y turns against x."""
    beat = y * x.conj()
    size = 1 << (2 * len(beat) - 1).bit_length()
    frequency = float(np.fft.fftfreq(size)[np.argmax(np.abs(np.fft.fft(beat, size)))])
    time = np.arange(len(beat)) - np.average(np.arange(len(beat)), weights=np.abs(beat))
    for _ in range(4):  # Newton's method on the height of the spectral line.
        turned = beat * np.exp(-2j * np.pi * frequency * time)
        total, slope, curve = turned.sum(), turned @ time, turned @ time**2
        frequency += (slope * total.conj()).imag / (
            2 * np.pi * ((curve * total.conj()).real - abs(slope) ** 2)
        )
    return float(frequency)


def _moved(targets: Array, start: float, step: float, rows: int) -> tuple[int, Array]:
    """The first input row that the targets cover, and the targets from there on."""
    whole = step == 1 and start == round(start)
    margin = 0 if whole else reach(step)
    first = max(math.ceil((margin - start) / step), 0)
    count = min(math.floor((len(targets) - 1 - margin - start) / step) + 1, rows) - first
    if whole:
        return first, targets[first + round(start) :][:count]
    return first, np.column_stack(
        [resample(column, start + step * first, step, count) for column in targets.T]
    )
