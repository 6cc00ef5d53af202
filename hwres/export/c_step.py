"""One sample of a program as C statements.

Each node keeps its recent values in a ring, indexed by the sample count. Its terms are grouped by the
two rows that they read: a small group is written out, and a large one loops over constant tables.
"""

import textwrap
from collections.abc import Iterator

import numpy as np

from hwres.fixed import Program, bounds
from hwres.fixed.rounding import limits, width_for
from hwres.graph.netlist import LEAVES, ONE, Integers, Node, Op, Terms

_WRITTEN_OUT = 32  # terms or wires; beyond this, a loop is smaller and compiles faster
_SUMS_PER_WIRE = {Op.SELECT: 3, Op.SHIFT: 2}


def integer_type(width: int) -> str:
    return f"int{max(8, 1 << (int(width) - 1).bit_length())}_t"


def listed(values: Integers) -> str:
    """An initialiser."""
    text = textwrap.fill(", ".join(map(str, values.tolist())), 100, break_on_hyphens=False)
    return f"{{\n{textwrap.indent(text, '    ')}\n}}"


class Step:
    """The `statements` that advance `core` by a sample whose inputs are in place, and their `tables`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.tables: list[str] = []
        self._saturates = bounds(program).saturates
        self._parameters = program.wires_with(Op.PARAMETER)
        self._rings = {node: 1 << int(program.depth[node.span].max()).bit_length() for node in program.nodes}
        self.statements = [
            line for node in program.nodes if node.op not in LEAVES for line in self._node(node)
        ]

    @property
    def members(self) -> list[str]:
        """The declarations of the rings. Their prefix keeps a node's name from being a keyword or macro."""
        return [
            f"{integer_type(self.program.width[node.span].max())} n_{node.name}[{ring}][{node.size}];"
            for node, ring in self._rings.items()
            if node.op is not Op.PARAMETER
        ]

    def element(self, node: Node, index: object, lag: int = 0) -> str:
        if node.op is Op.PARAMETER:
            first = np.searchsorted(self._parameters, node.first)
            return f"core->parameters[{index} + {first}]" if first else f"core->parameters[{index}]"
        mask = self._rings[node] - 1
        row = 0 if not mask else f"(t - {lag}) & {mask}" if lag else f"t & {mask}"
        return f"core->past.n_{node.name}[{row}][{index}]"

    def wire(self, wire: int) -> str:
        node = self.program.node_of(wire)
        return self.element(node, wire - node.first)

    def _table(self, values: Integers) -> str:
        name, width = f"table_{len(self.tables)}", int(width_for(values.min(), values.max()))
        self.tables.append(f"static const {integer_type(width)} {name}[{len(values)}] = {listed(values)};")
        return name

    def _varying(self, values: Integers, counter: str) -> str:
        """An expression for values[counter]."""
        if (values == values[0]).all():
            return str(values[0])
        if (np.diff(values) == 1).all():
            return f"({counter} + {values[0]})" if values[0] else counter
        return f"{self._table(values)}[{counter}]"

    def _node(self, node: Node) -> Iterator[str]:
        terms, per_wire = self.program.terms_of(node.wires), _SUMS_PER_WIRE.get(node.op, 1)
        slots = terms.wire - node.first if per_wire == 1 else np.arange(len(terms))
        live = terms.coefficient != 0
        yield f"{{ /* {node.name} */"
        yield f"    int64_t sum[{per_wire * node.size}] = {{0}};"
        for line in (*self._accumulate(terms[live], slots[live]), *self._store(node)):
            yield f"    {line}"
        yield "}"

    def _accumulate(self, terms: Terms, slots: Integers) -> Iterator[str]:
        node_index = self.program.node_index
        keys = np.stack([node_index[terms.left], terms.left_lag, node_index[terms.right], terms.right_lag])
        order = np.lexsort(keys[::-1])
        edges = np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1
        for group in np.split(order, edges):
            if len(group) <= _WRITTEN_OUT:
                yield from (f"sum[{slots[k]}] += {self._term(terms[k : k + 1])};" for k in group)
                continue
            rows, starts = np.unique(slots[group], return_index=True)
            term, row = self._term(terms[group]), self._varying(rows, "i")
            if len(rows) == len(group):
                yield f"for (int_fast32_t i = 0, k = 0; i < {len(rows)}; i++, k++) sum[{row}] += {term};"
                continue
            end = self._varying(np.append(starts[1:], len(group)), "i")
            yield f"for (int_fast32_t i = 0, k = 0; i < {len(rows)}; i++)"
            yield f"    for (; k < {end}; k++) sum[{row}] += {term};"

    def _term(self, group: Terms) -> str:
        """Term k of a group."""
        factors = []
        for wires, lag in ((group.left, group.left_lag[0]), (group.right, group.right_lag[0])):
            if wires[0] != ONE or lag:
                node = self.program.node_of(wires[0])
                factors.append(self.element(node, self._varying(wires - node.first, "k"), lag))
        if not factors or (group.coefficient != 1).any():
            factors.append(self._varying(group.coefficient, "k"))
        return "(int64_t)" + " * ".join(factors)

    def _store(self, node: Node) -> Iterator[str]:
        """Round each sum, then saturate it or look it up."""
        program, span = self.program, node.span
        shift = self._varying(program.shift[span], "i")
        if node.op is Op.SELECT:
            code = f"rounded(sum[3 * i] < 0 ? sum[3 * i + 1] : sum[3 * i + 2], {shift})"
        elif node.op is Op.SHIFT:
            code = f"rounded(sum[2 * i], {shift} + sum[2 * i + 1])"
        else:
            code = f"rounded(sum[i], {shift})"
        yield f"for (int_fast32_t i = 0; i < {node.size}; i++) {{"
        yield f"    const int64_t wanted = {code};"
        if node.op is Op.TABLE:
            entries = program.tables[node.name]
            yield f"    const int64_t code = {self._table(entries)}[clamped(wanted, 0, {len(entries) - 1})];"
        elif self._saturates[span].any():
            high = self._varying(limits(program.width[span])[1], "i")
            yield f"    const int64_t code = clamped(wanted, -1 - (int64_t){high}, {high});"
            if program.clip[span].any():
                counted = self._varying((~program.clip[span]).astype(np.int64), "i")
                yield f"    saturations += code != wanted && {counted};"
            else:
                yield "    saturations += code != wanted;"
        else:
            yield "    const int64_t code = wanted; /* proved to fit */"
        yield f"    {self.element(node, 'i')} = ({integer_type(program.width[span].max())})code;"
        yield "}"
