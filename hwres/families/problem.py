"""What a family is given, and what it gives back."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hwres.families.settings import Settings
from hwres.graph.netlist import Flags, Graph, Reals
from hwres.readout.segments import Segment


@dataclass(frozen=True, eq=False)
class Problem:
    """Training data alone, already delayed and normalised.

    Inputs are the values that the hardware sees: quantised, within [-1, 1), and with headroom. Targets
    lie within [-1, 1]. With `complex`, consecutive channels are I/Q pairs with one scale and no offset.
    With `slow`, the targets wander, so a recording's start is not soon forgotten. The outputs pass through
    `frozen`, if there is one, before they meet the targets.
    """

    segments: tuple[Segment, ...]
    settings: Settings
    complex: bool = False
    slow: bool = False
    frozen: Graph | None = None
    repeats: float = 1.0  # how often slow recordings play the same input
    simpler: "Problem | None" = None  # the same data without the device or filter in `frozen`, to search on
    floor: float = 0.0  # an NMSE below this is not worth any logic
    decides: bool = False  # the targets are the levels of classes, and only the nearest one matters

    @property
    def input_count(self) -> int:
        return int(self.segments[0][:1].inputs.shape[1])

    @property
    def output_count(self) -> int:
        return int(self.segments[0][:1].targets.shape[1])

    def rng(self, *stream: int) -> np.random.Generator:
        """An independent generator for each `stream`, so that one draw never shifts another."""
        return np.random.default_rng([self.settings.seed, *stream])

    def with_settings(self, **changes: Any) -> "Problem":
        return replace(self, settings=replace(self.settings, **changes))


@dataclass(frozen=True, eq=False)
class Candidate:
    """A reservoir to try: a graph from inputs in [-1, 1) to `states`, which the readout reads.

    `mask[output, state]` says which weights exist (all, if None). `details` are plain JSON values that
    are kept with the model: gains, a curve of error against budget.

    A family that trains for more than plain squared error gives its own `weights` (output by state, then the
    bias), which the readout then imitates. The error is multiplied by `handicap` when rivals are compared.
    """

    graph: Graph
    mask: Flags | None = None
    details: dict[str, Any] = field(default_factory=dict)
    weights: Reals | None = None
    handicap: float = 1.0
