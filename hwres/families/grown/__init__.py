"""Grown reservoirs: draw random cells, keep those that help, and refine them together.

`search` finds nets (`net`) in rounds (`growth`) of `draw`, `choose`, `refine` and `prune`. The best is given
cheap `constants` and written as a graph (`emit`).
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.constants import cheapen, look_ahead
from hwres.families.grown.emit import emit
from hwres.families.grown.growth import Snapshot
from hwres.families.grown.search import search
from hwres.families.grown.study import Study
from hwres.families.problem import Candidate, Problem
from hwres.families.settings import Settings
from hwres.fixed.cost import ADDERS_PER_MULTIPLICATION, TILE_BITS
from hwres.graph.builder import Builder

DEFAULT_BUDGET = 128
TIE = 0.003  # of nets whose validation errors differ by less than this share, the cheapest is taken
UNBUDGETED_TIE = 0.03


def propose(problem: Problem) -> Iterator[Candidate]:
    """The best grown net, and a plain linear filter of the same budget for it to beat."""
    settings = problem.settings
    settings.family_options()
    budget, study = _budget(settings), Study(problem)
    with np.errstate(all="ignore"):  # wild trial steps overflow, and are then rejected by their error
        front = _front(search(study, budget), budget)
        tie = 1 + (TIE if settings.budget else UNBUDGETED_TIE)
        good = [snapshot for snapshot in front if snapshot.error <= tie * front[-1].error]
        details = {"curve": _curve(front, budget)}
        nets = (look_ahead(snapshot.net, settings.loop_delay) for snapshot in good[:1] + front[: -len(good)][::-1])
        cheap = next(filter(None, (cheapen(net, study.whole, budget) for net in nets)), None)
        grown = cheap and emit(cheap, [study.whole, study.validation], study.loud, settings.bits)
    if grown:
        yield Candidate(*grown, details)
    yield _linear_filter(problem, budget, details)


def _budget(settings: Settings) -> Budget:
    limit = settings.budget or DEFAULT_BUDGET
    multiplications = limit // math.ceil(settings.bits / TILE_BITS) ** 2
    readout = multiplications if settings.units is None else settings.units - 1
    return Budget(multiplications, ADDERS_PER_MULTIPLICATION * limit, readout, settings.loop_delay, settings.fixed_readout)


def _front(snapshots: list[Snapshot], budget: Budget) -> list[Snapshot]:
    """The nets that validate better than every cheaper one, cheapest first."""
    front: list[Snapshot] = []
    for snapshot in sorted(snapshots, key=lambda snapshot: (budget.load(snapshot.net), snapshot.error)):
        if not front or snapshot.error < front[-1].error:
            front.append(snapshot)
    return front


def _curve(front: list[Snapshot], budget: Budget) -> list[dict[str, Any]]:
    """Validation error against the least budget that would hold each net, before its constants are rounded."""
    limit = budget.adders // ADDERS_PER_MULTIPLICATION
    errors = {max(math.ceil(budget.load(net) * limit), net.output_count): error for net, error in front}
    return [{"budget": needed, "validation_nmse": error} for needed, error in errors.items()]


def _linear_filter(problem: Problem, budget: Budget, details: dict[str, Any]) -> Candidate:
    """The latest inputs, as many as the readout can weigh."""
    count = min(budget.multiplications // problem.output_count, budget.readout + 1, 1024)
    if budget.fixed_readout:
        count //= 3
    lags, channels = np.divmod(np.arange(max(count, 1)), problem.input_count)
    g = Builder()
    return Candidate(g.build(states=g.input("input", problem.input_count)[channels].delayed(lags)), None, details)
