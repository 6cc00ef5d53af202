"""A network written as a trainable graph, and its fit to a batch."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hwres.families.grown.cell import ONE, START, Cell, Term, Wiring
from hwres.families.grown.network import Network, normalised
from hwres.learn import Batch, Draft, Fit, Sum, Tape
from hwres.learn.losses import behind

# For each rotation, the (part read, sign) that gives each part of z, jz, conj(z) and j conj(z).
_ROTATIONS = (((0, 1), (1, 1)), ((1, -1), (0, 1)), ((0, 1), (1, -1)), ((1, 1), (0, 1)))


def parts(net: Network, term: Term) -> list[tuple[int, int, int]]:
    """(part written, part read, sign) for each real term that a term of a mix stands for."""
    if net.cells[term.source].pair:
        return [(part, *read) for part, read in enumerate(_ROTATIONS[term.rotation])]
    return [(term.rotation, 0, 1)]


@dataclass(frozen=True, eq=False)
class NetworkFit(Fit):
    """`rows[cell]` are the rows of `values` that hold a cell's parts, and `mixes[cell]` those of its mix."""

    written: Network = field(kw_only=True)
    rows: dict[int, list[int]] = field(kw_only=True)
    mixes: dict[int, list[int]] = field(kw_only=True)

    @cached_property
    def network(self) -> Network:
        """The network with the present weights."""
        net = self.written.copy()
        net.weights.update(zip(self.trainable.names, self.weights.tolist(), strict=True))
        return net

    @cached_property
    def free_names(self) -> list[int]:
        return [self.trainable.names[index] for index in self.free]

    def sizes(self) -> dict[int, float]:
        """The RMS value of each cell."""
        power = (np.einsum("wt,wt->w", self.values, self.values) / self.batch.length).tolist()
        return {name: sum(power[row] for row in rows) ** 0.5 for name, rows in self.rows.items()}


def fitted(net: Network, batch: Batch) -> NetworkFit:
    g = Draft(len(batch.inputs), net.weights)
    inputs, wires, mixes = iter(g.inputs), {ONE: [g.one], START: [g.first]}, {}
    wires |= {name: [next(inputs) for _ in range(net.cells[name].width)] for name in net.inputs}
    cells = [(name, cell) for name, cell in net.cells.items() if name not in wires]
    wires |= {name: [g.declare() for _ in range(cell.width)] for name, cell in cells}
    for name, cell in cells:
        mixes[name] = _write(g, net, cell, wires[name], wires)
    trainable, position = g.build((wire for name in net.outputs for wire in wires[name]), net.fixed)
    tape = Tape(behind(trainable, batch.frozen))
    row = tape.row[position].tolist()
    rows, mixed = ({name: [row[x[0][2]] for x in xs] for name, xs in each.items()} for each in (wires, mixes))
    return NetworkFit(trainable, tape, batch, trainable.weights, written=net, rows=rows, mixes=mixed)


def normalised_fit(fit: NetworkFit) -> NetworkFit:
    return fitted(normalised(fit.network, fit.sizes()), fit.batch) if np.isfinite(fit.error) else fit


def _write(g: Draft, net: Network, cell: Cell, own: list[Sum], wires: dict[int, list[Sum]]) -> list[Sum]:
    mixes = [Sum() for _ in own]
    for term in cell.terms:
        for part, read, sign in parts(net, term)[: len(own)]:
            mixes[part].extend(g.weighted(term.weight, wires[term.source][read], term.lag, sign))
    operands = [
        [wires[term.source][read].delayed(term.lag) * sign for _, read, sign in parts(net, term)]
        for term in cell.operands
    ]
    return [cell.write(g, Wiring(wire, mixes[part], operands, part)) for part, wire in enumerate(own)]
