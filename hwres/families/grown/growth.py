"""Rounds of drawing, adopting, refining and pruning."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.candidates import Candidates
from hwres.families.grown.choose import choose
from hwres.families.grown.data import TrainingData
from hwres.families.grown.finishing import is_safe
from hwres.families.grown.network import Network
from hwres.families.grown.prune import prune
from hwres.families.grown.writing import NetworkFit, fitted, normalised_fit
from hwres.learn import refine

FIRST_PRICE = 0.01
WORTH = 0.04  # at the last price, spending every adder must remove this share of the error
PATIENCE = 3  # rounds without progress, at the last price, before growth ends
STALE = 20  # or rounds with no better validation error; one on a longer batch counts for more
ROWS_PER_WEIGHT = 100  # with fewer, a longer batch is taken if there is one
OVERFITTED = 1.25  # and so it is once the validation error has fallen behind by this factor
MOST_OVERLOAD, MOST_UNSAFE = 2.0, 4
REJECTIONS = 3  # this many rounds in a row that go wild on loud input count as one without progress
STEPPED = 1500  # the work of a weight in a loop, for each sample, in the units of `work`
LEAST_GAIN, BRISK_GAIN = 0.003, 0.03  # of a round; the price falls unless it gains the second
SLOW_LOOP, NO_FORGETTING = 1.3, 2.0  # the factors by which such networks have to be better, to be kept


class Snapshot(NamedTuple):
    network: Network
    error: float  # on the validation rows
    rank: float  # the error, with a handicap for what makes a core slow, lets it drift, or flatters it
    final: bool = False  # refining it on one batch would make it worse

    @classmethod
    def of(cls, net: Network, data: TrainingData, chosen: int = 0) -> "Snapshot":
        """Weights that were `chosen` among many candidates flatter the error three times as much."""
        error, handicap = data.error(net), data.optimism(len(net.weights) - len(net.fixed) + 2 * chosen)
        handicap *= (SLOW_LOOP if net.has_slow_loop else 1) * (1 if net.forgets else NO_FORGETTING)
        return cls(net, error, error * handicap)


def trimmed(fit: NetworkFit, budget: Budget) -> NetworkFit:
    pruned = prune(fit, budget)
    return fit if pruned is fit else refine(pruned, 3, 3e-3)


class Growth:
    """One search run. `history` has the network after every round that improved it.

    The price of an adder starts high and falls whenever a round finds little at that price. So the network
    stays lean, and its history runs along the best trade of error against cost.
    """

    def __init__(
        self,
        data: TrainingData,
        start: Network,
        budget: Budget,
        rng: np.random.Generator,
        feedback: bool,
        price: float = FIRST_PRICE,
        level: int = 0,
    ) -> None:
        self.data, self.budget, self.rng = data, replace(budget, price=price / len(start.outputs)), rng
        self.feedback = feedback
        self.level, self.idle, self.rejected, self.stale = level, 0, 0, 0
        self.gaps: list[float] = []  # validation error over training error, on the present batch
        self.work, self.unsafe = 0.0, 0
        self._safe: Snapshot | None = None
        self.history: list[Snapshot] = []
        self._keep(
            trimmed(refine(normalised_fit(fitted(start, data.batch(level))), 4), replace(budget, price=0.0))
        )

    @property
    def best(self) -> Snapshot:
        return min(self.history, key=lambda snapshot: snapshot.rank)

    @property
    def ended(self) -> bool:
        return (
            self.idle >= PATIENCE
            or self.stale >= STALE
            or self.unsafe >= MOST_UNSAFE
            or not math.isfinite(self.fit.error)
        )

    @property
    def leaves_noise(self) -> bool:
        """Whether the last round was of no use, and the residual is white."""
        residual = self.fit.residual.reshape(self.fit.batch.targets.shape).astype(float)
        likeness = np.array([np.vdot(residual[lag:], residual[:-lag]) for lag in range(1, 9)])
        return self.stale > 0 and np.mean(likeness**2) * residual.size < 4 * np.sum(residual**2) ** 2

    def rejects_best(self) -> bool:
        """Try the best network's loops, if that is still to do, and forget it if they are unsafe.

        Its descendants seldom mend that, so after a few the run ends, and keeps only what has no such loop.
        """
        best = self.best
        if best is self._safe or self.unsafe >= MOST_UNSAFE or is_safe(best.network, self.data):
            self._safe = best
            return False
        self.unsafe += 1
        self.history = [
            each._replace(rank=math.inf)
            if each is best or (self.unsafe >= MOST_UNSAFE and each.network.has_slow_loop)
            else each
            for each in self.history
        ]
        return True

    def advance(self, rounds: int, work: float = math.inf) -> "Growth":
        """Go on for so many rounds, or until the arithmetic done so far comes to `work`."""
        for _ in range(rounds):
            if self.ended or self.work >= work:
                break
            rows, record = self.fit.residual.size, self.best.rank
            scarce = len(self.fit.free) * ROWS_PER_WEIGHT > rows or self.budget.price * rows < 2
            flattered = self.gaps[-1] > OVERFITTED * np.median(self.gaps)
            if self.level < self.data.top and (scarce or flattered or self.idle >= 2):
                self.level, self.gaps = self.level + 1, []
                self._keep(
                    trimmed(refine(replace(self.fit, batch=self.data.batch(self.level)), 4), self.budget)
                )
            self._adapt(self._round())
            self.stale = 0 if self.best.rank < (1 - LEAST_GAIN) * record else self.stale + 1 + 2 * self.level
            self.stale += 2 * self.leaves_noise
        return self

    def _adapt(self, gain: float | None) -> None:
        budget, rows = self.budget, self.fit.residual.size
        last_price = max(WORTH / budget.adders, 0.5 / rows if self.level == self.data.top else 0)
        self.rejected = self.rejected + 1 if gain is None else 0
        if gain is None and self.rejected % REJECTIONS:
            return
        useful = bool(gain and gain > max(4 * budget.price, LEAST_GAIN))
        brisk = useful and gain is not None and gain > BRISK_GAIN
        if not brisk and budget.price > last_price and budget.load(self.fit.network) < 0.95:
            self.budget = replace(budget, price=budget.price / (2 if gain != 0 else 4))
        elif not useful:
            self.idle += 1
        self.idle *= not useful

    def _round(self) -> float | None:
        """The share of the error that was gained beyond the cost, or None if the network went wild."""
        fit, budget = self.fit, self.budget
        self.work += fit.residual.size * (len(fit.free) + 150) ** 2
        self.work += fit.batch.length * len(fit.free) * STEPPED * fit.network.has_slow_loop
        if not fit.is_sound:
            return 0.0
        count = (
            2 + 2 * len(fit.network.outputs) + len(fit.free) // (4 if budget.load(fit.network) < 0.9 else 8)
        )
        grown = choose(Candidates(fit, self.data, self.rng, self.feedback), budget, count)
        if grown is None:
            return 0.0
        trial = trimmed(refine(normalised_fit(fitted(grown, fit.batch)), 6, 5e-3), budget)
        gain = (budget.score(fit) - budget.score(trial)) / fit.residual.size
        if not gain > 0:
            return 0.0
        if (overload := self.data.overload(trial.network)) > max(MOST_OVERLOAD, self.overload):
            return None
        self._keep(trial, overload)
        return gain

    def _keep(self, fit: NetworkFit, overload: float | None = None) -> None:
        self.fit = normalised_fit(fit)
        self.overload = overload or self.data.overload(self.fit.network)
        grown = len(fit.weights) - len(self.history[0].network.weights) if self.history else 0
        self.history.append(Snapshot.of(self.fit.network, self.data, max(grown, 0)))
        self.gaps.append(self.history[-1].error / self.fit.noise)
