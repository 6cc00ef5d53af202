"""Recordings with a role for each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hwres.graph.netlist import Reals

IGNORED, TRAIN, VALIDATION = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Segment:
    """One run from the zero state: inputs and targets, time by channel, and each row's role.

    Rows in the washout, and all but the last of a frame that is judged by its last state, are IGNORED.
    In a `pooled` frame every row has the frame's target, and the readout is trained on their mean state.
    """

    inputs: Reals
    targets: Reals
    roles: NDArray[np.int8]
    pooled: bool = False

    def __len__(self) -> int:
        return len(self.roles)

    def __getitem__(self, rows: slice) -> "Segment":
        return replace(self, inputs=self.inputs[rows], targets=self.targets[rows], roles=self.roles[rows])


class LongSegment(Segment):
    """One whose rows are made when they are asked for, so that going through it in slices copies no more."""

    _make: tuple[Callable[[slice], Reals], Callable[[slice], Reals]]

    def __init__(
        self,
        inputs: Callable[[slice], Reals],
        targets: Callable[[slice], Reals],
        roles: NDArray[np.int8],
        pooled: bool,
    ) -> None:
        vars(self).update(_make=(inputs, targets), roles=roles, pooled=pooled)

    @cached_property
    def inputs(self) -> Reals:
        return self._make[0](slice(None))

    @cached_property
    def targets(self) -> Reals:
        return self._make[1](slice(None))

    def __getitem__(self, rows: slice) -> Segment:
        return Segment(self._make[0](rows), self._make[1](rows), self.roles[rows], self.pooled)


def abridged(segments: Sequence[Segment], rows: int) -> tuple[Segment, ...]:
    """About `rows` rows that keep the share of each role: enough to compare reservoirs on."""
    share = rows / sum(map(len, segments))
    if share >= 1:
        return tuple(segments)
    mixed = [segment for segment in segments if TRAIN in segment.roles and VALIDATION in segment.roles]
    if len(mixed) * 1000 <= rows and len(mixed) == len(segments):
        return tuple(_around_split(segment, share) for segment in segments)
    by_role = ([s for s in segments if s.roles.max() == role] for role in (TRAIN, VALIDATION))
    return tuple(segment for group in by_role for segment in group[:: round(1 / share)])


def _around_split(segment: Segment, share: float) -> Segment:
    split, washout = int(np.argmax(segment.roles == VALIDATION)), int(np.argmax(segment.roles != IGNORED))
    start = max(split - int(share * split) - washout - 1, 0)
    window = segment[start : split + int(share * (len(segment) - split)) + 1]
    return replace(
        window, roles=np.where(np.arange(len(window)) < washout, IGNORED, window.roles).astype(np.int8)
    )
