"""Stretches of the recordings, laid end to end with gaps, as the search sees them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from hwres.families.grown.kernels import Indices, Reals, Signals
from hwres.readout.segments import Segment

WINDOW_SCALE = 512  # a longer sheet has both more windows and longer ones: 4 of 2,048, or 8 of 4,096
LONGEST_LAG = 1024


@dataclass(frozen=True, eq=False)
class Sheet:
    """`given` holds the constant, which is 0 in the gaps, and the inputs. `targets` are those at `rows`."""

    given: Signals
    rows: Indices
    targets: Signals
    reach: int  # the longest lag worth trying; the gaps are as long
    bits: int

    @property
    def length(self) -> int:
        return int(self.given.shape[1])

    def amplified(self, gain: float) -> "Sheet":
        """The same sheet with louder inputs, clipped to their range. Its targets mean nothing."""
        return replace(self, given=np.vstack([self.given[:1], (gain * self.given[1:]).clip(-1, 1)]))

    def scaled(self, centre: Reals, scale: Reals) -> "Sheet":
        return replace(self, targets=((self.targets - centre[:, None]) / scale[:, None]).astype(np.float32))


def lay_out(segments: Sequence[Segment], roles: Sequence[int], limit: int, bits: int) -> Sheet:
    """A sheet of about `limit` samples at most, spread over the rows that have these roles."""
    inputs, scored = (
        [segment.inputs for segment in segments],
        [np.isin(segment.roles, roles) for segment in segments],
    )
    longest = max(map(len, inputs))
    reach = min(LONGEST_LAG, max(longest // 16, min(longest, 32)))
    given, rows, wanted, at = [], [], [], 0
    windows = _windows(inputs, scored, limit)
    # Frames often come sorted by class, and a gain that shows in one part of the sheet alone is distrusted.
    for k, first, last in np.random.default_rng(0).permutation(windows).tolist():
        start = max(0, first - max(reach, (last - first) // 4))
        kept = first + np.flatnonzero(scored[k][first:last])
        block = np.zeros((1 + inputs[k].shape[1], last - start + reach), np.float32)
        block[0, :-reach], block[1:, :-reach] = 1, inputs[k][start:last].T
        given.append(block)
        rows.append(kept - start + at)
        wanted.append(segments[k].targets[kept].T)
        at += block.shape[1]
    laid = np.ascontiguousarray(np.hstack(given)[:, :-reach])
    return Sheet(laid, np.concatenate(rows), np.ascontiguousarray(np.hstack(wanted)), reach, bits)


def _windows(
    inputs: Sequence[Reals], scored: Sequence[NDArray[np.bool_]], limit: int
) -> list[tuple[int, int, int]]:
    """(recording, first, last): everything if it fits, else windows that range from quiet to loudest."""
    size = math.isqrt(limit * WINDOW_SCALE)
    spans = [(k, np.flatnonzero(mask)) for k, mask in enumerate(scored) if mask.any()]
    whole = [(k, 0 if len(inputs[k]) < size else int(rows[0]), int(rows[-1]) + 1) for k, rows in spans]
    if sum(last - first for _, first, last in whole) <= 1.25 * limit:
        return whole
    pieces = [
        (k, int(part[0]), int(part[-1]) + 1)
        for k, first, last in whole
        for part in np.array_split(np.arange(first, last), -((first - last) // size))
        if scored[k][part].any()
    ]
    pieces.sort(key=lambda piece: -np.ptp(inputs[piece[0]][piece[1] : piece[2]], axis=0).sum())
    count = min(len(pieces), round(limit / np.mean([last - first for _, first, last in pieces])))
    chosen: list[tuple[int, int, int]] = []
    for k, first, last in sorted(pieces[i * len(pieces) // count] for i in range(count)):
        if chosen and (chosen[-1][0], chosen[-1][2]) == (k, first):
            first = chosen.pop()[1]
        chosen.append((k, first, last))
    return chosen
