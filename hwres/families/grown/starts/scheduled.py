"""A linear model whose offset and gains depend on what it has stored, and on conditions such as knobs."""

import numpy as np

from hwres.families.grown.cell import ONE, Cell, Term
from hwres.families.grown.cells.hinge import Hinge
from hwres.families.grown.cells.product import Product
from hwres.families.grown.network import Network, simplified
from hwres.families.grown.starts.linear import Form, StateSpace, relaxing, signals, solved
from hwres.families.grown.writing import fitted
from hwres.learn import refine

KNOTS = (0.01, 0.04, 0.15, 0.35, 0.65, 0.85, 0.96, 0.99)  # quantiles: a store bends most near empty and full


def network(model: StateSpace) -> Network | None:
    """None if the model stores nothing and the data have no conditions.

    A curve reads its store with the model's other states mixed in, since what is nearest the outlet of a
    store runs ahead of the whole.
    """
    model = relaxing(model) if model.form is Form.STORING else model
    net, data = model.network.copy(), model.data
    slow, fit = [net.inputs[channel] for channel in data.conditions], fitted(net, data.batch())
    curves, stores = list[int](), [name for name, cell in net.cells.items() if not cell.FORGETS]
    if not (slow or stores) or data.lag:
        return None
    for name in stores:
        level = net.add(Cell((net.term(name), *(net.term(state, 0, 0.0) for state in model.states))))
        net.fixed |= {net.cells[level].terms[0].weight}
        hinges = []
        for share, knot in zip(KNOTS, np.quantile(signals(fit, [Term(name)]), KNOTS), strict=True):
            sign = np.sign(share - 0.5)
            hinges.append(net.add(Hinge((net.term(level, 0, sign), net.term(ONE, 0, -sign * knot)))))
            net.fixed |= {net.cells[hinges[-1]].terms[0].weight}
        curves, slow = curves + hinges, [*slow, name, *hinges[1:-1]]
    mixes = list(net.outputs)
    for output in net.outputs:
        read = {term.source: term.lag for term in net.cells[output].terms}
        net.extend(
            output, *(net.term(name, 0, 0.0) for name in dict.fromkeys(slow + curves) if name not in read)
        )
        for source in [name for name in read if name != ONE and name not in slow]:
            mixes.append(net.add(Cell(tuple(net.term(name, 0, 0.0) for name in slow))))
            gain = net.term(net.add(Product.of(net, Term(mixes[-1]), Term(source, read[source]))))
            net.extend(output, gain)
    batch = data.batch(data.top)
    return refine(solved(simplified(net), mixes, batch), 15, 3e-3, 1e-3).network
