"""x[t] = mix[t] + a1 x[t - span] + a2 x[t - 2 span], with one or two stable poles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hwres.families.grown.cell import Cell, Wiring
from hwres.families.grown.network import Network
from hwres.families.grown.pool import Pool
from hwres.learn import Draft, Sum

DC_GAIN, NYQUIST_GAIN = 2**16, 2**5  # the largest; each doubling costs the state a bit


@dataclass(frozen=True)
class Filter(Cell):
    slowest: int = 2048  # the longest time constant

    SHARE = 0.12

    @classmethod
    def of(cls, network: Network, mix: Cell, poles: Sequence[float]) -> Self:
        allowed = cls(slowest=network.memory).stable(poles)
        return cls(mix.terms, mix.pair, poles=tuple(map(network.weight, allowed)), slowest=network.memory)

    @classmethod
    def propose(cls, pool: Pool, parent: int) -> Self | None:
        network, rng, kind = pool.network, pool.rng, pool.rng.random()
        radius = 1 - 2 ** -rng.uniform(0.7, math.log2(network.memory) if rng.random() < 0.3 else 4)
        resonant = [2 * radius * math.cos(math.pi * rng.random() ** 2), -(radius**2)]
        mix = Cell((network.term(parent, 0, 1 - radius),), network.cells[parent].pair)
        return cls.of(network, mix, [radius] if kind < 0.55 else [-radius] if kind < 0.6 else resonant)

    def write(self, g: Draft, wiring: Wiring) -> Sum:
        g.constrain(self.poles, self.stable)
        past = (g.weighted(pole, wiring.own, age * self.span) for age, pole in enumerate(self.poles, 1))
        return g.sum("filter", sum(past, wiring.mix), wiring.own)

    def stable(self, poles: Sequence[float]) -> list[float]:
        radius = 1 - 1 / self.slowest
        a2 = min(max(sum(poles[1:]), -(radius**2)), 1 - 1 / NYQUIST_GAIN)
        a1 = poles[0] * (math.sqrt(a2 / poles[1]) if a2 < 0 else 1)  # a resonance keeps its frequency
        limit, edge = radius - a2 / radius, 1 - a2  # the gain is 1 / (edge - a1) at DC
        a1 = min(max(a1, -limit, 1 / NYQUIST_GAIN - edge), limit, edge - 1 / DC_GAIN)
        return [a1, a2][: len(poles)]

    def memory(self, network: Network) -> float:
        a1, a2, *_ = *(network.weights[pole] for pole in self.poles), 0.0
        radius = math.sqrt(-a2) if a1 * a1 < -4 * a2 else (abs(a1) + math.sqrt(a1 * a1 + 4 * a2)) / 2
        return self.span / max(1 - radius, 1 / DC_GAIN)

    def looking_ahead(self, network: Network, span: int) -> Self:
        near = np.array([1, *(-network.weights[pole] for pole in self.poles)])
        terms, far = network.scattered(self, near, span)
        return replace(self, terms=terms, poles=tuple(map(network.weight, far)), span=span)
