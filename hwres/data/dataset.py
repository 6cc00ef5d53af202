"""Inputs and targets, as fitting and scoring take them, and what a model remembers of them."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from hwres.data.pace import Pace


@dataclass(frozen=True, eq=False, kw_only=True)
class _Meaning:
    """What the channels stand for. Names are None for channels that had none.

    With `complex`, consecutive channels are I/Q pairs. With `ahead`, the targets are the inputs
    that many samples later. For classification the one target channel holds indices into `classes`,
    and with `frames` each recording is one sequence that has one class. `sample_interval` is in
    seconds; `time_step` stands in for it where the unit of time is not known.
    """

    input_names: tuple[str, ...] | None = None
    target_names: tuple[str, ...] | None = None
    complex: bool = False
    ahead: int = 0
    classes: tuple[str, ...] = ()
    frames: bool = False
    sample_interval: float | None = None
    time_step: float | None = None

    @property
    def pace(self) -> Pace:
        return Pace(self.sample_interval, self.time_step)


@dataclass(frozen=True, eq=False)
class Dataset(_Meaning):
    """One array per recording, finite float64, shaped time by channel. The state restarts with each.

    `targets` is empty where only inputs were given.
    """

    inputs: tuple[NDArray[np.float64], ...]
    targets: tuple[NDArray[np.float64], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Expected(_Meaning):
    """The channels that a model was fitted with: how many, and what they stand for."""

    inputs: int
    targets: int


def expected_of(dataset: Dataset) -> Expected:
    """What a model has to remember of a dataset to read more files like it."""
    return Expected(
        inputs=dataset.inputs[0].shape[1],
        targets=dataset.targets[0].shape[1] if dataset.targets else 0,
        **{field.name: getattr(dataset, field.name) for field in fields(_Meaning)},
    )
