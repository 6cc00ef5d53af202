"""How large a drawn reservoir may be, and how much range its loops need."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from hwres.engine import Runner
from hwres.errors import InputError
from hwres.families.problem import Problem
from hwres.families.settings import MAX_UNITS
from hwres.fixed import Cost, cost, quantize
from hwres.fixed.cost import tiles
from hwres.graph import Graph
from hwres.graph.netlist import Integers, Reals
from hwres.graph.validity import MAX_TERMS

HEADROOM = 4  # a new recording may take a state that does not fade well past its training range
DIVERGED = 2.0**20
_CHUNK_ROWS = 2048


def refuse_states(what: str, states: int) -> None:
    if states > MAX_UNITS:
        raise InputError(f"{what} has {states:,} states, more than the limit of {MAX_UNITS:,}")


def refuse_terms(what: str, terms: int) -> None:
    if terms > MAX_TERMS:
        raise InputError(f"{what} has {terms:,} terms, more than the limit of {MAX_TERMS:,}")


def refuse_loop_delay(problem: Problem) -> None:
    settings = problem.settings
    if settings.loop_delay > 1:
        raise InputError(
            f"the {settings.family} family is defined by a loop of one sample, so it cannot have a loop "
            f"delay of {settings.loop_delay}; the families grown, sas and sigsas can"
        )


def choices(
    options: dict[str, Any], name: str, tried: Iterable[float], low: float, high: float
) -> list[float]:
    """The option's value if the user gave one, else the values to try on validation data."""
    value = options[name]
    if value is None:
        return list(tried)
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"the option {name} must be a number from {low:g} to {high:g}, not {value!r}")
    return [float(value)]


def affordable(problem: Problem, graph: Graph) -> bool:
    """Whether the graph and a full readout fit the budget."""
    settings = problem.settings
    if settings.budget is None:
        return True
    peak = graph.peak.copy()
    peak[_unranged(graph)] = 1  # the cost hardly depends on the ranges, which may not be measured yet
    spent = cost(quantize(replace(graph, peak=peak), settings.bits))
    weights, each = len(graph.states) * problem.output_count, int(tiles(np.array(settings.bits))) ** 2
    total = Cost(spent.multiplications + each * weights, spent.adders + weights + problem.output_count)
    return total.within(settings.budget)


def units_for(problem: Problem, build: Callable[[int], Graph], default: int) -> int:
    """The user's number of units, or else the most that the budget pays for, or else the default."""
    settings = problem.settings
    if settings.units or settings.budget is None:
        return settings.units or default
    enough = 1
    while enough <= MAX_UNITS and affordable(problem, build(enough)):
        enough *= 2
    sizes = range(1, min(enough, MAX_UNITS + 1))
    return max(bisect_left(sizes, True, enough // 2, key=lambda n: not affordable(problem, build(n))), 1)


def with_measured_ranges(graph: Graph, recordings: Iterable[Reals]) -> Graph | None:
    """Give each wire of a loop that has no peak the one it reaches on the recordings, with headroom.

    The result is None if the float run diverges.
    """
    wires, runner, reached = _unranged(graph), Runner(graph), np.zeros(graph.size)
    for inputs in recordings:
        state = runner.start()
        for start in range(0, len(inputs), _CHUNK_ROWS):
            values = runner.run(inputs[start : start + _CHUNK_ROWS], wires, state).values
            reached[wires] = np.maximum(reached[wires], np.abs(values).max(axis=0))
    if not (reached < DIVERGED).all():
        return None
    for node in graph.nodes:
        # A wire that happened to stay small gets the range of a typical neighbour.
        reached[node.span] = np.maximum(reached[node.span], np.median(reached[node.span]))
    peak = graph.peak.copy()
    peak[wires] = HEADROOM * np.where(reached > 0, reached, 1)[wires]
    return replace(graph, peak=peak)


def _unranged(graph: Graph) -> Integers:
    looped = np.array([wire for stage in graph.stages if stage.is_loop for wire in stage.wires], np.int64)
    return looped[np.isnan(graph.peak[looped])]
