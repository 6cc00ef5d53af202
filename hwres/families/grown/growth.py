"""Rounds of drawing, adopting, refining and pruning."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.choose import choose
from hwres.families.grown.draw import Nursery
from hwres.families.grown.net import Net, anchored
from hwres.families.grown.prune import prune
from hwres.families.grown.refine import Fit, refine
from hwres.families.grown.sheet import Sheet
from hwres.families.grown.study import Study

FIRST_PRICE = 0.01
WORTH = 0.04  # at the last price, spending every adder must remove this share of the error
PATIENCE = 3  # rounds without progress, at the last price, before growth ends
STALE = 20  # or rounds with no better validation error; one on a longer sheet counts for more
ROWS_PER_WEIGHT = 100  # with fewer, a longer sheet is taken if there is one
WILDEST = 2.0
FRIGHTS = 3  # this many wild rounds in a row count as one without progress
LEAST_GAIN = 0.003


class Snapshot(NamedTuple):
    net: Net
    error: float  # on the validation rows


def settled(net: Net, sheet: Sheet) -> Fit:
    """The fit of a net whose mixes are anchored."""
    fit = Fit(net, sheet)
    return Fit(anchored(net, fit.tape.sizes(fit.values)), sheet) if math.isfinite(fit.error) else fit


def trimmed(fit: Fit, budget: Budget) -> Fit:
    pruned = prune(fit, budget)
    return fit if pruned is fit else refine(pruned, 3, 3e-3)


class Growth:
    """One line of descent. `history` has the net after every round that improved it.

    The price of an adder starts high and falls whenever a round finds little at that price. So the net
    stays lean, and its history runs along the best trade of error against cost.
    """

    def __init__(
        self, study: Study, start: Net, budget: Budget, rng: np.random.Generator, price: float = FIRST_PRICE
    ):
        self.study, self.budget, self.rng = study, replace(budget, price=price / len(start.outputs)), rng
        self.level = self.stalls = self.frights = self.stale = 0
        self.work = 0.0
        self.history: list[Snapshot] = []
        self._keep(trimmed(refine(settled(start, study.sheet(0)), 4), replace(budget, price=0.0)))

    @property
    def best(self) -> Snapshot:
        return min(self.history, key=lambda snapshot: snapshot.error)

    @property
    def ended(self) -> bool:
        return self.stalls >= PATIENCE or self.stale >= STALE or not math.isfinite(self.fit.error)

    def advance(self, rounds: int, work: float = math.inf) -> "Growth":
        """Go on for so many rounds, or until the arithmetic done so far comes to `work`."""
        for _ in range(rounds):
            if self.ended or self.work >= work:
                break
            rows, record = self.fit.residual.size, self.best.error
            scarce = len(self.fit.free) * ROWS_PER_WEIGHT > rows or self.budget.price * rows < 2
            if self.level < self.study.top and (scarce or self.stalls >= 2):
                self.level += 1
                self._keep(trimmed(refine(Fit(self.fit.net, self.study.sheet(self.level)), 4), self.budget))
            self._adapt(self._round())
            self.stale = 0 if self.best.error < (1 - LEAST_GAIN) * record else self.stale + 1 + 2 * self.level
        return self

    def _adapt(self, gain: float | None) -> None:
        budget, rows = self.budget, self.fit.residual.size
        last_price = max(WORTH / budget.adders, 0.5 / rows if self.level == self.study.top else 0)
        self.frights = self.frights + 1 if gain is None else 0
        if gain is None and self.frights % FRIGHTS:
            return
        if gain and gain > max(4 * budget.price, LEAST_GAIN):
            self.stalls = 0
        elif budget.price > last_price and budget.load(self.fit.net) < 0.95:
            self.budget = replace(budget, price=budget.price / (2 if gain != 0 else 4))
        else:
            self.stalls += 1

    def _round(self) -> float | None:
        """The share of the error that was gained beyond the cost, or None if the gain made the net wild."""
        fit, budget = self.fit, self.budget
        self.work += fit.residual.size * (len(fit.free) + 150) ** 2
        if not np.isfinite(fit.gram).all():
            return 0.0
        count = 2 + 2 * len(fit.net.outputs) + len(fit.free) // (4 if budget.load(fit.net) < 0.9 else 8)
        grown = choose(Nursery(fit, self.rng), budget, count)
        if grown is None:
            return 0.0
        trial = trimmed(refine(settled(grown, fit.sheet), 6, 5e-3), budget)
        gain = (budget.score(fit) - budget.score(trial)) / fit.residual.size
        if not gain > 0:
            return 0.0
        if self.study.wildness(trial.net) > max(WILDEST, self.wildness):
            return None
        self._keep(trial)
        return gain

    def _keep(self, fit: Fit) -> None:
        self.fit = settled(fit.net, fit.sheet)
        self.wildness = self.study.wildness(self.fit.net)
        self.history.append(Snapshot(self.fit.net, self.study.error(self.fit.net)))
