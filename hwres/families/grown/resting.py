"""A network that starts at rest.

A core starts with zeros in its delays, but biases hold many signals elsewhere while the input is silent.
The way there is a click, which training does not see, since it lies in the washout.
"""

from dataclasses import replace

import numpy as np

from hwres.families.grown.cell import ONE, START, Cell, Term
from hwres.families.grown.network import Network, ordered
from hwres.families.grown.writing import fitted
from hwres.learn import Batch

SETTLING = 12  # time constants
AUDIBLE = 100  # a click counts if its square is this many times the network's error


def at_rest(net: Network, batch: Batch) -> Network:
    """The same function after the start, with each delayed signal measured from its level in silence."""
    if any(cell.pair for cell in net.cells.values()):  # no carrier, no output
        return net
    length = SETTLING * net.memory
    silence = Batch(
        np.zeros((len(batch.inputs), length), np.float32),
        np.array([0, length]),
        np.arange(length),
        np.zeros(0, np.float32),
    )
    silent, error = fitted(net, silence), fitted(net, batch).noise
    if not np.ptp(silent.outputs, axis=0).max() ** 2 > AUDIBLE * error:
        return net
    levels = {name: float(silent.values[rows[0], -1]) for name, rows in silent.rows.items() if name > START}
    rested = _centred(net, {name: level for name, level in levels.items() if level})
    # Where the start was trained, as that of a short frame is, it has to stay.
    return rested if fitted(rested, batch).noise < 1.02 * error else net


def _centred(net: Network, levels: dict[int, float]) -> Network:
    net, centred = net.copy(), dict[int, int]()

    def biased(cell: Cell, more: float) -> Cell:
        bias = more + sum(net.weights[term.weight] for term in cell.terms if term.source == ONE)
        others = (term for term in cell.terms if term.source != ONE)
        return replace(cell, terms=(*others, net.term(ONE, 0, bias))) if more else cell

    def restored(name: int, lag: int = 0) -> Cell:
        return biased(Cell((Term(centred[name], lag),)), levels[name])

    linear = {name for name in levels if net.cells[name].poles or net.cells[name].plain} - set(net.outputs)
    late = {term.source for cell in net.cells.values() for term in cell.reads if term.lag}
    for name, level in levels.items():
        cell = net.cells[name]
        if cell.poles or name in late:
            leak = 1 - sum(net.weights[pole] for pole in cell.poles)
            centred[name] = net.add(biased(cell if name in linear else Cell((Term(name),)), -level * leak))
            net.cells[name] = restored(name) if name in linear else cell
    for name, cell in list(net.cells.items()):
        moved = [t for t in cell.terms if t.source in centred and (t.lag or t.source in linear)]
        terms = tuple(t._replace(source=centred[t.source]) if t in moved else t for t in cell.terms)
        operands = tuple(
            Term(net.add(restored(t.source, t.lag))) if t.lag and t.source in centred else t
            for t in cell.operands
        )
        offset = sum(net.weights[term.weight] * levels[term.source] for term in moved)
        net.cells[name] = biased(replace(cell, terms=terms, operands=operands), offset)
    return ordered(net)
