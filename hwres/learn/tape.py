"""Any trainable graph, lowered to the sums, clamps and steps that the kernels run and differentiate."""

from functools import cached_property

import numpy as np

from hwres.graph.netlist import ONE, Flags, Integers, Op, Reals, full_scale
from hwres.learn import kernels
from hwres.learn.batches import Batch
from hwres.learn.kernels import NO_TABLE, UNBOUNDED, Code, Signals
from hwres.learn.sensitivities import Perturbations, sensitivities
from hwres.learn.trainable import UNMARKED, Trainable

_HELPERS = {Op.SELECT: 1, Op.SHIFT: 1, Op.TABLE: 3}  # the rows that a wire needs before its own
_SHIFTS = 64
_FACTOR, _MARK, _RIGHT = 1, 2, 5  # columns of a lowered term: row, factor, mark, left, lag, right, lag


class Tape:
    """`row[wire]` says where a wire's values lie. A table is interpolated, so that it has a slope."""

    def __init__(self, trainable: Trainable) -> None:
        self.trainable, graph = trainable, trainable.graph
        ops = [node.op for node in graph.nodes for _ in range(node.size)]
        hinges = self._hinges(graph.wires_with(Op.SELECT))
        helpers = np.array([_HELPERS.get(op, 0) for op in ops])
        helpers[hinges] = 0
        self.row: Integers = np.cumsum(helpers + 1) - 1
        self.outputs, self.size = self.row[graph.outputs], int(self.row[-1]) + 1
        self._bounds = np.tile([-UNBOUNDED, UNBOUNDED], (self.size, 1))
        self._bounds[self.row[graph.clip]] = np.ldexp([-1.0, 1.0], full_scale(graph.peak[graph.clip, None]))
        self._bounds[self.row[hinges], 0] = 0
        self._tables, self._entries = np.full(self.size, NO_TABLE), np.zeros(0)

        terms = graph.terms.renumbered(self.row)
        reads = terms.left, terms.left_lag, terms.right, terms.right_lag
        table = np.column_stack([terms.wire, terms.coefficient, trainable.marks, *reads])
        plain = helpers[graph.terms.wire] == 0
        plain[graph.first_term[hinges]] = plain[graph.first_term[hinges] + 1] = False
        parts = [table[plain]]
        parts += [
            self._lowered(wire, table[graph.rows_of(wire)]) for wire in np.flatnonzero(helpers).tolist()
        ]
        for name, values in graph.parameters.items():
            rows = self.row[graph.node(name).span]
            parts += [_term(row, value, ONE) for row, value in zip(rows, values, strict=True)]
        table = np.vstack(parts)
        table = table[np.argsort(table[:, 0], kind="stable")]
        self._factors, columns = table[:, _FACTOR].copy(), table.astype(np.int64)
        self._owners, self._marks = columns[:, 0], columns[:, _MARK]
        self._reads = np.ascontiguousarray(columns[:, _MARK + 1 :])
        self._starts = np.searchsorted(self._owners, np.arange(self.size + 1))
        self._ends = self._loop_ends()

    def _hinges(self, selects: Integers) -> Integers:
        """The selects that are max(0, x), for which a clamp will do."""
        graph = self.trainable.graph
        first = graph.first_term[selects]
        test, negative, otherwise = (graph.terms[first + k] for k in range(3))
        same = (test.left == otherwise.left) & (test.left_lag == otherwise.left_lag)
        known = (self.trainable.marks[np.add.outer(first, range(3))] == UNMARKED).all(axis=1)
        rising = (negative.coefficient == 0) & (test.coefficient * otherwise.coefficient > 0)
        return np.asarray(selects[same & known & rising])

    def _lowered(self, wire: int, terms: Reals) -> Reals:
        """The terms of a select, a shift or a table, as products with rows that are looked up."""
        row, node = int(self.row[wire]), self.trainable.graph.node_of(wire)
        if node.op is Op.TABLE:
            entries = self.trainable.graph.tables[node.name]
            slopes = np.diff(entries, append=entries[-1])
            terms[:, 0], self._bounds[row - 3] = row - 3, (0, len(entries) - 1)
            self._look_up(row - 2, entries - slopes * np.arange(len(entries)), 0)
            self._look_up(row - 1, slopes, 0)
            index = [_term(row - 2, 1, row - 3), _term(row - 1, 1, row - 3)]
            return np.vstack([terms, *index, _term(row, 1, row - 2), _term(row, 1, row - 1, row - 3)])
        if node.op is Op.SHIFT:
            self._look_up(row - 1, np.ldexp(1.0, -np.arange(-_SHIFTS, _SHIFTS)), -_SHIFTS)
            terms[0, _RIGHT], terms[1, 0] = row - 1, row - 1
            return terms
        self._look_up(row - 1, np.array([1.0, 0.0]), -1)
        terms = terms[[0, 1, 2, 2]]  # otherwise + is_negative * (negative - otherwise)
        terms[0, 0], terms[1:3, _RIGHT] = row - 1, row - 1
        terms[2, _FACTOR] *= -1
        return terms

    def _look_up(self, row: int, entries: Reals, lowest: int) -> None:
        self._bounds[row], self._tables[row] = (
            (lowest, lowest + len(entries) - 1),
            len(self._entries) - lowest,
        )
        self._entries = np.append(self._entries, entries)

    def _loop_ends(self) -> Integers:
        """Rows that read later ones are stepped together with all rows up to those."""
        rows = np.arange(self.size)
        reach = rows.copy()
        np.maximum.at(reach, self._owners, self._reads[:, ::2].max(axis=1))
        closed = np.flatnonzero(np.maximum.accumulate(reach) == rows)
        return closed[np.searchsorted(closed, rows)]

    def _code(self, weights: Reals) -> Code:
        coefficients = self._factors * np.append(weights, 1.0)[self._marks]
        return Code(
            self._starts, self._reads, coefficients, self._bounds, self._tables, self._entries, self._ends
        )

    @cached_property
    def stepped(self) -> Flags:
        """The wires that lie in a loop with others."""
        return np.asarray(np.bincount(self._ends)[self._ends] > 1)[self.row]

    @cached_property
    def _live(self) -> Flags:
        """The rows whose change reaches the outputs. A table is flat between its steps."""
        live, sources = np.zeros(self.size, np.bool_), self._reads[::-1, ::2].ravel()
        smooth = (sources != ONE) & (self._tables[sources] == NO_TABLE)
        live[self.outputs] = True
        kernels.spread(live, sources[smooth], self._owners[::-1].repeat(2)[smooth])
        return live

    def run(self, batch: Batch, weights: Reals, known: Signals | None = None) -> Signals:
        """Every row at every sample. `known` holds the first rows, from a graph that this one extends."""
        values = np.empty((self.size, batch.length), np.float32)
        start = np.vstack([np.ones(batch.length, np.float32), batch.inputs]) if known is None else known
        values[: len(start)] = start
        kernels.run(self._code(weights), values, batch.windows, len(start), batch.bits)
        return values

    def weight_perturbations(self, indices: Integers) -> Perturbations:
        """A column for each of these weights."""
        column = np.full(len(self.trainable.weights) + 1, -1)
        column[indices] = np.arange(len(indices))
        columns = column[self._marks]
        chosen = np.argsort(columns, kind="stable")[np.count_nonzero(columns < 0) :]
        return Perturbations(
            np.column_stack([columns, self._owners, self._reads])[chosen], self._factors[chosen]
        )

    def sensitivities(self, batch: Batch, weights: Reals, values: Signals, nudges: Perturbations) -> Signals:
        """The derivatives of the scored outputs, sample by sample, along each column of `nudges`."""
        code = self._code(weights)
        return sensitivities(code, values, batch.windows, self._live, nudges, self.outputs, batch.rows)

    def adjoints(self, batch: Batch, weights: Reals, values: Signals, residual: Signals) -> Signals:
        """For each row, the signal whose addition would cancel `residual` fastest."""
        wanted = np.zeros(values.shape, np.float32)
        wanted[np.ix_(self.outputs, batch.rows)] = residual.reshape(batch.targets.shape).T
        rows = np.flatnonzero(self._live)[::-1].copy()
        kernels.adjoints(self._code(weights), values, batch.windows, self._live, rows, wanted)
        return wanted


def _term(row: int, factor: float, left: int, right: int = ONE) -> Reals:
    return np.array([[row, factor, UNMARKED, left, 0, right, 0]], float)
