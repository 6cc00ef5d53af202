"""The structure that the search edits: cells that read each other, with a delay wherever they feed back."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
from scipy.signal import lfilter

from hwres.families.grown.cell import ONE, START, UNIT, Cell, Term
from hwres.graph.netlist import Reals


@dataclass
class Network:
    """Cells, each after those that it reads without delay. Terms name their weights, and can share one.

    `memory` is the longest time constant that the data can teach.
    """

    cells: dict[int, Cell]
    inputs: tuple[int, ...] = ()
    outputs: tuple[int, ...] = ()
    weights: dict[int, float] = field(default_factory=lambda: {UNIT: 1.0})
    fixed: frozenset[int] = frozenset({UNIT})
    memory: int = 2048
    serial: int = START

    @classmethod
    def blank(cls, inputs: int, outputs: int, pairs: tuple[bool, bool] = (False, False)) -> "Network":
        """A network whose outputs are a bias. `pairs` says whether inputs, and outputs, are I/Q pairs."""
        net = cls({ONE: Cell(), START: Cell()})
        net.inputs = tuple(net.add(Cell(pair=pairs[0])) for _ in range(inputs))
        net.outputs = tuple(net.add(Cell(net.biases(pairs[1]), pairs[1])) for _ in range(outputs))
        return net

    def copy(self) -> "Network":
        return replace(self, cells=dict(self.cells), weights=dict(self.weights))

    def add(self, cell: Cell) -> int:
        self.serial += 1
        self.cells[self.serial] = cell
        return self.serial

    def weight(self, value: float) -> int:
        self.serial += 1
        self.weights[self.serial] = float(value)
        return self.serial

    def term(self, source: int, lag: int = 0, value: float = 1.0, rotation: int = 0) -> Term:
        return Term(source, lag, self.weight(value), rotation)

    def biases(self, pair: bool = False) -> tuple[Term, ...]:
        return tuple(self.term(ONE, 0, 0.0, rotation) for rotation in range(1 + pair))

    def rewire(self, name: int, terms: Iterable[Term]) -> None:
        self.cells[name] = replace(self.cells[name], terms=tuple(terms))

    def extend(self, name: int, *terms: Term) -> None:
        self.rewire(name, self.cells[name].terms + terms)

    def scattered(self, cell: Cell, near: Reals, span: int) -> tuple[tuple[Term, ...], Reals]:
        """The terms and poles of a cell's look-ahead form: 1 / near(z) = terms(z) / far(z^span)."""
        far = np.zeros(span * (len(near) - 1) + 1)
        far[::span] = np.poly(np.roots(near) ** span).real
        taps = lfilter([1], near, far)[: len(far) - len(near) + 1]
        drive = self.add(Cell(tuple(t for t in cell.terms if t.source != START), cell.pair))
        terms = [Term(drive), *(self.term(drive, lag, tap) for lag, tap in enumerate(taps) if lag)]
        for start in (term for term in cell.terms if term.source == START):
            value = self.weights[start.weight]
            terms += [
                self.term(START, start.lag + k, value * tap, start.rotation) for k, tap in enumerate(taps)
            ]
        return tuple(terms), -far[span::span]

    @property
    def given(self) -> tuple[int, ...]:
        return (ONE, START, *self.inputs)

    @property
    def output_count(self) -> int:
        return sum(self.cells[output].width for output in self.outputs)

    def rows(self, cell: Cell, term: Term) -> int:
        """How many real terms one term of `cell` stands for."""
        return self.cells[term.source].width if cell.pair else 1

    def ancestors(self, names: Iterable[int]) -> set[int]:
        """These cells and all that they read."""
        found, waiting = set(names), list(names)
        while waiting:
            for term in self.cells[waiting.pop()].reads:
                if term.source not in found:
                    found.add(term.source)
                    waiting.append(term.source)
        return found

    def dependencies(self, instant: bool = False) -> dict[int, frozenset[int]]:
        """The cells on which each one depends; with `instant`, those that reach it without delay."""
        sources = {n: {t.source for t in c.reads if t.lag <= 0 or not instant} for n, c in self.cells.items()}
        found: dict[int, frozenset[int]] = {}
        settled = False
        while not settled:
            before, forward = dict(found), False
            for name, read in sources.items():
                forward = forward or not read <= found.keys()
                found[name] = frozenset(read).union(*(found.get(source, ()) for source in read))
            settled = found == before or not (forward or before)
        return found

    def looped(self) -> set[int]:
        """The cells that feed back through a mix."""
        return {name for name, needs in self.dependencies().items() if name in needs}

    @property
    def has_slow_loop(self) -> bool:
        return any(cell.SLOW_LOOP for cell in self.cells.values()) or bool(self.looped())

    @property
    def forgets(self) -> bool:
        return all(cell.FORGETS for cell in self.cells.values())

    def pinned(self) -> set[int]:
        """The cells whose timing means something: outputs, loops, and states that have a start."""
        started = (name for name, cell in self.cells.items() if any(t.source == START for t in cell.terms))
        return {*self.outputs, *started, *self.looped()}

    def slack(self) -> dict[int, int]:
        """The least delay from each cell to a pinned one: how far ahead a new term of it may look."""
        slack = dict.fromkeys(self.pinned(), 0)
        for name in reversed(self.cells):
            for term in self.cells[name].reads if name in slack else ():
                delay = slack[name] + term.lag
                slack[term.source] = min(delay, slack.get(term.source, delay))
        return slack

    def is_causal(self) -> bool:
        """Whether every cycle has a delay, and no pinned cell reads the future."""
        try:
            simplified(self)
        except CycleError:
            return False
        return True


