"""Recordings with a role for each row."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hwres.graph.netlist import Reals

IGNORED, TRAIN, VALIDATION = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Segment:
    """One run from the zero state: inputs and targets, time by channel, and each row's role.

    Rows in the washout, and all but the last of a frame that has one label, are IGNORED.
    """

    inputs: Reals
    targets: Reals
    roles: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.roles)

    def __getitem__(self, rows: slice) -> "Segment":
        return Segment(self.inputs[rows], self.targets[rows], self.roles[rows])
