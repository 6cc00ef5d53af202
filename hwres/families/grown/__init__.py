"""Grown reservoirs: draw random cells, keep those that help, and refine them together.

`search` races several `starts`. Each `network` of `cells` grows in rounds (`growth`) of `candidates`,
`choose` and `prune`. `hwres.learn` trains what the cells write, and `finishing` rounds the best.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.data import TrainingData
from hwres.families.grown.finishing import finished
from hwres.families.grown.growth import Snapshot, trimmed
from hwres.families.grown.margins import widened
from hwres.families.grown.outputs import grouped, needs_groups
from hwres.families.grown.search import search
from hwres.families.grown.shallow import shallow
from hwres.families.grown.starts.linear import StateSpace, state_spaces, undifferenced
from hwres.families.grown.writing import fitted, normalised_fit
from hwres.families.problem import Candidate, Problem
from hwres.learn.safety import TRIED
from hwres.progress import log

LEARNS_START = True
SIZE_PENALTY, UNBUDGETED_PENALTY = 0.005, 0.05  # the share of the error given up to save the whole budget
SMALLER = 0.75
MOST_FAILURES = 8  # networks with slow loops that are tried for safety


def propose(problem: Problem) -> Iterator[Candidate]:
    """Grown networks, and the linear and shallow ones of the same budget that they have to beat."""
    budget = Budget.of(problem.settings, problem.output_count)
    with np.errstate(all="ignore"):  # wild trial steps overflow, and are then rejected by their error
        grown = grouped(problem, budget, _grown) if needs_groups(problem) else _grown(problem, budget)
    yield from grown
    curve = {"curve": grown[0].details["curve"]} if grown and "curve" in grown[0].details else {}
    for graph in shallow(problem, budget):
        yield Candidate(graph, None, curve)


def _grown(problem: Problem, budget: Budget) -> list[Candidate]:
    """The best network, a smaller one in case that loses much in fixed point, and the best linear one."""
    data = TrainingData(problem)
    models = state_spaces(data.simpler)
    linear = _linear(models, data, budget)
    found = [] if problem.settings.options.get("linear") else search(data, budget, models)
    penalty = SIZE_PENALTY if problem.settings.budget else UNBUDGETED_PENALTY
    luck = 1 / data.validation.targets.size  # the share of the error that a weight can gain by chance

    def merit(snapshot: Snapshot) -> float:
        net = snapshot.network
        return math.log(snapshot.rank) + luck * budget.cost(net).weights + penalty * budget.load(net)

    details, most, failures = {"curve": _curve(found + linear, budget)}, math.inf, 0
    candidates: list[Candidate] = []
    for snapshot in sorted(found, key=merit):
        adders, risky = budget.cost(snapshot.network).adders, snapshot.network.has_slow_loop
        if len(candidates) < 2 and adders < most and not (risky and failures >= MOST_FAILURES):
            candidate = _candidate(snapshot, data, budget, details)
            log.debug("finish %s %s %s", snapshot[1:], budget.cost(snapshot.network), bool(candidate))
            failures += candidate is None
            if candidate:
                candidates.append(candidate)
                most = SMALLER * adders
                if candidate.weights is not None and not (snapshot.final or data.margins or data.frozen):
                    return candidates  # its margins were widened, which a rival chosen by error would undo
    return candidates + list(filter(None, (_candidate(each, data, budget, details) for each in linear)))


def _linear(models: list[StateSpace], data: TrainingData, budget: Budget) -> list[Snapshot]:
    found = []
    for model in models:
        fit = trimmed(normalised_fit(fitted(undifferenced(model.network, model.data), data.batch())), budget)
        found.append(Snapshot.of(fit.network, data))
    found = [each for each in found if math.isfinite(each.error) and budget.load(each.network) <= 1]
    return sorted(found, key=lambda each: each.rank * 1.01 ** budget.cost(each.network).weights)[:1]


def _candidate(
    snapshot: Snapshot, data: TrainingData, budget: Budget, details: dict[str, Any]
) -> Candidate | None:
    net, batch = snapshot.network, data.whole
    if snapshot.final:  # rounding is to keep it as it is
        batch = replace(batch, targets=fitted(net, batch).outputs, floor=snapshot.error, margins=None)
    else:
        net, batch = widened(net, batch, data.problem.rng(5))
    # Wider margins cost error, so a readout or a rival chosen by error would undo them.
    noisier = not snapshot.final and batch is not data.whole
    if not (written := finished(net, data, batch, replace(budget, readout=0) if noisier else budget)):
        return None
    own_loss = noisier or data.margins or data.frozen or (snapshot.final and data.problem.slow)
    return Candidate(
        written.graph,
        written.mask,
        details | ({"tried": TRIED} if net.has_slow_loop else {}),
        weights=written.weights if own_loss else None,
        handicap=snapshot.rank / snapshot.error,
    )


def _curve(snapshots: list[Snapshot], budget: Budget) -> list[dict[str, Any]]:
    """Validation error against the least budget that holds each network, before its constants are rounded."""
    errors: dict[int, float] = {}
    for needed, error in sorted((budget.least(each.network), each.error) for each in snapshots):
        if error < min(errors.values(), default=math.inf):
            errors[needed] = error
    return [{"budget": needed, "validation_nmse": error} for needed, error in errors.items()]
