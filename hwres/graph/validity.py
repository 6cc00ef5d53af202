"""The rules that every back end relies on. Kernels do not check bounds, so files are held to them too."""

import re
from itertools import pairwise

import numpy as np

from hwres.errors import InputError
from hwres.graph.netlist import LEAVES, MAX_TABLE, Netlist, Node, Op

MAX_WIRES = 1_000_000
MAX_TERMS = 20_000_000
MAX_HISTORY = 50_000_000  # delayed values kept, in all

_FIXED_TERM_COUNTS = dict.fromkeys(LEAVES, 0) | {Op.SELECT: 3, Op.SHIFT: 2}


def validate(netlist: Netlist) -> None:
    """Raise InputError unless the netlist is well formed and within the size limits."""
    nodes, terms = netlist.nodes, netlist.terms
    ensure(len(nodes) > 0 and nodes[0][1:] == (Op.CONSTANT, 0, 1), "wire 0 must be the constant one")
    ensure(all(node.op is not Op.CONSTANT for node in nodes[1:]), "only wire 0 may be constant")
    ensure(
        all(b.first == a.span.stop and b.size > 0 for a, b in pairwise(nodes)),
        "nodes must number their wires in order",
    )
    ensure(len({node.name for node in nodes}) == len(nodes), "two nodes have the same name")
    size = netlist.size
    ensure(size <= MAX_WIRES, f"{size:,} wires are more than the limit of {MAX_WIRES:,}")
    ensure(len(terms) <= MAX_TERMS, f"{len(terms):,} terms are more than the limit of {MAX_TERMS:,}")
    ensure({column.shape for column in terms.columns.values()} == {(len(terms),)}, "terms are ragged")
    ensure(netlist.clip.shape == (size,), "limiters are not given for every wire")
    for wires in (terms.wire, terms.left, terms.right, netlist.outputs, netlist.states):
        ensure(wires.ndim == 1 and ((wires >= 0) & (wires < size)).all(), "a wire does not exist")
    ensure((np.diff(terms.wire) >= 0).all(), "terms must be sorted by wire")
    ensure(np.isfinite(terms.coefficient).all(), "a coefficient is not finite")
    mantissas = np.abs(np.frexp(terms.coefficient[terms.is_product])[0])
    ensure(np.isin(mantissas, (0, 0.5)).all(), "a product's coefficient must be a signed power of two")
    node_index = netlist.node_index
    for source, lag in ((terms.left, terms.left_lag), (terms.right, terms.right_lag)):
        ensure((lag >= 0).all(), "a lag is negative")
        earlier = node_index[source] < node_index[terms.wire]
        ensure((earlier | (lag > 0)).all(), "a term without lag must read an earlier node")
        ensure(not np.isin(source[lag > 0], netlist.wires_with(Op.PARAMETER)).any(), "a parameter is delayed")
    history = sum(node.size * int(netlist.depth[node.span].max()) for node in nodes)
    ensure(history <= MAX_HISTORY, f"{history:,} delayed values are more than the limit of {MAX_HISTORY:,}")
    for node in nodes:
        _validate_node(netlist, node)


def _validate_node(netlist: Netlist, node: Node) -> None:
    ensure(re.fullmatch(r"[a-z][a-z0-9_]*", node.name), f"{node.name!r} is not a valid node name")
    if node.op in _FIXED_TERM_COUNTS:
        counts = np.diff(netlist.first_term[node.first : node.span.stop + 1])
        ensure((counts == _FIXED_TERM_COUNTS[node.op]).all(), f"{node.name} has the wrong number of terms")
    if node.op is Op.TABLE:
        entries = netlist.tables.get(node.name, np.empty(0))
        ensure(entries.ndim == 1 and 0 < len(entries) <= MAX_TABLE, f"{node.name} has no valid table")
        ensure(np.isfinite(entries).all(), f"an entry of {node.name} is not finite")
    if node.op is Op.PARAMETER:
        values = netlist.parameters.get(node.name, np.empty(0))
        ensure(values.shape == (node.size,), f"{node.name} needs {node.size} values")
        ensure(np.isfinite(values).all(), f"a value of {node.name} is not finite")


def ensure(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)
