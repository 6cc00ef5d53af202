"""Inputs and targets, as fitting and scoring take them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Dataset:
    """One array per recording, finite float64, shaped time by channel. The state restarts with each.

    `targets` is empty where only inputs were given. Names are None for channels that had none.
    With `complex`, consecutive channels are I/Q pairs. With `ahead`, the targets are the inputs
    that many samples later. For classification the one target channel holds indices into `classes`,
    and with `frames` each recording is one sequence that has one class.
    """

    inputs: tuple[NDArray[np.float64], ...]
    targets: tuple[NDArray[np.float64], ...] = ()
    input_names: tuple[str, ...] | None = None
    target_names: tuple[str, ...] | None = None
    complex: bool = False
    ahead: int = 0
    classes: tuple[str, ...] = ()
    frames: bool = False
    sample_interval: float | None = None
