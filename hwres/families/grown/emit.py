"""Write a finished net as a graph, with a range for each wire and a mask for the readout."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from hwres.families.grown.constants import Cheap
from hwres.families.grown.net import HINGE, LIMITER, ONE, UNIT, Cell, Kind, Net, Term, tidy
from hwres.families.grown.sheet import Sheet
from hwres.families.grown.tape import Tape, factors, parts
from hwres.graph.builder import Builder
from hwres.graph.netlist import Flags, Graph, full_scale
from hwres.graph.signals import Expression, Signal, concatenate, constant, stack

HEADROOM = (1.25, 8.0)  # the least and the most range above what the data reached
PROVABLE = 4.0  # a range that can never saturate needs no clamp, which is worth two bits
WIDEST_STATE = 32


class _Value(NamedTuple):
    """A cell is `scale` times `signal`, and never exceeds `bound`."""

    signal: Signal
    scale: float
    bound: float


def emit(cheap: Cheap, sheets: Sequence[Sheet], loud: Sheet, bits: int) -> tuple[Graph, Flags]:
    """The graph and its readout mask. Ranges cover `sheets` and, within reason, `loud`."""
    net = _spelled_out(_bundled(cheap))
    writer = _Writer(net, _peaks(net, sheets, loud), bits)
    weights = _readout(net, writer.values, cheap.spare)
    states = list(dict.fromkeys((wire, lag) for _, wire, lag in weights))
    mask = np.zeros((net.output_count, len(states)), bool)
    for output, wire, lag in weights:
        mask[output, states.index((wire, lag))] = True
    return writer.builder.build(states=concatenate(Signal(*state) for state in states)), mask


def _bundled(cheap: Cheap) -> Net:
    """Gather the constant terms of each output into one mix. The readout brings its own bias."""
    net = cheap.net.copy()
    for output in net.outputs:
        cell = net.cells[output]
        own = [term for term in cell.terms if term.weight in cheap.reloadable]
        rest = [term for term in cell.terms if term not in own and term.source != ONE]
        net.rewire(output, [*own, Term(net.mix(rest, phasor=cell.phasor))])
    return tidy(net)


def _spelled_out(net: Net) -> Net:
    """Give the sum inside each hinge and filter a cell, since it needs a range of its own."""
    net = net.copy()
    for name, cell in list(net.cells.items()):
        if cell.poles or cell.bounds == HINGE:
            net.rewire(name, [Term(net.mix(cell.terms, phasor=cell.phasor))])
    return tidy(net)


def _peaks(net: Net, sheets: Sequence[Sheet], loud: Sheet) -> dict[int, float]:
    tape = Tape(net)

    def peaks(sheet: Sheet) -> np.ndarray:
        values = tape.run(sheet)
        return np.maximum.reduceat(np.fmax(values.max(axis=1), -values.min(axis=1)), list(tape.wire.values()))

    seen = np.max([peaks(sheet) for sheet in sheets], axis=0) + 1e-9
    ranges = np.fmin(np.maximum(1.1 * peaks(loud), HEADROOM[0] * seen), HEADROOM[1] * seen)
    return dict(zip(tape.wire, ranges.tolist(), strict=True))


class _Writer:
    def __init__(self, net: Net, peaks: dict[int, float], bits: int) -> None:
        self.net, self.bits, self.builder = net, bits, Builder()
        width = net.cells[net.inputs[0]].width
        inputs = self.builder.input("input", width * len(net.inputs))
        self.values = {
            n: _Value(inputs[width * k : width * (k + 1)], 1.0, 1.0) for k, n in enumerate(net.inputs)
        }
        for name, cell in net.cells.items():
            if cell.terms and name not in net.outputs:
                self.values[name] = self._cell(cell, peaks[name])

    def _read(self, term: Term, part: int) -> Expression:
        value = self.values[term.source]
        return value.signal[part].delayed(term.lag) * (value.scale * self.net.weights[term.weight])

    def _cell(self, cell: Cell, peak: float) -> _Value:
        if cell.kind is Kind.PRODUCT:
            return self._product(cell, peak)
        first = cell.terms[0]
        if cell.poles:
            return self._filter(cell, peak)
        if cell.bounds == HINGE:
            argument = self._read(first, 0)
            return _Value(
                self.builder.select("hinge", argument, 0, argument), 1.0, self.values[first.source].bound
            )
        if cell.bounds == LIMITER:
            return _Value(self.builder.sum("limiter", self._read(first, 0), peak=1, clip=True), 1.0, 1.0)
        weight = self.net.weights[first.weight]
        if cell.wiring and first.source != ONE and not first.turn and abs(math.frexp(weight)[0]) == 0.5:
            source = self.values[first.source]
            return _Value(source.signal.delayed(first.lag), source.scale * weight, source.bound * abs(weight))
        return self._mix(cell, peak)

    def _sum(self, name: str, rows: list[list[Expression]], peak: float, bound: float) -> _Value:
        total = stack(reduce(add, row, constant(0)) for row in rows)
        if 0 < bound <= PROVABLE * peak:
            return _Value(self.builder.sum(name, total), 1.0, bound)
        return _Value(self.builder.sum(name, total, peak=peak), 1.0, 2.0 ** float(full_scale(peak)))

    def _mix(self, cell: Cell, peak: float) -> _Value:
        rows: list[list[Expression]] = [[] for _ in range(cell.width)]
        bound = 0.0
        for term in cell.terms:
            weight = self.net.weights[term.weight]
            bound += abs(weight) * (1.0 if term.source == ONE else self.values[term.source].bound)
            for own, read, sign in parts(self.net, term):
                rows[own].append(constant(weight) if term.source == ONE else sign * self._read(term, read))
        return self._sum("mix", rows, peak, bound)

    def _product(self, cell: Cell, peak: float) -> _Value:
        rows: list[list[Expression]] = [[] for _ in range(cell.width)]
        a, b = cell.terms
        for own, left, right, sign in factors(self.net, cell):
            rows[own].append(sign * self._read(a, left) * self._read(b, right))
        return self._sum(
            "product", rows, peak, len(rows[0]) * self.values[a.source].bound * self.values[b.source].bound
        )

    def _filter(self, cell: Cell, peak: float) -> _Value:
        """The state's range is proved, since saturation inside a resonant loop can lock it up."""
        poles, drive = [self.net.weights[pole] for pole in cell.poles], cell.terms[0]
        response = lfilter([1], [1, *(-pole for pole in poles)], np.eye(1, 1 << 14)[0])
        bound = float(np.abs(response).sum()) * self.values[drive.source].bound
        guard = math.ceil(math.log2(max(bound / peak * math.sqrt(response @ response), 1)))
        narrow = 2**guard <= PROVABLE
        state = self.builder.declare(
            "pole", cell.width, bits=0 if narrow else min(self.bits + guard, WIDEST_STATE)
        )
        echoes = [pole * state.delayed(age * cell.span) for age, pole in enumerate(poles, 1) if pole]
        self.builder.define(
            state, reduce(add, echoes, stack(self._read(drive, p) for p in range(cell.width)))
        )
        if narrow:
            return _Value(state, 1.0, bound)
        return self._sum("filter", [[state[part]] for part in range(cell.width)], peak, bound)


