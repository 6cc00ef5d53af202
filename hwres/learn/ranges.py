"""How far each wire of a graph swings on data, and which wires lie in loops that nothing is proved of."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hwres.graph.netlist import Flags, Graph, Reals
from hwres.learn.batches import Batch
from hwres.learn.tape import Tape
from hwres.learn.trainable import FIRST, Trainable

HEADROOM, MOST_HEADROOM = 1.25, 8.0  # the least and the most range above what the data reached
SLOW_HEADROOM = 2.5  # behind a long memory, another recording can go much further


class Ranges:
    """For each wire: the `peak` to hold, that of its `drive` without its own past, and its usual `step`.

    An `integrating` wire adds its drive to its own last value. A `looped` one lies in any other loop than a
    stable linear one of a single wire that starts from zero.
    """

    def __init__(self, trainable: Trainable, batches: Sequence[Batch], loud: Batch) -> None:
        self._graph = graph = trainable.settled()
        self._tape, terms = Tape(trainable), graph.terms
        self._own = (terms.left == terms.wire) & ~terms.is_product
        first = [node.first for node in graph.nodes if node.name == FIRST]
        self._starting = np.isin(terms.left, first)
        gains = np.bincount(terms.wire[self._own], terms.coefficient[self._own], graph.size)
        counts = np.bincount(terms.wire[self._own], minlength=graph.size)
        self.looped: Flags = in_cycles(graph, ~self._own) | (graph.clip & (counts > 0))
        self.integrating: Flags = (gains == 1) & (counts == 1) & ~self.looped
        for wire in np.flatnonzero((counts > 0) & ~self.integrating).tolist():
            self.looped[wire] |= wire in terms.wire[self._starting] or not self._is_stable(wire)

        seen = np.max([self._measure(batch) for batch in batches], axis=0)
        # Terms that cancel exactly here leave their rounding errors in fixed point.
        sizes = np.abs(terms.coefficient) * seen[0, terms.left] * seen[0, terms.right]
        summands = np.bincount(terms.wire, sizes, graph.size)
        seen[:2] = np.where(seen[0] < 1e-6 * summands, summands, seen[:2])
        seen[seen < 1e-20] = 1e-9  # a silent wire needs some range, but a user's units may be as small
        slow = graph.depending_on(np.flatnonzero(self.looped | self.integrating))
        least = np.where(slow, SLOW_HEADROOM, HEADROOM) * seen[:2]
        self.peak, self.drive = np.fmin(
            np.maximum(1.1 * self._measure(loud)[:2], least), MOST_HEADROOM * seen[:2]
        )
        self.peak = np.where(np.isnan(graph.peak), self.peak, graph.peak)
        self.step: Reals = seen[2]

    def _is_stable(self, wire: int) -> bool:
        own = self._graph.terms[self._own & (self._graph.terms.wire == wire)]
        feedback = np.bincount(own.left_lag, own.coefficient)[1:]
        return len(feedback) <= 256 and bool(np.abs(np.roots([1, *-feedback])).max() < 1 - 2**-16)

    def _measure(self, batch: Batch) -> Reals:
        values, terms = self._tape.run(batch, self._tape.trainable.weights), self._graph.terms
        found = np.zeros((3, self._graph.size))
        found[0] = np.fmax(values.max(axis=1), -values.min(axis=1))[self._tape.row]
        for wire in np.unique(terms.wire[self._own]):
            drive = np.zeros(batch.length, np.float32)
            for t in terms[(terms.wire == wire) & ~self._own & ~self._starting]:
                left, right = values[self._tape.row[[t.left, t.right]]]
                drive += t.coefficient * np.roll(left, t.left_lag) * np.roll(right, t.right_lag)
            found[1:, wire] = np.abs(drive).max(), np.abs(np.diff(values[self._tape.row[wire]])).mean()
        return found


def in_cycles(graph: Graph, chosen: Flags) -> Flags:
    """The wires that lie on a cycle of the chosen terms."""
    terms = graph.terms[chosen]
    readers, sources = np.tile(terms.wire, 2), np.append(terms.left, terms.right)
    reads = coo_array((np.ones(len(readers), bool), (readers, sources)), shape=(graph.size,) * 2)
    label = connected_components(reads, connection="strong")[1]
    return np.isin(label, label[readers[label[readers] == label[sources]]])
