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
from hwres.families.grown.study import Study
from hwres.families.problem import Candidate, Problem
from hwres.families.settings import Settings
from hwres.fixed.cost import ADDERS_PER_MULTIPLICATION, TILE_BITS
from hwres.graph.builder import Builder

DEFAULT_BUDGET = 128
TIE = 0.003  # of nets whose validation errors differ by less than this share, the cheapest is taken
UNBUDGETED_TIE = 0.03
ROUNDINGS, ROUNDING_LOSS = 3, 1.05  # a net that loses much to rounding must compete with the next best


def propose(problem: Problem) -> Iterator[Candidate]:
    """The best grown net, and a plain linear filter of the same budget for it to beat."""
    settings = problem.settings
    budget, study = _budget(settings), Study(problem)
    with np.errstate(all="ignore"):  # wild trial steps overflow, and are then rejected by their error
        front = _front(search(study, budget), budget)
        tie = 1 + (TIE if settings.budget else UNBUDGETED_TIE)
        good = [snapshot for snapshot in front if snapshot.error <= tie * front[-1].error]
        details = {"curve": _curve(front, budget)}
        cheap = _cheapest(good[:1] + front[: -len(good)][::-1], study, budget)
        grown = cheap and emit(cheap, [study.whole, study.validation], study.loud, settings.bits)
    if grown:
        yield Candidate(*grown, details)
    yield _linear_filter(problem, budget, details)


def _budget(settings: Settings) -> Budget:
    limit = settings.budget or DEFAULT_BUDGET
    multiplications = limit // math.ceil(settings.bits / TILE_BITS) ** 2
    readout = multiplications if settings.units is None else settings.units - 1
    most = ADDERS_PER_MULTIPLICATION * limit
    adders = settings.family_options(adders=None)["adders"]
    if adders is None:
        adders = usual_adders(limit)
    elif not isinstance(adders, int) or not 1 <= adders <= most:
        raise InputError(f"adders must be a whole number from 1 to {most:,} at this budget, not {adders!r}")
    return Budget(multiplications, adders, most, readout, settings.loop_delay, settings.fixed_readout)


def _cheapest(snapshots: list[Snapshot], study: Study, budget: Budget) -> Cheap | None:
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
    """Validation error against the least budget that would hold each net, before its constants are rounded."""
    errors = {least_budget(net, budget): error for net, error in front}
    return [{"budget": needed, "validation_nmse": error} for needed, error in errors.items()]


def _linear_filter(problem: Problem, budget: Budget, details: dict[str, Any]) -> Candidate:
    """The latest inputs, as many as the readout can weigh."""
    count = min(budget.multiplications // problem.output_count, budget.readout + 1, 1024)
    if budget.fixed_readout:
        count //= 3
    lags, channels = np.divmod(np.arange(max(count, 1)), problem.input_count)
    g = Builder()
    return Candidate(
        g.build(states=g.input("input", problem.input_count)[channels].delayed(lags)), None, details
    )
