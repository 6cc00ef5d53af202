"""Levenberg-Marquardt over every free weight of a net at once: mixes, knots, poles and readout."""

import math
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from hwres.families.grown.kernels import Reals, Signals
from hwres.families.grown.net import ONE, Net
from hwres.families.grown.sheet import Sheet
from hwres.families.grown.tape import Tape

LEAST_DAMPING = 1e-9
PRIOR = 0.3  # the size expected of one term's share of the output, where the target's is 1


class Fit:
    """A net on a sheet: its signals and error, and on demand the least-squares problem around it."""

    def __init__(self, net: Net, sheet: Sheet, tape: Tape | None = None, theta: Reals | None = None) -> None:
        self.sheet, self.tape = sheet, tape or Tape(net)
        self.theta = self.tape.theta if theta is None else theta
        self.free, self.slots = self.tape.free, self.tape.slots
        self.values = self.tape.run(sheet, self.theta)
        self.residual = self.tape.residual(sheet, self.values)
        error = float(np.mean(np.square(self.residual, dtype=np.float64)))
        self.error = error if math.isfinite(error) and self.tape.stable(self.theta) else math.inf

    @cached_property
    def net(self) -> Net:
        net = self.tape.net.copy()
        net.weights = dict(zip(self.tape.names, self.theta.tolist(), strict=True))
        return net

    @property
    def free_values(self) -> Reals:
        return self.theta[self.slots]

    @property
    def noise(self) -> float:
        """The error, but no less than what words of this length can reach."""
        return self.error + 4.0 ** (6 - self.sheet.bits)

    @cached_property
    def jacobian(self) -> Signals:
        return self.tape.push(self.sheet, self.values, self.tape.weight_probes(self.free), self.theta)

    @cached_property
    def gram(self) -> Reals:
        gram = np.zeros((len(self.free), len(self.free)))
        for start in range(0, self.residual.size, 2048):  # double precision, a cache-sized block at a time
            block = self.jacobian[:, start : start + 2048].astype(np.float64)
            gram += block @ block.T
        return gram

    @cached_property
    def energy(self) -> Reals:
        energy: Reals = self.gram.diagonal() + 1e-12
        return energy

    @property
    def shrinkage(self) -> float:
        """The penalty on a term's own energy: large terms that cancel magnify rounding, and go wild."""
        return self.error / (self.residual.size * PRIOR**2) + 4.0 ** (2 - self.sheet.bits)

    @cached_property
    def ridge(self) -> Reals:
        cells = self.tape.net.cells.values()
        exempt = {p for c in cells for p in c.poles}
        exempt |= {t.weight for c in cells for t in c.terms if t.source == ONE}
        return np.asarray(self.shrinkage * self.energy * [name not in exempt for name in self.free])

    def curvature(self, damping: float | Reals = LEAST_DAMPING) -> Reals:
        curvature: Reals = self.gram + np.diag(self.ridge + damping * self.energy)
        return curvature

    def covariance(self, damping: float) -> Reals:
        """The inverse of the curvature: how the weights can make up for each other."""
        scale = np.sqrt(np.outer(self.energy, self.energy))
        inverse = np.linalg.inv(self.curvature(damping) / scale) / scale
        return np.asarray((inverse + inverse.T) / 2)

    def slope(self, near: "Fit") -> Reals:
        """The way downhill from a fit near this one, by this one's derivatives."""
        return np.asarray(self.jacobian @ near.residual - self.ridge * near.free_values)

    def moved(self, change: Reals) -> "Fit":
        theta = self.theta.copy()
        theta[self.slots] += change
        theta[self.slots] = self.tape.stabilised(theta)[self.slots]
        return Fit(self.tape.net, self.sheet, self.tape, theta)


def refine(fit: Fit, steps: int, tolerance: float = 1e-3) -> Fit:
    """Take up to `steps` steps, and stop early at one that gains less than `tolerance` of the error."""
    net = fit.tape.net
    readout = {term.weight for output in net.outputs for term in net.cells[output].terms}
    inner = np.array([name not in readout for name in fit.free])
    damping = 1e-6
    for _ in range(steps if math.isfinite(fit.error) and fit.free else 0):
        if not np.isfinite(fit.gram).all():
            break
        before = _loss(fit, fit)
        for _ in range(7):
            trial = _step(fit, LEAST_DAMPING + damping * inner)  # the readout is linear and needs no damping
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


def _step(fit: Fit, damping: Reals) -> Fit:
    """One step, then a correction with the same derivatives: it follows a curved valley at little cost."""
    factor = cho_factor(fit.curvature(damping), check_finite=False)

    def onward(start: Fit) -> Fit:
        return start.moved(cho_solve(factor, fit.slope(start), check_finite=False))

    first = onward(fit)
    if first.error > 1e3:
        return first
    return min(first, onward(first), key=lambda trial: _loss(fit, trial))