def _readout(net: Net, values: dict[int, _Value], extra: int) -> list[tuple[int, int, int]]:
    """(output, wire, lag) of each weight: the outputs' own terms, then `extra` from the input and upstream.

    The model does not need those, but they give a retrained readout something to work with.
    """
    weights: dict[tuple[int, int, int], None] = {}
    width = net.cells[net.outputs[0]].width
    waiting = [(k, term) for k, output in enumerate(net.outputs) for term in net.cells[output].terms]
    own, seen = len(waiting), set()
    if net.cells[net.inputs[0]].width == width:
        waiting += [(k, Term(net.inputs[k % len(net.inputs)])) for k in range(len(net.outputs))]
    for position, (k, term) in enumerate(waiting):
        signal = values[term.source].signal.delayed(term.lag)
        taps = [(k * width + p, int(signal.wires[r]), int(signal.lags[r])) for p, r, _ in parts(net, term)]
        fresh = [tap for tap in taps if tap not in weights]
        if position >= own and len(fresh) > extra:
            break
        extra -= len(fresh) * (position >= own)
        weights.update(dict.fromkeys(fresh))
        if (k, term.source) not in seen:
            seen.add((k, term.source))
            sources = [
                t
                for t in net.cells[term.source].terms
                if t.source != ONE and net.cells[t.source].width == width
            ]
            waiting += [(k, Term(t.source, term.lag + t.lag, UNIT, t.turn * (width - 1))) for t in sources]
    return list(weights) or [(0, int(values[net.inputs[0]].signal.wires[0]), 0)]
