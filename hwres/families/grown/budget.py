"""What a network will cost once its constants are rounded, and how cost weighs against error."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from hwres.errors import InputError
from hwres.families.grown.cell import ONE, START, Cell, Term, Wiring
from hwres.families.grown.network import Network
from hwres.families.grown.writing import NetworkFit
from hwres.families.settings import Settings
from hwres.fixed.prices import ADDERS_PER_MULTIPLICATION, TILE_BITS, Prices
from hwres.graph import Op
from hwres.learn import Batch, Draft
from hwres.learn.rounding import Room

SIGNIFICANCE = 6.0  # a weight must explain this many samples' worth of noise
BUDGET_PER_OUTPUT, LARGEST_DEFAULT = 64, 1024  # without a budget
LEAST_DIGITS, OUTPUT_ADDERS = 1.5, 4
SHORT_MEMORY = 16  # each doubling of a time constant beyond this counts as one more weight


class Cost(NamedTuple):
    products: float = 0
    adders: float = 0  # all logic, at the budget's prices
    weights: float = 0


def total(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(sum, zip(*costs, strict=True)))


def significance(batch: Batch) -> float:
    return max(SIGNIFICANCE, 2 * batch.correlation)


def usual_adders(limit: int) -> int:
    """A budget allows many more adders than are worth their logic, so growth stops well short of the cap."""
    return min(ADDERS_PER_MULTIPLICATION * limit, max(160, 3 * limit))


@cache
def _equation(kind: Any, width: int, poles: int, operands: tuple[int, ...], prices: Prices) -> Cost:
    """The cost of a cell whose mix has one term, counted in the graph that it writes."""
    g = Draft(1, defaultdict(float))
    cell, x = kind(poles=tuple(range(poles))), g.inputs[0]
    for part in range(width):
        cell.write(g, Wiring(g.declare(), x, [[x] * parts for parts in operands], part))
    graph = g.build([])[0].graph
    own = np.arange(graph.size) > g.first[0][2]
    sums, terms = own & np.isin(np.arange(graph.size), graph.wires_with(Op.SUM)), graph.terms
    products, selects = np.count_nonzero(terms.right != ONE), np.count_nonzero(own & ~sums | graph.clip)
    summands = np.count_nonzero(sums[terms.wire]) - sums.sum() - width * poles
    logic = summands + prices.product * products + prices.select * selects + prices.wire * own.sum()
    return Cost(int(products), float(logic), poles)


@dataclass(frozen=True)
class Budget:
    """`price` is the share of the error that one more adder must remove; growth lowers it step by step."""

    multiplications: int
    adders: int  # the logic that growth may spend, by its own estimate
    most_adders: int  # the hard cap, which leaves room for constants that need more digits
    readout: int  # the most reloadable weights
    loop_delay: int = 1
    fixed_readout: bool = False
    prices: Prices = Prices()  # noqa: RUF009
    slow_loops: bool = True
    multipliers: float = math.inf  # for run-time products and reloadable weights together
    price: float = 0.0

    @classmethod
    def of(cls, settings: Settings, outputs: int) -> "Budget":
        limit = settings.budget or min(BUDGET_PER_OUTPUT * max(outputs, 2), LARGEST_DEFAULT)
        tiles = math.ceil(settings.bits / TILE_BITS) ** 2
        multiplications = limit // tiles
        if settings.units is not None and settings.units < outputs:
            raise InputError(f"a grown model of {outputs} outputs needs as many units, not {settings.units}")
        # Each output has one more state, which gathers its constant terms.
        readout = multiplications if settings.units is None else settings.units - outputs
        most = ADDERS_PER_MULTIPLICATION * limit
        options = settings.family_options(
            adders=None, multipliers=None, prices={}, nonlinear_loops=1, linear=0
        )
        adders, multipliers, prices = options["adders"], options["multipliers"], options["prices"]
        if not isinstance(prices, dict) or prices.keys() - set(Prices._fields):
            raise InputError(f"prices must give numbers for some of {', '.join(Prices._fields)}")
        if adders is not None and (
            not isinstance(adders, int) or adders < 1 or (adders > most and not prices)
        ):
            raise InputError(
                f"adders must be a whole number from 1 to {most:,} at this budget, not {adders!r}"
            )
        if multipliers is not None and (not isinstance(multipliers, int) or multipliers < 0):
            raise InputError(f"multipliers must be a whole number, not {multipliers!r}")
        return cls(
            multiplications,
            adders or usual_adders(limit),
            most,
            readout,
            settings.loop_delay,
            settings.fixed_readout,
            Prices(**prices),
            slow_loops=settings.loop_delay == 1 and bool(options["nonlinear_loops"]),
            multipliers=math.inf if multipliers is None else multipliers // tiles,
        )

    def share(self, fraction: float) -> "Budget":
        names = ("multiplications", "adders", "most_adders", "readout")
        shares: dict[str, Any] = {name: int(fraction * getattr(self, name)) for name in names}
        return replace(self, **shares, multipliers=fraction * self.multipliers)

    def generous(self, share: float = 1.0) -> "Budget":
        """For a network that has to be deep: this share of the hard cap, unless the user chose the adders."""
        usual = self.adders == usual_adders(self.most_adders // ADDERS_PER_MULTIPLICATION)
        return replace(self, adders=max(self.adders, int(share * self.most_adders))) if usual else self

    def products(self, net: Network) -> int:
        """The rest is for the readout and precise constants. A fixed readout is meant to spare DSPs."""
        share = 1 / 3 if self.fixed_readout and math.isinf(self.multipliers) else 3 / 4
        most = self.multipliers - net.output_count * (not self.fixed_readout)
        return int(max(0, min(share * self.multiplications, self.multiplications - net.output_count, most)))

    def room(self, net: Network) -> Room:
        """A model gets some reloadable weights even if it needs none, so that it can be retrained."""
        readout = int(
            max(min(self.readout, self.multipliers - self.cost(net).products - net.output_count), 0)
        )
        spare = self.multiplications - self.products(net) - net.output_count
        least = 0 if self.fixed_readout else max(0, min(spare, 12 * net.output_count, readout))
        return Room(self.multiplications, self._digits(net), readout, least, self.fixed_readout)

    def _digits(self, net: Network) -> int:
        """The adders for rounding. At a chip's prices, they are what the other logic leaves."""
        if self.prices == Prices():
            return self.most_adders
        bare, single = (
            replace(self, prices=self.prices._replace(constant=c)).cost(net).adders for c in (0, 1)
        )
        digits = max((self.adders - bare) / max(single - bare, 1), LEAST_DIGITS)
        counted = replace(self, prices=Prices(constant=digits, delay=0)).cost(net).adders
        return min(math.ceil(counted) + OUTPUT_ADDERS * net.output_count, self.most_adders)

    def term(self, net: Network, cell: Cell, term: Term, held: int = 0) -> Cost:
        """One more term, whose source is already `held` for so many samples."""
        adders = net.rows(cell, term) * (1 if term.source == ONE else self.prices.constant)
        line = max(self.prices.line(term.lag) - self.prices.line(held), 0)
        return Cost(0, adders + net.cells[term.source].width * line, 1)

    def cell(self, net: Network, cell: Cell) -> Cost:
        """Without the delay lines that it reads."""
        if not cell.reads:
            return Cost()
        operands = tuple(net.cells[term.source].width for term in cell.operands)
        kind: Any = type(cell)
        own = _equation(kind, cell.width, len(cell.poles), operands, self.prices)
        signals = sum(net.rows(cell, term) for term in cell.terms if term.source != ONE)
        if cell.plain and len(cell.terms) == 1 and signals:  # only wiring
            return Cost()
        poles = cell.width * len(cell.poles) * (self.loop_delay if cell.span == 1 else 1)
        adders = self.prices.constant * (max(signals - cell.width, 0) + poles)
        adders += sum(term.source == ONE for term in cell.terms)
        doublings = math.log2(min(max(cell.memory(net), SHORT_MEMORY), net.memory) / SHORT_MEMORY)
        weights = len(cell.terms) - (cell.SCALES and signals > 0) + own.weights + max(doublings, 0)
        return Cost(own.products, adders + own.adders, weights)

    def cost(self, net: Network) -> Cost:
        lines = sum(net.cells[name].width * self.prices.line(lag) for name, lag in longest_lags(net).items())
        return total([Cost(0, lines), *(self.cell(net, cell) for cell in net.cells.values())])

    def load(self, net: Network, cost: Cost | None = None) -> float:
        """The share of this budget that a network takes, by its scarcer resource."""
        cost = cost or self.cost(net)
        return max(cost.products / (self.products(net) + 1e-6), cost.adders / max(self.adders, 1e-6))

    def rate(self, net: Network) -> float:
        """The adders that a product is worth: more as products become the scarcer of the two."""
        cost = self.cost(net)
        scarcity = (cost.products / (self.products(net) + 1e-6) + 0.2) / (cost.adders / self.adders + 0.2)
        return min(max(ADDERS_PER_MULTIPLICATION * scarcity**2, 2.0), 64.0)

    def penalty(self, cost: Cost, samples: int) -> float:
        """The least gain that pays for `cost`, in samples' worth of noise."""
        rate = ADDERS_PER_MULTIPLICATION * (2 if self.fixed_readout else 0.5)
        return self.price * samples * (cost.adders + rate * cost.products)

    def score(self, fit: NetworkFit) -> float:
        """What growth minimises."""
        samples, cost = fit.residual.size, self.cost(fit.network)
        return (
            samples * math.log(fit.noise)
            + self.penalty(cost, samples)
            + significance(fit.batch) * cost.weights
        )

    def least(self, net: Network) -> int:
        """The smallest `--budget` that growth needs to reach this network, and at most this one."""
        cost, limit = self.cost(net), self.most_adders // ADDERS_PER_MULTIPLICATION

        def holds(smaller: int) -> bool:
            return replace(self.share(smaller / limit), adders=usual_adders(smaller)).load(net, cost) <= 1

        return bisect_left(range(limit), True, min(net.output_count, limit), key=holds)


def longest_lags(net: Network) -> dict[int, int]:
    longest: dict[int, int] = defaultdict(int)
    for cell in net.cells.values():
        for term in cell.reads:
            if term.lag > longest[term.source] and term.source > START:
                longest[term.source] = term.lag
    return longest
