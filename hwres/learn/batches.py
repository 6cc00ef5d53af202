"""Stretches of the recordings, laid end to end, each run from the zero state."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from hwres.graph.netlist import Graph, Integers, Reals
from hwres.learn.kernels import Signals
from hwres.readout.margins import Margins
from hwres.readout.segments import Segment

WINDOW_SCALE = 512  # a larger batch has both more windows and longer ones: 4 of 2,048, or 8 of 4,096

Window = tuple[int, int, int, int]  # the recording, where the run starts, and the scored rows' first and last


@dataclass(frozen=True, eq=False)
class Batch:
    """`inputs` are channel by time, and `targets` row by output, at the scored `rows`.

    `windows` holds the start of each run, and the end of the last. Signals are rounded to `bits`, unless
    that is 0. The outputs pass through the graph `frozen`, if there is one, before they meet the targets.
    No model is expected to get below an error of `floor`. Where errors wander, all the rows are
    worth only so many independent `events`. With `margins`, an output that decides safely has no error.
    """

    inputs: Signals
    windows: Integers
    rows: Integers
    targets: Signals
    bits: int = 0
    frozen: Graph | None = None
    floor: float = 1e-12
    events: float = math.inf
    margins: Margins | None = None

    @classmethod
    def of(cls, segments: Sequence[Segment], roles: Sequence[int], windows: Iterable[Window]) -> "Batch":
        inputs, rows, targets, starts = [], [], [], [0]
        for index, start, first, last in windows:
            piece = segments[index][start:last]
            kept = first - start + np.flatnonzero(np.isin(piece.roles[first - start :], roles))
            inputs.append(piece.inputs.T)
            rows.append(kept + starts[-1])
            targets.append(piece.targets[kept])
            starts.append(starts[-1] + len(piece))
        laid, wanted = np.hstack(inputs, dtype=np.float32), np.vstack(targets, dtype=np.float32)
        return cls(np.ascontiguousarray(laid), np.array(starts), np.concatenate(rows), wanted)

    @property
    def length(self) -> int:
        return int(self.inputs.shape[1])

    @property
    def correlation(self) -> float:
        """The rows that count as one piece of evidence."""
        return max(len(self.rows) / self.events, 1.0)

    def amplified(self, gain: float) -> "Batch":
        """The same batch with louder inputs, clipped to their range. Its targets mean nothing."""
        return replace(self, inputs=(gain * self.inputs).clip(-1, 1))

    def thinned(self, limit: int) -> "Batch":
        """The same runs, scored on at most `limit` rows. They are drawn, since a stride could alias."""
        if len(self.rows) <= limit:
            return self
        kept = np.sort(np.random.default_rng(0).permutation(len(self.rows))[:limit])
        return replace(self, rows=self.rows[kept], targets=self.targets[kept])


def whole_runs(
    segments: Sequence[Segment], roles: Sequence[int], limit: int, enough: float = math.inf
) -> list[Window]:
    """Recordings from their first sample, as a state that never forgets needs.

    That is `limit` samples at most, and no further recording once there are `enough` from three.
    """
    windows: list[Window] = []
    for index, segment in enumerate(segments):
        scored = np.flatnonzero(np.isin(segment[:limit].roles, roles))
        if len(scored) and (len(windows) < 3 or sum(window[-1] for window in windows) < enough):
            windows.append((index, 0, 0, int(scored[-1]) + 1))
            limit -= windows[-1][-1]
    return windows


def pieces(segments: Sequence[Segment], roles: Sequence[int], size: int, lead: int) -> list[Window]:
    """All rows of these roles, in windows of `size` at most, each after `lead` samples to warm up on."""
    windows = []
    for index, segment in enumerate(segments):
        scored = np.flatnonzero(np.isin(segment.roles, roles))
        for run in np.split(scored, np.flatnonzero(np.diff(scored) > lead) + 1) if len(scored) else ():
            ends = np.linspace(run[0], run[-1] + 1, math.ceil((run[-1] + 1 - run[0]) / size) + 1).astype(int)
            warm = max(lead, (ends[1] - ends[0]) // 4)
            windows += [(index, max(a - warm, 0), a, b) for a, b in pairwise(ends)]
    return windows


def sampled(segments: Sequence[Segment], roles: Sequence[int], limit: int, lead: int) -> list[Window]:
    """About `limit` rows: all if they fit, else windows that range from the quietest to the loudest."""
    windows = pieces(segments, roles, math.isqrt(limit * WINDOW_SCALE), lead)
    lengths = [last - first for _, _, first, last in windows]
    if sum(lengths) > 1.25 * limit:
        windows.sort(key=lambda window: -_loudness(segments[window[0]][window[2] : window[3]].inputs))
        count = min(len(windows), round(limit / np.mean(lengths)))
        windows = sorted(windows[k * len(windows) // count] for k in range(count))
    joined = windows[:1]
    for index, start, first, last in windows[1:]:
        if joined[-1][0] == index and start <= joined[-1][3]:
            _, start, first, _ = joined.pop()
        joined.append((index, start, first, last))
    # Frames often come sorted by class, and a gain that shows in one part of a batch alone is distrusted.
    return [joined[k] for k in np.random.default_rng(0).permutation(len(joined))]


def _loudness(inputs: Reals) -> float:
    return float(np.ptp(inputs, axis=0).sum())
