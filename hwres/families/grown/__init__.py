"""Grown reservoirs: draw random cells, keep those that help, and refine them together.

`search` finds nets (`net`) in rounds (`growth`) of `draw`, `choose`, `refine` and `prune`. The best is given
cheap `constants` and written as a graph (`emit`).
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hwres.errors import InputError
from hwres.families.grown.budget import Budget, least_budget, usual_adders
from hwres.families.grown.constants import Cheap, cheapen, look_ahead
from hwres.families.grown.emit import emit
from hwres.families.grown.growth import Snapshot
from hwres.families.grown.refine import Fit
from hwres.families.grown.search import search
from hwres.families.grown.shallow import MOST_OUTPUTS, shallow
from hwres.families.grown.study import Study
from hwres.families.problem import Candidate, Problem
from hwres.families.settings import Settings
from hwres.fixed.cost import ADDERS_PER_MULTIPLICATION, TILE_BITS

BUDGET_PER_OUTPUT, LARGEST_DEFAULT = 64, 1024  # without a budget
TIE = 0.003  # of nets whose validation errors differ by less than this share, the cheapest is taken
UNBUDGETED_TIE = 0.03
ROUNDINGS, ROUNDING_LOSS = 3, 1.05  # a net that loses much to rounding must compete with the next best


def propose(problem: Problem) -> Iterator[Candidate]:
    """The best grown net, and the shallow ones of the same budget that it has to beat."""
    budget = _budget(problem.settings, problem.output_count)
    grown = None
    if problem.output_count <= MOST_OUTPUTS:
        with np.errstate(all="ignore"):  # wild trial steps overflow, and are then rejected by their error
            grown = _grown(Study(problem), budget)
    if grown:
        yield grown
    for graph in shallow(problem, budget):
        yield Candidate(graph, None, grown.details if grown else {})


def _grown(study: Study, budget: Budget) -> Candidate | None:
    settings = study.problem.settings
    front = _front(search(study, budget), budget)
    tie = 1 + (TIE if settings.budget else UNBUDGETED_TIE)
    good = [snapshot for snapshot in front if snapshot.error <= tie * front[-1].error]
    cheap = _best_rounded(good[:1] + front[: -len(good)][::-1], study, budget)
    if cheap is None:
        return None
    graph, mask = emit(cheap, [study.whole, study.validation], study.loud, settings.bits)
    return Candidate(graph, mask, {"curve": _curve(front, budget)})


def _budget(settings: Settings, outputs: int) -> Budget:
    limit = settings.budget or min(BUDGET_PER_OUTPUT * max(outputs, 2), LARGEST_DEFAULT)
    multiplications = limit // math.ceil(settings.bits / TILE_BITS) ** 2
    readout = multiplications if settings.units is None else settings.units - 1
    most = ADDERS_PER_MULTIPLICATION * limit
    adders = settings.family_options(adders=None)["adders"]
    if adders is None:
        adders = usual_adders(limit)
    elif not isinstance(adders, int) or not 1 <= adders <= most:
        raise InputError(f"adders must be a whole number from 1 to {most:,} at this budget, not {adders!r}")
    return Budget(multiplications, adders, most, readout, settings.loop_delay, settings.fixed_readout)


def _best_rounded(snapshots: list[Snapshot], study: Study, budget: Budget) -> Cheap | None:
    """The best net after rounding. The snapshots are in order of merit before it."""
    rounded: list[Cheap] = []
    for net, _ in snapshots:
        best = min((cheap.error for cheap in rounded), default=math.inf)
        if len(rounded) == ROUNDINGS or best < ROUNDING_LOSS * Fit(net, study.whole).noise:
            break
        if cheap := cheapen(look_ahead(net, budget.loop_delay), study.whole, budget):
            rounded.append(cheap)
    return min(rounded, key=lambda cheap: cheap.error, default=None)


def _front(snapshots: list[Snapshot], budget: Budget) -> list[Snapshot]:
    """The nets that validate better than every cheaper one, cheapest first."""
    front: list[Snapshot] = []
    for snapshot in sorted(
        snapshots, key=lambda snapshot: (least_budget(snapshot.net, budget), budget.cost(snapshot.net).adders)
    ):
        if not front or snapshot.error < front[-1].error:
            front.append(snapshot)
    return front


def _curve(front: list[Snapshot], budget: Budget) -> list[dict[str, Any]]:
    """Validation error against the least budget that holds each net, before its constants are rounded."""
    errors = {least_budget(net, budget): error for net, error in front}
    return [{"budget": needed, "validation_nmse": error} for needed, error in errors.items()]
