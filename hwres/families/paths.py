"""What the families that read their input as a path have in common.

The path starts at zero, passes through the samples, and is straight between them. Its states are
integrals, so they do not fade: they start again with each recording or frame.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hwres.errors import InputError
from hwres.families.problem import Candidate, Problem
from hwres.families.sizing import choices, with_measured_ranges
from hwres.graph import Builder, Expression, Graph, constant, stack
from hwres.graph.netlist import full_scale

GUARD_BITS = 12  # an integral adds up its roundings, and loses steps that are under half its last bit


class Increments:
    """du over the last sample. With a `time_step`, time is the first channel."""

    def __init__(self, g: Builder, channels: int, time_step: float | None) -> None:
        self._g, self._time = g, [] if time_step is None else [time_step]
        self.size = channels + len(self._time)
        # The path gives up a bit so that its differences are exact: rounded ones would add up to a drift.
        half = g.sum("half_path", 0.5 * g.input("u", channels), peak=1)
        self._whole = 2 * g.sum("half_du", half - half.delayed(1), peak=1)

    def over(self, divisor: int = 1) -> Expression:
        """du / divisor, in the form that a product needs."""
        part = self._whole * (1 / divisor)
        if divisor.bit_count() > 1:
            part = self._g.sum(f"du_over{divisor}", part)
        return stack([*(constant(step / divisor) for step in self._time), part])


def time_steps(problem: Problem, options: dict[str, Any]) -> list[float | None]:
    """With time, which runs to about 1 over the longest recording, and without, unless `time` says which."""
    step = 2.0 ** -int(full_scale(np.array(float(max(map(len, problem.segments))))))
    return [step if wanted else None for wanted in choices(options, "time", (1, 0), 0, 1)]


def measured(problem: Problem, drafts: Iterable[tuple[Graph, dict[str, Any]]]) -> Iterator[Candidate]:
    """The graphs that do not diverge on the training data, with the ranges that they reach there."""
    found = False
    for draft, details in drafts:
        if graph := with_measured_ranges(draft, (segment.inputs for segment in problem.segments)):
            found = True
            yield Candidate(graph, details=details)
    if not found:
        raise InputError(
            f"the states of the {problem.settings.family} family do not fade, and diverge on this data; "
            "cut it into shorter frames, or use a family that fades"
        )
