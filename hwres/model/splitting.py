"""Which rows train, which validate, and which are held out for the score."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hwres.data import Dataset
from hwres.errors import InputError
from hwres.families.settings import Settings
from hwres.graph.netlist import Flags, Reals
from hwres.readout.segments import TRAIN, VALIDATION, LongSegment, Segment

VALIDATION_SHARE = 0.2
LEAST_ROWS = 10
_LONG = 1 << 16


def hold_out(dataset: Dataset, share: float) -> tuple[Dataset, list[int]]:
    """The data that a fit may see, and the row of each recording from which it may not.

    The tail of each recording is held out; of frames, the last ones of each class.
    """
    lengths = np.array([len(u) for u in dataset.inputs])
    kept = lengths * ~_last_frames(dataset, share) if dataset.frames else lengths - np.round(share * lengths)
    starts: list[int] = kept.astype(int).tolist()
    inputs, targets = (
        tuple(array[:start] for array, start in zip(arrays, starts, strict=True) if start)
        for arrays in (dataset.inputs, dataset.targets)
    )
    if sum(starts) < LEAST_ROWS:
        raise InputError(
            f"too few rows: {sum(starts)} are left to train on, and at least {LEAST_ROWS} are needed"
        )
    return replace(dataset, inputs=inputs, targets=targets), starts


def default_washout(dataset: Dataset) -> int:
    return 0 if dataset.frames else min(100, int(np.median([len(u) for u in dataset.inputs])) // 10)


def segments_of(
    dataset: Dataset, settings: Settings, inputs: Callable[[Reals], Reals], targets: Callable[[Reals], Reals]
) -> tuple[Segment, ...]:
    """Convert, delay and give roles to training data."""
    validates = _last_frames(dataset, VALIDATION_SHARE) if dataset.frames else None
    skipped = (settings.washout or 0) + settings.delay
    pooled = dataset.frames and settings.pooling == "mean"
    segments = []
    for index, (u, y) in enumerate(zip(dataset.inputs, dataset.targets, strict=True)):
        if validates is None:
            used = max(len(u) - skipped, 0)
            validating = round(VALIDATION_SHARE * used)
        else:
            used = len(u) if pooled else 1
            validating = used * int(validates[index])
        roles = len(u) - used, used - validating, validating
        segment = LongSegment(_rows_of(u, inputs, 0), _rows_of(y, targets, settings.delay), roles, pooled)
        segments.append(segment if len(u) > _LONG else segment[:])
    counts = [sum(segment.counts[role] for segment in segments) for role in (TRAIN, VALIDATION)]
    if dataset.frames and not all(counts):
        raise InputError("too few sequences: a class needs at least three to train and validate on")
    if not dataset.frames and (sum(counts) < LEAST_ROWS or not all(counts)):
        raise InputError(
            f"too few rows: of {sum(map(len, segments))} for training, a washout of {settings.washout} and a "
            f"delay of {settings.delay} leave {sum(counts)}, and at least {LEAST_ROWS} are needed"
        )
    return tuple(segments)


def _rows_of(values: Reals, convert: Callable[[Reals], Reals], delay: int) -> Callable[[slice], Reals]:
    def converted(rows: slice) -> Reals:
        start, stop, _ = rows.indices(len(values))
        if start < delay:  # these rows are ignored, and any value will do
            return convert(values[(np.arange(start, stop) - delay) % len(values)])
        return convert(np.ascontiguousarray(values[start - delay : stop - delay]))

    return converted


def _last_frames(dataset: Dataset, share: float) -> Flags:
    labels = np.array([y[-1, 0] for y in dataset.targets])
    chosen = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        chosen[members[max(len(members) - round(share * len(members)), 1) :]] = True
    return chosen
