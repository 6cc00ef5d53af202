"""A net lowered to real wires, which the kernels can run and differentiate."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hwres.families.grown import kernels
from hwres.families.grown.kernels import Code, Probes, Reals, Signals
from hwres.families.grown.net import UNIT, Cell, Kind, Net, Term
from hwres.families.grown.sheet import Sheet

HUGE = 1e35  # stands for no bound, since the kernels assume finite numbers
SLOWEST = 1 - 2.0**-11  # the largest pole radius
DC_GAIN, NYQUIST_GAIN = 2**12, 2**5  # the largest of a filter; each doubling costs its state a bit

# For each turn, the (part written, part read, sign) of z, jz, conj(z) and j conj(z).
_TURNS = (((0, 0, 1), (1, 1, 1)), ((0, 1, -1), (1, 0, 1)), ((0, 0, 1), (1, 1, -1)), ((0, 1, 1), (1, 0, 1)))

Probe = tuple[int, int, int, int]


def is_stable(poles: Sequence[float]) -> bool:
    """Whether a1, or a1 and a2, give roots no more than halfway from SLOWEST to the unit circle."""
    a1, a2, radius = poles[0], sum(poles[1:]), (1 + SLOWEST) / 2
    return abs(a2) <= radius**2 and abs(a1) * radius + a2 <= radius**2


def parts(net: Net, term: Term) -> tuple[tuple[int, int, int], ...]:
    """(part written, part read, sign) for each real term that a term of a mix stands for."""
    return _TURNS[term.turn] if net.cells[term.source].phasor else ((term.turn, 0, 1),)


def factors(net: Net, cell: Cell) -> tuple[tuple[int, int, int, int], ...]:
    """(part written, left part, right part, sign) for each real product in a product cell."""
    left, right = (net.cells[term.source].phasor for term in cell.terms)
    if left and right:
        return tuple((0, own, read, sign) for own, read, sign in _TURNS[cell.terms[1].turn])
    return tuple((part, part * left, part * right, 1) for part in range(cell.width))


class Tape:
    """`wire[cell]` is the first wire of a cell, and `theta` holds the weights in the order of `names`."""

    def __init__(self, net: Net) -> None:
        self.net = net
        self.names = list(net.weights)
        self.theta = np.array(list(net.weights.values()))
        self.index = {name: k for k, name in enumerate(self.names)}
        self.free = [name for name in self.names if name not in net.fixed]
        self.slots = np.array([self.index[name] for name in self.free], np.int64)
        widths = [cell.width for cell in net.cells.values()]
        self.wire = dict(zip(net.cells, np.cumsum([0, *widths]).tolist(), strict=False))
        self.wires = sum(widths)
        self.outputs = np.array([self.wire[o] + p for o in net.outputs for p in range(net.cells[o].width)])
        self._given = sum(cell.width for cell in net.cells.values() if cell.kind in (Kind.GIVEN, Kind.ECHO))

        table = np.array(list(self._terms()), np.int64).reshape(-1, 7)
        table = table[np.argsort(table[:, 0], kind="stable")]
        self._starts = np.searchsorted(table[:, 0], np.arange(self.wires + 1))
        self._table, self._reads = table, np.ascontiguousarray(table[:, 1:5])
        none = [len(self.names)] * 2
        cells = net.cells.values()
        self._poles = np.repeat(
            [([self.index[p] for p in c.poles] + none)[:2] for c in cells], widths, axis=0
        )
        self._filters = self._poles[self._poles[:, 0] < len(self.names)]
        self._spans = np.repeat([cell.span for cell in cells], widths)
        self._bounds = np.repeat([cell.bounds for cell in cells], widths, axis=0).clip(-HUGE, HUGE)

    def _terms(self) -> Iterator[tuple[int, ...]]:
        net, wire, index = self.net, self.wire, self.index
        for name, cell in net.cells.items():
            if cell.kind is Kind.PRODUCT:
                a, b = cell.terms
                for own, left, right, sign in factors(net, cell):
                    yield (
                        wire[name] + own,
                        wire[a.source] + left,
                        a.lag,
                        wire[b.source] + right,
                        b.lag,
                        sign,
                        index[UNIT],
                    )
            else:
                for term in cell.terms:
                    for own, read, sign in parts(net, term):
                        yield (
                            wire[name] + own,
                            wire[term.source] + read,
                            term.lag,
                            -1,
                            0,
                            sign,
                            index[term.weight],
                        )

    def code(self, theta: Reals) -> Code:
        coefficients = self._table[:, 5] * theta[self._table[:, 6]]
        poles = np.append(theta, 0.0)[self._poles]
        return Code(self._starts, self._reads, coefficients, poles, self._spans, self._bounds, self._given)

    def stable(self, theta: Reals) -> bool:
        return all(map(is_stable, np.append(theta, 0.0)[self._filters].tolist()))

    def stabilised(self, theta: Reals) -> Reals:
        """The same weights, with any poles that are too slow, or unstable, put back on the limit."""
        padded, (first, second) = np.append(theta, 0.0), self._filters.T
        padded[second] = padded[second].clip(-(SLOWEST**2), 1 - 1 / NYQUIST_GAIN)
        limit = SLOWEST - padded[second] / SLOWEST
        edge = 1 - padded[second]  # 1 / |edge - a1| is the gain at DC, and 1 / |edge + a1| at half the rate
        low, high = np.maximum(-limit, 1 / NYQUIST_GAIN - edge), np.minimum(limit, edge - 1 / DC_GAIN)
        padded[first] = padded[first].clip(low, high)
        return padded[:-1]

    def run(self, sheet: Sheet, theta: Reals | None = None, known: Signals | None = None) -> Signals:
        """Every wire at every sample. `known` holds the first wires, from a net that this one extends."""
        code = self.code(self.theta if theta is None else theta)
        values = np.empty((self.wires, sheet.length), np.float32)
        start = sheet.given if known is None else known
        values[: len(start)] = start
        if known is None and self.net.hub is not None:
            kernels.step(code, values, self._given - 1, self.wire[self.net.hub])
        kernels.run(code, values, max(len(start), self._given), sheet.bits)
        return values

    def residual(self, sheet: Sheet, values: Signals) -> Signals:
        missed: Signals = sheet.targets - values[self.outputs][:, sheet.rows]
        return missed.ravel()

    def probe(self, target: int, term: Term) -> list[Probe]:
        """What giving `term` a little weight adds to the mix `target`."""
        into, source = self.wire[target], self.wire[term.source]
        return [(into + own, source + read, term.lag, sign) for own, read, sign in parts(self.net, term)]

    def weight_probes(self, names: Sequence[int]) -> Probes:
        columns: dict[int, list[Probe]] = {name: [] for name in self.names}
        for name, cell in self.net.cells.items():
            for term in cell.terms if cell.kind is Kind.MIX else ():
                columns[term.weight] += self.probe(name, term)
            for age, pole in enumerate(cell.poles, 1):
                columns[pole] += self.probe(name, Term(name, age * cell.span))
        return pack(columns[name] for name in names)

    def push(self, sheet: Sheet, values: Signals, probes: Probes, theta: Reals | None = None) -> Signals:
        """The derivative of the scored outputs along each column of probes."""
        code, count = self.code(self.theta if theta is None else theta), len(probes.starts) - 1
        if self.net.hub is None:
            into = np.empty((count, *sheet.targets.shape), np.float32)
            kernels.push(code, values, probes, self.outputs, sheet.rows, into)
            return into.reshape(count, sheet.targets.size)
        into = np.empty((len(sheet.rows), count), np.float32)
        hub = self.wire[self.net.hub]
        kernels.push_loop(code, values, probes, self._given - 1, hub, self.outputs[0], sheet.rows, into)
        return into.T

    def pull(self, sheet: Sheet, values: Signals, residual: Signals) -> Signals:
        """For each wire, the signal whose addition would cancel `residual` fastest. An echo is held still."""
        wanted = np.zeros((self.outputs.max() + 1, sheet.length), np.float32)
        wanted[np.ix_(self.outputs, sheet.rows)] = residual.reshape(sheet.targets.shape)
        kernels.pull(self.code(self.theta), values, wanted)
        return wanted

    def sizes(self, values: Signals) -> dict[int, float]:
        """The RMS value of each cell."""
        energy = np.add.reduceat(np.einsum("wt,wt->w", values, values), list(self.wire.values()))
        return dict(zip(self.wire, np.sqrt(energy / energy[0]).tolist(), strict=True))


def pack(columns: Iterable[list[Probe]]) -> Probes:
    listed = list(columns)
    rows = np.array([row for column in listed for row in column], np.int64).reshape(-1, 4)
    return Probes(np.cumsum([0, *map(len, listed)]), rows)
