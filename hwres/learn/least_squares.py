"""Levenberg-Marquardt over every free weight of a graph at once, and its form for long recordings."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from hwres.engine.threads import in_threads
from hwres.graph.netlist import ONE, Flags, Integers, Reals
from hwres.learn.batches import Batch
from hwres.learn.kernels import Signals
from hwres.learn.losses import behind
from hwres.learn.tape import Tape
from hwres.learn.trainable import Trainable

LEAST_DAMPING = 1e-9
PRIOR = 0.3  # the size expected of one term's share of the output, where the target's is 1
LARGEST_SHARE = 10.0
MOST_PENALTY = 0.1  # as a share of the error
DESCENT_DAMPING = 1e-2, 2e-4  # at first and at last
GRAM_ROWS, THREADED_VALUES = 2048, 1_000_000


@dataclass(frozen=True, eq=False)
class Fit:
    """Weights on a batch: the signals and the error, and on demand the least-squares problem around them."""

    trainable: Trainable
    tape: Tape
    batch: Batch
    weights: Reals

    @classmethod
    def of(cls, trainable: Trainable, batch: Batch) -> "Fit":
        return cls(trainable, Tape(behind(trainable, batch.frozen)), batch, trainable.weights)

    @property
    def trained(self) -> Trainable:
        return replace(self.trainable, weights=self.weights)

    @cached_property
    def free(self) -> Integers:
        return np.flatnonzero(self.trainable.free)

    @property
    def free_values(self) -> Reals:
        return self.weights[self.free]

    @cached_property
    def values(self) -> Signals:
        return self.tape.run(self.batch, self.weights)

    @property
    def outputs(self) -> Signals:
        """At the scored rows, and behind the frozen graph."""
        return np.asarray(self.values[self.tape.outputs][:, self.batch.rows].T)

    @cached_property
    def residual(self) -> Signals:
        targets, margins = self.batch.targets, self.batch.margins
        return np.ravel(margins.shortfall(targets, self.outputs) if margins else targets - self.outputs)

    @cached_property
    def error(self) -> float:
        error = float(np.mean(np.square(self.residual, dtype=np.float64)))
        return error if error < 1e20 else math.inf

    @property
    def noise(self) -> float:
        """The error, but no less than what can be reached."""
        return self.error + self.batch.floor

    @cached_property
    def jacobian(self) -> Signals:
        nudges = self.tape.weight_perturbations(self.free)
        return self.counted(self.tape.sensitivities(self.batch, self.weights, self.values, nudges))

    def counted(self, derivatives: Signals) -> Signals:
        """Derivatives of the outputs as those of the residual, in place."""
        if self.batch.margins:
            derivatives[self.residual == 0] = 0
        return derivatives

    @cached_property
    def gram(self) -> Reals:
        rows = self.jacobian[self.residual != 0] if self.batch.margins else self.jacobian

        def square(start: int) -> Reals:  # double precision, a cache-sized block at a time
            block = rows[start : start + GRAM_ROWS].astype(np.float64)
            return block.T @ block

        squares = in_threads(square, range(0, len(rows), GRAM_ROWS), rows.size > THREADED_VALUES)
        return sum(squares, np.zeros((len(self.free), len(self.free))))

    @cached_property
    def energy(self) -> Reals:
        return np.asarray(self.gram.diagonal() + 1e-12)

    @property
    def shrinkage(self) -> float:
        """The penalty on a term's own energy: large terms that cancel magnify rounding, and go wild."""
        return self.noise / (self.residual.size * PRIOR**2) + 4.0 ** (2 - (self.batch.bits or 32))

    @cached_property
    def ridge(self) -> Reals:
        terms, marks, starting = self.trainable.graph.terms, self.trainable.marks, self.trainable.starting
        # A term that is far larger than the output is there for a reason, as are those before an integrator.
        largest = LARGEST_SHARE**2 * self.residual.size / (self.free_values**2 + 1e-300)
        ridge = self.shrinkage * np.minimum(self.gram.diagonal(), largest)
        # In a loop, terms that cancel are the rule, and the scored rows may hardly see a start. Such a
        # weight is held to the size of the wire that it adds to.
        local = (self.tape.stepped[terms.wire] | starting) & np.isin(marks, self.free)
        if local.any():
            power = np.mean(np.square(self.values[:, :: self.batch.length // 1024 + 1]), axis=1)[
                self.tape.row
            ]
            share = np.where(starting, 1, power[terms.left]) / (power[terms.wire] + 1e-12)
            at = np.searchsorted(self.free, marks[local])
            # A cell that nothing reads yet must keep its weights, or it would never come into use.
            most = np.where(starting[local], np.inf, 0.01 * self.gram.diagonal()[at])
            ridge[at] = np.minimum(self.batch.correlation * self.noise * share[local], most)
        ridge[self.marking((terms.left == ONE) | (terms.left == terms.wire))] = 0
        # The penalty grows with the error, so it must stay the smaller part, or each would feed the other.
        allowed = MOST_PENALTY * self.noise * self.residual.size
        return np.asarray(ridge * min(1.0, allowed / float(ridge @ self.free_values**2 + 1e-300)))

    def marking(self, terms: Flags) -> Flags:
        """Which free weights these terms of the graph have."""
        return np.isin(self.free, self.trainable.marks[terms])

    def curvature(self, damping: float | Reals = LEAST_DAMPING) -> Reals:
        return np.asarray(self.gram + np.diag(self.ridge + damping * self.energy))

    def covariance(self, damping: float) -> Reals:
        """The inverse of the curvature: how the weights can make up for each other."""
        scale = np.sqrt(np.outer(self.energy, self.energy))
        inverse = np.linalg.inv(self.curvature(damping) / scale) / scale
        return np.asarray((inverse + inverse.T) / 2)

    def slope(self, near: "Fit") -> Reals:
        """The way downhill from a fit near this one, by this one's derivatives."""
        return np.asarray(near.residual @ self.jacobian - self.ridge * near.free_values)

    def moved(self, change: Reals) -> Self:
        weights = self.weights.copy()
        weights[self.free] += change
        return replace(self, weights=self.trainable.projected(weights))

    @property
    def is_sound(self) -> bool:
        """Whether there is something to train, and the derivatives are finite."""
        return math.isfinite(self.error) and len(self.free) > 0 and bool(np.isfinite(self.gram).all())


AnyFit = TypeVar("AnyFit", bound=Fit)


def refine(fit: AnyFit, steps: int, tolerance: float = 1e-3, damping: float = 1e-6) -> AnyFit:
    """Take up to `steps` steps, and stop early at one that gains less than `tolerance` of the error."""
    graph = fit.trainable.graph
    inner = ~fit.marking(np.isin(graph.terms.wire, graph.outputs))  # the readout is linear, and undamped
    for _ in range(steps):
        if not fit.is_sound:
            break
        before = _loss(fit, fit)
        for _ in range(8):
            trial = _step(fit, LEAST_DAMPING + damping * (inner | (damping > 1)))
            if _loss(fit, trial) < before:
                break
            damping *= 12
        else:
            break
        gain = 1 - _loss(fit, trial) / before
        fit, damping = trial, damping / 8
        if gain < tolerance:
            break
    return fit


def _loss(around: Fit, fit: Fit) -> float:
    return float(fit.error * fit.residual.size + around.ridge @ fit.free_values**2)


def _step(fit: AnyFit, damping: Reals) -> AnyFit:
    """One step, then a correction with the same derivatives: it follows a curved valley at little cost."""
    try:
        factor = cho_factor(fit.curvature(damping), check_finite=False)
    except LinAlgError:
        return fit

    def onward(start: AnyFit) -> AnyFit:
        return start.moved(cho_solve(factor, fit.slope(start), check_finite=False))

    first = onward(fit)
    if first.error > 1e3:
        return first
    return min(first, onward(first), key=lambda trial: _loss(fit, trial))


def descend(fit: AnyFit, batches: Iterable[tuple[Batch, float]]) -> AnyFit:
    """A Gauss-Newton step on each batch, of the share that comes with it, by curvature averaged over many.

    That serves recordings too long for one batch, in the memory of one, and its noise escapes poor minima.
    """
    curvature = np.zeros((len(fit.free),) * 2)
    for count, (batch, share) in enumerate(batches, 1):
        fit = replace(fit, batch=batch)
        jacobian, size = fit.jacobian, fit.residual.size
        half = jacobian.reshape(len(batch.rows), -1, len(fit.free))[::2].reshape(-1, len(fit.free))
        gram = half.T @ half / len(half)  # it is averaged, so half of the rows will do
        if not np.isfinite(gram).all():
            continue
        curvature += (gram - curvature) * max(1 / count, 0.1)
        energy = curvature.diagonal()
        damping = max(DESCENT_DAMPING[0] * 0.98**count, DESCENT_DAMPING[1])
        damped = curvature + np.diag(damping * (energy + 0.3 * np.median(energy)) + 1e-12)
        change = share * np.linalg.solve(damped, fit.residual @ jacobian / size)
        for _ in range(4):
            trial = fit.moved(change)
            if trial.error < fit.error:
                fit = trial
                break
            change /= 3
    return fit
