"""The structure that the search edits: a feed-forward net of mixes and products.

    mix[t]     = clamp(sum of weight * source[t - lag]) + a1 mix[t - span] + a2 mix[t - 2 span]
    product[t] = left[t - lag] * right[t - lag']

A mix has bounds (a hinge or a limiter) or poles (a filter), never both. With I/Q data a cell is either
real or a *phasor*, a pair of signals that turns with the input's phase. The product of two phasors is
their dot product, which is real.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

ONE = 0  # the cell that is always 1
UNIT = 0  # the weight that is always 1
OPEN = (-math.inf, math.inf)
HINGE = (0.0, math.inf)
LIMITER = (-1.0, 1.0)


class Kind(Enum):
    GIVEN = auto()  # the constant, or an input
    ECHO = auto()  # the hub one sample ago, limited: the only way to close a loop
    MIX = auto()
    PRODUCT = auto()


class Term(NamedTuple):
    source: int
    lag: int = 0
    weight: int = UNIT
    turn: int = 0  # a phasor is read as z, jz, conj(z) or j conj(z)


class Cell(NamedTuple):
    kind: Kind
    terms: tuple[Term, ...] = ()
    phasor: bool = False
    bounds: tuple[float, float] = OPEN
    poles: tuple[int, ...] = ()
    span: int = 1

    @property
    def width(self) -> int:
        return 2 if self.phasor else 1

    @property
    def plain(self) -> bool:
        return self.kind is Kind.MIX and self.bounds == OPEN and not self.poles

    @property
    def wiring(self) -> bool:
        """A mix of one term only delays and scales. It is kept as a place where terms can be added."""
        return self.plain and len(self.terms) == 1


@dataclass
class Net:
    """Cells, each after its sources. Terms name their weights, so that several can share one."""

    cells: dict[int, Cell]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...] = ()
    weights: dict[int, float] = field(default_factory=lambda: {UNIT: 1.0})
    fixed: frozenset[int] = frozenset({UNIT})
    hub: int | None = None
    serial: int = 0

    @classmethod
    def blank(cls, inputs: int, outputs: int, phasors: tuple[bool, bool] = (False, False)) -> "Net":
        """A net whose outputs are a bias. `phasors` says whether inputs, and outputs, are I/Q pairs."""
        net = cls({ONE: Cell(Kind.GIVEN)}, ())
        net.inputs = tuple(net.add(Cell(Kind.GIVEN, phasor=phasors[0])) for _ in range(inputs))
        turns = range(1 + phasors[1])
        net.outputs = tuple(
            net.mix([net.term(ONE, 0, 0.0, turn) for turn in turns], phasor=phasors[1])
            for _ in range(outputs)
        )
        return net

    def copy(self) -> "Net":
        return replace(self, cells=dict(self.cells), weights=dict(self.weights))

    def add(self, cell: Cell) -> int:
        self.serial += 1
        self.cells[self.serial] = cell
        return self.serial

    def weight(self, value: float) -> int:
        self.serial += 1
        self.weights[self.serial] = float(value)
        return self.serial

    def term(self, source: int, lag: int = 0, value: float = 1.0, turn: int = 0) -> Term:
        return Term(source, lag, self.weight(value), turn)

    def mix(
        self,
        terms: Iterable[Term],
        *,
        phasor: bool = False,
        bounds: tuple[float, float] = OPEN,
        poles: Iterable[float] = (),
    ) -> int:
        return self.add(Cell(Kind.MIX, tuple(terms), phasor, bounds, tuple(map(self.weight, poles))))

    def product(self, left: Term, right: Term) -> int:
        phasor = self.cells[left.source].phasor != self.cells[right.source].phasor
        return self.add(Cell(Kind.PRODUCT, (left, right), phasor))

    def rewire(self, name: int, terms: Iterable[Term]) -> None:
        self.cells[name] = self.cells[name]._replace(terms=tuple(terms))

    def extend(self, name: int, *terms: Term) -> None:
        self.rewire(name, self.cells[name].terms + terms)

    @property
    def pinned(self) -> tuple[int, ...]:
        """The cells whose timing and scale mean something outside the net."""
        return self.outputs if self.hub is None else (self.hub, *self.outputs)

    @property
    def output_count(self) -> int:
        return sum(self.cells[output].width for output in self.outputs)

    def rows(self, cell: Cell, term: Term) -> int:
        """How many real terms one term of `cell` stands for."""
        return self.cells[term.source].width if cell.phasor else 1

    def multipliers(self, cell: Cell) -> int:
        return max(self.cells[term.source].width for term in cell.terms) if cell.kind is Kind.PRODUCT else 0

    def ancestors(self, names: Iterable[int]) -> set[int]:
        """These cells and all that they read."""
        found, waiting = set(names), list(names)
        while waiting:
            for term in self.cells[waiting.pop()].terms:
                if term.source not in found:
                    found.add(term.source)
                    waiting.append(term.source)
        return found

    def slack(self) -> dict[int, int]:
        """The least delay from each cell to a pinned one: how far ahead a new term of it may look."""
        slack = dict.fromkeys(self.pinned, 0)
        for name in reversed(self.cells):
            for term in self.cells[name].terms if name in slack else ():
                delay = slack[name] + term.lag
                slack[term.source] = min(delay, slack.get(term.source, delay))
        return slack

    def causal(self) -> bool:
        """Whether there is no cycle, and no pinned cell reads the future."""
        try:
            _retimed(self, _order(self))
        except (CycleError, _Acausal):
            return False
        return True


class _Acausal(Exception):
    pass


def tidy(net: Net) -> Net:
    """The same function without dead cells, in order, and with every common delay moved downstream."""
    net = net.copy()
    _drop_zeros(net)
    net.cells = _retimed(net, _order(net))
    used = {UNIT}.union(*({t.weight for t in cell.terms} | set(cell.poles) for cell in net.cells.values()))
    net.weights = {name: value for name, value in net.weights.items() if name in used}
    net.fixed &= used
    return net


def anchored(net: Net, sizes: Mapping[int, float]) -> Net:
    """The same function, with the strongest weight of each inner mix fixed at a power of two.

    The scale of an inner mix is arbitrary, since its readers can undo it. Fixing it makes the fit well
    posed and one constant free. `sizes` are the cells' RMS values. No weight may be shared.
    """
    net, scales, fixed = net.copy(), dict.fromkeys(net.cells, 1.0), {UNIT}
    for name, cell in net.cells.items():
        if cell.kind is Kind.PRODUCT:
            scales[name] = math.prod(scales[term.source] for term in cell.terms)
        elif cell.kind is Kind.MIX:
            signals = [term for term in cell.terms if term.source != ONE]
            if signals and name not in net.outputs:
                anchor = max(signals, key=lambda term: abs(net.weights[term.weight]) * sizes[term.source])
                fixed.add(anchor.weight)
                weight = abs(net.weights[anchor.weight]) / scales[anchor.source]
                if name != net.hub and weight > 0 and sizes[name] > 0:
                    scales[name] = 2.0 ** round(math.log2(weight / sizes[name])) / weight
            for term in cell.terms:
                net.weights[term.weight] *= scales[name] / scales[term.source]
    net.fixed = frozenset(fixed)
    return net


def _order(net: Net) -> list[int]:
    given = [name for name, cell in net.cells.items() if cell.kind is Kind.GIVEN or cell.kind is Kind.ECHO]
    inner = sorted(net.ancestors(net.pinned).difference(given))
    sources = {name: [term.source for term in net.cells[name].terms] for name in inner}
    return given + [name for name in TopologicalSorter(sources).static_order() if name in sources]


def _drop_zeros(net: Net) -> None:
    zero: set[int] = set()
    for name in _order(net):
        cell = net.cells[name]
        live = [term for term in cell.terms if term.source not in zero]
        if cell.kind is Kind.PRODUCT and len(live) < 2:
            zero.add(name)
        elif cell.kind is Kind.MIX:
            net.rewire(name, live)
            if not live and name not in net.pinned:
                zero.add(name)


def _retimed(net: Net, order: list[int]) -> dict[int, Cell]:
    earlier: dict[int, int] = {}
    cells, pinned = {}, net.pinned
    for name in order:
        cell = net.cells[name]
        least = min((earlier[t.source] + t.lag for t in cell.terms if t.source != ONE), default=0)
        if name in pinned and least < 0:
            raise _Acausal
        shift = earlier[name] = 0 if name in pinned else least
        terms = tuple(
            t
            if t.source == ONE or earlier[t.source] == shift
            else t._replace(lag=earlier[t.source] + t.lag - shift)
            for t in cell.terms
        )
        cells[name] = cell._replace(terms=terms)
    return cells