def simplified(net: Network) -> Network:
    """The same function without dead cells, in order, and with every common delay moved downstream."""
    net = ordered(net)
    _retime(net)
    return net


def ordered(net: Network) -> Network:
    """The same function from its very first sample, without dead cells, and in order."""
    net = net.copy()
    _drop_zeros(net)
    _order(net)
    used = {UNIT}.union(*({t.weight for t in cell.terms} | set(cell.poles) for cell in net.cells.values()))
    net.weights = {name: value for name, value in net.weights.items() if name in used}
    net.fixed &= used
    return net


def normalised(net: Network, sizes: Mapping[int, float]) -> Network:
    """The same function, with the strongest weight of each inner mix fixed at a power of two.

    The scale of an inner mix is arbitrary, since its readers can undo it. Fixing it makes the fit well
    posed and one constant free. `sizes` are the cells' RMS values. No weight may be shared.
    """
    net, scales, fixed = net.copy(), dict.fromkeys(net.given, 1.0), {UNIT}
    for name, cell in net.cells.items():
        signals = [term for term in cell.terms if term.source > START and term.source in scales]
        scale = 1.0 if cell.terms else math.prod(scales.setdefault(t.source, 1.0) for t in cell.operands)
        if signals and cell.SCALES and name not in net.outputs and name not in scales:
            anchor = max(signals, key=lambda term: abs(net.weights[term.weight]) * sizes[term.source])
            weight = abs(net.weights[anchor.weight]) / scales[anchor.source]
            if weight > 0 and sizes[name] > 0:
                fixed.add(anchor.weight)
                scale = 2.0 ** round(math.log2(weight / sizes[name])) / weight
        if scales.setdefault(name, scale) != scale:  # a product read this one early, in a loop
            return net
    for name, cell in net.cells.items():
        for term in cell.terms:
            net.weights[term.weight] *= scales[name] / scales[term.source]
    net.fixed = frozenset(fixed)
    return net


def _drop_zeros(net: Network) -> None:
    alive, zero = net.ancestors(net.outputs) | set(net.given), set[int]()
    while found := {
        name
        for name in alive.difference(zero, net.given, net.outputs)
        for cell in [net.cells[name]]
        if all(t.source in zero or t.source == name for t in cell.terms)
        and (
            cell.terms or not cell.operands or cell.SLOW_LOOP or any(t.source in zero for t in cell.operands)
        )
    }:
        zero |= found
    for name in alive if zero else ():
        net.rewire(name, [term for term in net.cells[name].terms if term.source not in zero])
    alive = net.ancestors(net.outputs) if zero else alive
    net.cells = {name: cell for name, cell in net.cells.items() if name in alive or name in net.given}


def _order(net: Network) -> None:
    """Each cell comes after all that it depends on, but for those of its own loop, which stay together."""
    needs, given = net.dependencies(), net.given
    sources = {
        name: [t.source for t in cell.reads if t.lag <= 0 or name not in needs[t.source]]
        for name, cell in net.cells.items()
    }
    inner = [name for name in TopologicalSorter(sources).static_order() if name not in given]
    if any(name in needs[name] for name in inner):
        inner.sort(key=lambda name: (len(needs[name] | {name}), max(needs[name] | {name})))
    net.cells = {name: net.cells[name] for name in (*given, *inner)}


def _retime(net: Network) -> None:
    earlier, pinned = dict.fromkeys(net.cells, 0), net.pinned()
    for name, cell in net.cells.items():
        least = min((earlier[t.source] + t.lag for t in cell.reads if t.source != ONE), default=0)
        if name in pinned and least < 0:
            raise CycleError
        shift = earlier[name] = 0 if name in pinned else least
        if shift or any(earlier[term.source] for term in cell.reads):
            terms, operands = (
                tuple(
                    t if t.source == ONE else t._replace(lag=earlier[t.source] + t.lag - shift) for t in reads
                )
                for reads in (cell.terms, cell.operands)
            )
            net.cells[name] = replace(cell, terms=terms, operands=operands)
