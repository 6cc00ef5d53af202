"""A loss other than the plain error: weighted by frequency, and perhaps taken behind a device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hwres.engine import Runner
from hwres.fixed import Program
from hwres.graph import Builder
from hwres.graph.netlist import Flags, Graph, Reals
from hwres.model.weighting import about_mean, filtered, with_filter
from hwres.readout import Grid, Readout, Segment, train
from hwres.readout.segments import VALIDATION, abridged
from hwres.readout.training import as_inputs

_MOST_VALUES = 1 << 25  # of states, which are held in memory to be filtered


@dataclass(frozen=True, eq=False)
class Loss:
    """The readout's outputs pass through `graph`, which ends in the filter `taps`.

    If the graph holds a model of a device, `wanted` says what that should give for a segment's inputs, and
    an NMSE below `floor` would only serve the model's own errors.
    """

    taps: Reals
    graph: Graph
    wanted: Callable[[Reals], Reals] | None = None
    floor: float = 0.0

    @classmethod
    def weighted(cls, taps: Reals, channels: int) -> "Loss":
        g = Builder()
        return cls(taps, with_filter(g, taps, g.input("y", channels)))

    def behind(self, segment: Segment) -> Segment:
        """With the targets that the graph's outputs should meet."""
        whole = segment[:]
        targets = self.wanted(whole.inputs) if self.wanted else whole.targets
        return replace(whole, targets=filtered(self.taps, targets))

    def readout(
        self, program: Program, segments: Sequence[Segment], grid: Grid, mask: Flags, imitated: Reals | None
    ) -> Readout:
        """As `hwres.readout.train`. The readout is linear, so filtering its states filters its error."""
        kept, runner = (
            [s[:] for s in abridged(segments, _MOST_VALUES // len(program.states))],
            Runner(program),
        )
        states = [runner.run(as_inputs(program, s.inputs), program.states).values for s in kept]
        targets = about_mean(self.taps, [s.targets for s in kept])
        weighted = [replace(s, targets=y) for s, y in zip(kept, targets, strict=True)]
        found = train(program, weighted, grid, mask, about_mean(self.taps, states), imitated=imitated)  # type: ignore[arg-type]
        if not self.wanted:
            return found
        weights, device = np.ldexp(found.weights, 1 - program.width[program.states]), Runner(self.graph)
        misses = [
            (device.run(x @ weights.T + found.bias).values - self.behind(s).targets)[s.roles == VALIDATION]
            for s, x in zip(kept, states, strict=True)
        ]
        return replace(found, errors=np.nan_to_num(np.mean(np.vstack(misses) ** 2, axis=0), nan=np.inf))
