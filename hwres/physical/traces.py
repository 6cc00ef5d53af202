"""From a recorded trace to the state matrix.

The markers give the delay and the clock offset. A marker is timed by where the device starts to
answer, not by the peak of a correlation: that comes up to a node late, and would let the last
node see the next step's input.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import toeplitz

from hwres.data.correlation import match
from hwres.errors import InputError
from hwres.graph.netlist import Reals
from hwres.graph.validity import ensure
from hwres.model.arrays import recording
from hwres.physical.drive import MARKER_CHIPS, Drive

# Shares of a node. They leave half of it, which a core averages without a multiplier; the rest of the
# node allows for errors of timing.
SETTLE, WINDOW_END = 0.375, 0.875
MAX_CLOCK_OFFSET = 2e-3
_FINE = 4  # points for each node in the coarse search
_BLOCKS = 12
_LEAST_MATCH = 0.27  # five standard deviations of what chance gives


@dataclass(frozen=True)
class Timing:
    """What was found in one trace. `delay` is the time in it, in seconds, at which the waveform starts."""

    delay: float
    clock_ppm: float
    inverted: bool
    response_time: float
    match: float


@dataclass(frozen=True, eq=False)
class Capture:
    """`states` is step by node, for each channel in turn. `noise` is its RMS error, judged from repeats."""

    states: Reals
    timings: tuple[Timing, ...]
    noise: float | None


def capture(
    drive: Drive, traces: ArrayLike | Sequence[Reals], rate: float, *, settle: float = SETTLE
) -> Capture:
    """Cut the states out of a trace sampled at `rate`, or out of a list with one for each part.

    Each node is the mean of the trace once the share `settle` of the node has passed. The first channel
    is searched for the markers, which it may answer either way. The states keep the trace's sign and units.
    """
    parts = list(traces) if isinstance(traces, list | tuple) and np.ndim(traces[0]) else [traces]
    ensure(len(parts) == len(drive.parts), f"the drive has {len(drive.parts)} parts: give a trace for each")
    ensure(0 <= settle < WINDOW_END, f"the settling share lies between 0 and {WINDOW_END}")
    per_node = rate * drive.hold / drive.rate
    ensure(1.5 <= per_node < np.inf, f"the trace has {per_node:.3g} samples for each node, and needs 1.5")
    pieces, timings = [], []
    for part, recorded in enumerate(parts):
        trace = recording(recorded, "trace values")
        start, pitch, timing = _synchronise(drive, part, trace[:, 0], per_node, rate)
        cut = np.concatenate([node_means(drive, part, c, start, pitch, settle) for c in trace.T], axis=2)
        pieces.append(cut[:, drive.overlap if part else 0 :])
        timings.append(timing)
    ensure(len({t.inverted for t in timings}) == 1, "some of the traces are inverted, and some are not")
    repeats = np.concatenate(pieces, axis=1)
    noise = float(np.sqrt(repeats.var(axis=0, ddof=1).mean() / len(repeats))) if len(repeats) > 1 else None
    return Capture(repeats.mean(axis=0), tuple(timings), noise)


def node_means(drive: Drive, part: int, trace: Reals, start: float, pitch: float, settle: float) -> Reals:
    """Repeat by step by node, for a waveform that starts at sample `start` with `pitch` samples a node."""
    nodes = np.arange(drive.repeats * drive.period(part)).reshape(drive.repeats, -1)[:, drive.preamble :]
    means = _means(trace, start + pitch * (nodes + settle), pitch * (WINDOW_END - settle))
    return means.reshape(drive.repeats, -1, drive.nodes)


def _means(trace: Reals, starts: Reals, length: float) -> Reals:
    """The means of the linearly interpolated trace over windows that need not be whole samples."""
    centre = trace.mean()
    values = trace - centre
    area = np.cumsum(values) - values / 2

    def integral(at: Reals) -> Reals:
        whole = np.clip(np.floor(at).astype(int), 0, len(values) - 2)
        part, slope = at - whole, values[whole + 1] - values[whole]
        return np.asarray(area[whole] + part * (values[whole] + part * slope / 2))

    return np.asarray(centre + (integral(starts + length) - integral(starts)) / length)


def _synchronise(
    drive: Drive, part: int, trace: Reals, per_node: float, rate: float
) -> tuple[float, float, Timing]:
    """The sample at which the waveform starts, the samples for each node, and the same for people."""
    span = drive.repeats * drive.period(part)
    needed = (span + MARKER_CHIPS) * per_node * (1 - MAX_CLOCK_OFFSET)
    ensure(
        len(trace) > needed,
        f"the trace lasts {len(trace) / rate:.6g} s, but the waveform needs {needed / rate:.6g} s",
    )
    markers = [drive.marker(part, closing) for closing in (False, True)]
    first, last, strength = _find_markers(trace, markers, per_node, span, part)
    pitch = (last - first) / span
    for _ in range(2):
        (first, lag, gain), (last, _, _) = (
            _onset(trace, chips, at, pitch) for chips, at in zip(markers, (first, last), strict=True)
        )
        pitch = (last - first) / span
    slip = _slip(trace[int(first) : int(last)], pitch) * pitch
    first, pitch = first - slip / 2, pitch + slip / span
    start = first - drive.guard * pitch
    return (
        start,
        pitch,
        Timing(start / rate, 1e6 * (pitch / per_node - 1), gain < 0, lag * pitch / rate, strength),
    )


def _slip(run: Reals, pitch: float) -> float:
    """The nodes by which a run's edges fall behind this pitch, or 0 if they do not tell for sure.

    The markers are timed through the device's echoes. The edges are far more, and keep their shape.
    """
    power = np.diff(run) ** 2
    edges = []
    for block in np.array_split(np.arange(len(power)), _BLOCKS):
        swings = (power[block] - power[block].mean()) * np.hanning(len(block))
        edges.append(swings @ np.exp(2j * np.pi * block / pitch))
    late = np.angle(np.array(edges) * np.conj(np.sum(edges))) / (2 * np.pi)
    (slip, _), covariance = np.polyfit(np.arange(_BLOCKS) / _BLOCKS, late, 1, cov=True)
    return float(slip) if np.sqrt(covariance[0, 0]) < 0.01 and abs(slip) < 0.25 else 0.0


def _find_markers(
    trace: Reals, markers: list[Reals], per_node: float, span: int, part: int
) -> tuple[float, float, float]:
    """The samples near which the first whole run opens and closes, and the weaker of the two matches."""
    step = per_node / _FINE
    smooth = _means(trace, np.arange(0, len(trace) - 1 - per_node, step, dtype=np.float64), per_node)
    # Changes from node to node are blind to AC coupling, and sharpen a slow device's answer.
    changes = smooth[_FINE:] - smooth[:-_FINE]
    patterns = (
        np.interp(np.arange(_FINE * (MARKER_CHIPS - 2)) / _FINE, np.arange(MARKER_CHIPS - 1), np.diff(chips))
        for chips in markers
    )
    opening, closing = (np.abs(match(changes, pattern)) for pattern in patterns)
    slack = int(_FINE * (span * MAX_CLOCK_OFFSET + 2))
    for last in _peaks(closing, _FINE * span // 2):
        low, high = max(last - _FINE * span - slack, 0), last - _FINE * span + slack
        if high > low and opening[low:high].max() >= max(_LEAST_MATCH, 0.7 * closing[last]):
            first = low + int(np.argmax(opening[low:high]))
            return first * step, last * step, float(min(opening[first], closing[last]))
    found = [heights.max() >= _LEAST_MATCH for heights in (opening, closing)]
    cause = "the markers do not lie a whole run apart" if all(found) else "the closing marker is not there"
    raise InputError(
        f"trace {part + 1}: {cause if found[0] else 'the preamble is not there'}. Check the channel, "
        "the sample rate, the order of the traces, and that the whole waveform was recorded"
    )


def _peaks(heights: Reals, apart: int) -> list[int]:
    """The strong matches in order of time, without their echoes."""
    strong = np.flatnonzero(heights >= max(_LEAST_MATCH, 0.7 * heights.max()))
    groups = np.split(strong, np.flatnonzero(np.diff(strong) > apart) + 1)
    return [int(group[np.argmax(heights[group])]) for group in groups if len(group)]


def _onset(trace: Reals, chips: Reals, near: float, pitch: float) -> tuple[float, float, float]:
    """Fit a delay and one pole to a marker: its first sample, the time constant in nodes, and the gain."""
    from scipy.optimize import least_squares  # a third of a second, which only capture should pay

    samples = np.arange(int(near + 4 * pitch), int(near + (len(chips) - 4) * pitch), max(int(pitch / 16), 1))
    seen, nodes = trace[samples], (samples - near) / pitch
    baseline = np.linalg.qr(np.polynomial.legendre.legvander(2 * nodes / len(chips) - 1, 12))[0]
    seen = seen - baseline @ (baseline.T @ seen)
    ages = toeplitz(np.arange(len(chips)))

    def fitted(parameters: Reals) -> tuple[Reals, float]:
        delay, decay = parameters[0], np.exp(-1 / np.exp(parameters[1]))
        ends = np.tril((decay ** np.arange(len(chips)))[ages]) @ chips * (1 - decay)
        chip, within = np.divmod(nodes - delay, 1)
        level, before = chips[chip.astype(int)], ends[chip.astype(int) - 1]
        shape = level + (before - level) * decay**within
        shape -= baseline @ (baseline.T @ shape)
        gain = float(shape @ seen / (shape @ shape))
        return (seen - gain * shape) / np.linalg.norm(seen), gain

    # An edge that is sharper than the samples are close would give the fit no slope to follow.
    bounds = ([-2, np.log(min(0.25 / pitch, 0.4))], [2, np.log(100)])
    best = least_squares(lambda parameters: fitted(parameters)[0], [-0.1, np.log(0.5)], bounds=bounds).x
    return near + best[0] * pitch, float(np.exp(best[1])), fitted(best)[1]
