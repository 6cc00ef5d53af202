"""SigSAS: section II of "Discrete-time signatures and randomness in reservoir computing"."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import dia_array, diags_array

from hwres.engine import Runner
from hwres.errors import InputError
from hwres.families import sigsas as family
from hwres.families.settings import Settings
from hwres.fixed import DEFAULT_BITS, Port
from hwres.graph import Graph
from hwres.graph.netlist import Reals
from hwres.model import Model, from_graph
from hwres.model.scaling import channel_names
from hwres.theory.volterra import Volterra, windows

MAX_DIMENSION = 2**24
ROUNDING_ROOM = 1.125


def power_sum(bound: float, degree: int) -> float:
    """M~ of (11): 1 + M + ... + M^p. The paper's quotient is 0 / 0 at M = 1."""
    return float(sum(bound**power for power in range(degree + 1)))


@dataclass(frozen=True)
class SigSAS:
    """x[t] = lambda pi(x[t-1]) (x) z~[t] + z0[t], equation (9), for one input within +-`bound`.

    `degree` is p, `lag` is l, `decay` is lambda and `bound` is M. `index_set` is I0, counted from 1
    and everything by default, and `sign` is the r of (33). States are in lexicographic order.
    """

    degree: int
    lag: int
    decay: float
    bound: float = 1.0
    index_set: Collection[int] | None = None
    sign: int = 1

    def __post_init__(self) -> None:
        family.check(self.degree, self.lag, self.decay, self.index_set)
        if self.sign not in (1, -1) or not self.bound > 0:
            raise InputError(
                f"the sign must be 1 or -1 and the bound positive, not {self.sign} and {self.bound}"
            )
        if self.dimension > MAX_DIMENSION:
            raise InputError(f"this SigSAS has {self.dimension:,} states; the limit is {MAX_DIMENSION:,}")

    @property
    def dimension(self) -> int:
        """N = (p + 1)^(l + 1)."""
        return int((self.degree + 1) ** (self.lag + 1))

    @property
    def contraction(self) -> float:
        """The constant lambda M~ of (11)."""
        return self.decay * power_sum(self.bound, self.degree)

    @property
    def radius(self) -> float:
        """L of (12), which bounds the norm of the state."""
        if self.contraction >= 1:
            raise InputError(f"(12) needs lambda M~ under 1, not {self.contraction:.4g}")
        return power_sum(self.bound, self.degree) / (1 - self.contraction)

    @property
    def selection(self) -> Reals:
        """The diagonal of r S^c in (34): the sign for the powers in I0, else 0."""
        return self.sign * family.driven(self.degree + 1, self.index_set)

    def step(self, state: Reals, value: ArrayLike) -> Reals:
        """The state map (10)."""
        powers = np.vander(np.ravel(value), self.degree + 1, increasing=True)[0]
        result = self.decay * np.kron(state[: self.dimension // len(powers)], powers)
        result[: len(powers)] += self.selection * powers
        return np.asarray(result, float)

    def graph(self) -> Graph:
        """The system as hardware computes it; its input stands for z / bound."""
        shape = self.degree, self.lag, self.decay
        return family.sigsas(*shape, index_set=self.index_set, sign=self.sign, bound=self.bound)

    def run(self, inputs: ArrayLike) -> Reals:
        """The states, time by N, from the recursion (9). The input is zero before the start."""
        graph = self.graph()
        return Runner(graph).run(windows(inputs, 0)[:, 0] / self.bound, graph.states).values

    def monomials(self, inputs: ArrayLike) -> Reals:
        """z^ of (7), time by N: every product of powers of the last l + 1 inputs."""
        recent = windows(inputs, self.lag)[:, :, 0]
        result = np.ones((len(recent), 1))
        for values in recent.T[::-1]:
            powers = np.vander(values, self.degree + 1, increasing=True)
            result = (result[:, :, None] * powers[:, None]).reshape(
                len(recent), result.shape[1] * powers.shape[1]
            )
        return result

    def matrix(self) -> dia_array:
        """A of (14), which is diagonal: each state is a multiple of its own monomial.

        A monomial whose oldest input lies j samples back gets lambda^(j+1) / (1 - lambda) from the
        terms of (13) that reach further, and lambda^j more if that input's power is in I0.
        """
        weights = [np.array([self.sign / (1 - self.decay)])]
        for age in range(self.lag + 1):
            by_power = self.decay**age * (self.sign * self.decay / (1 - self.decay) + self.selection[1:])
            weights.append(np.repeat(by_power, (self.degree + 1) ** age))
        return diags_array(np.concatenate(weights))

    def closed_form(self, inputs: ArrayLike) -> Reals:
        """The filter (13), time by N, computed as (14)."""
        return np.asarray(self.monomials(inputs) * self.matrix().diagonal())

    def readout(self, series: Volterra) -> Reals:
        """Theorem II.4: the W, N by outputs, with which `states @ W` is the series. Nothing is trained."""
        if series.channels != 1 or series.degree > self.degree or series.lag > self.lag:
            raise InputError(
                f"a SigSAS of degree {self.degree} and lag {self.lag} has one input, and cannot hold a "
                f"series of degree {series.degree} and lag {series.lag} in {series.channels}"
            )
        weights = np.zeros((self.dimension, len(series.kernels[0])))
        for order, kernel in enumerate(series.kernels):
            # (50): a factor z[t - m] raises the digit of lag m in the monomial's index by one.
            monomial = ((self.degree + 1) ** np.indices(kernel.shape[:order])).sum(axis=0)
            np.add.at(weights, monomial, kernel)
        return np.asarray(weights / self.matrix().diagonal()[:, None])

    def model(self, series: Volterra, bits: int = DEFAULT_BITS) -> Model:
        """The series in fixed point, ready to export. The output ports hold whatever it can reach."""
        weights = self.readout(series)
        reach = sum(
            np.abs(kernel).reshape(-1, weights.shape[1]).sum(axis=0) * self.bound**order
            for order, kernel in enumerate(series.kernels)
        )
        ends = ROUNDING_ROOM * np.where(reach, reach, 1)
        names = channel_names(None, len(ends), "y")
        outputs = tuple(Port.spanning(name, bits, -end, end) for name, end in zip(names, ends, strict=True))
        inputs = (Port.spanning("u", bits, -self.bound, self.bound),)
        settings = Settings(family="sigsas", degree=self.degree, bits=bits)
        return from_graph(self.graph(), inputs, weights.T, np.zeros(len(ends)), outputs, settings)
