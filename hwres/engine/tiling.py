"""Cutting a netlist into tiles of sixteen lanes, and putting them in order."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hwres.engine import kernel
from hwres.engine.lanes import LANES
from hwres.engine.layout import Layout, padded
from hwres.graph.netlist import LEAVES, Integers, Netlist, Node, Stage


class Tile(NamedTuple):
    """`rows[step, lane]` is a row of the netlist's terms, or -1; `wires[lane]` is the wire it feeds."""

    node: Node
    across: int
    wires: Integers
    rows: Integers


def tiled(netlist: Netlist, layout: Layout) -> list[tuple[int, list[Tile]]]:
    """Groups of tiles, each with the samples that one pass over it computes.

    Stages that do not depend on each other share a group, so that the processor overlaps their loops.
    """
    level = np.zeros(netlist.size, np.int64)
    groups: dict[tuple[int, int], list[Tile]] = defaultdict(list)
    for stage in netlist.stages:
        if stage.nodes[0].op in LEAVES:
            continue
        terms = netlist.terms_of(stage.wires)
        level[stage.wires] = depth = 1 + int(np.maximum(level[terms.left], level[terms.right]).max(initial=0))
        for node in stage.nodes:
            for tile in _tiles(netlist, layout, stage, node):
                groups[depth, LANES if tile.across == kernel.SAMPLES else 1].append(tile)
    return [(samples, tiles) for (_, samples), tiles in sorted(groups.items())]


def _tiles(netlist: Netlist, layout: Layout, stage: Stage, node: Node) -> Iterator[Tile]:
    first, terms = netlist.first_term, netlist.terms
    if layout.wide[node.first]:
        for wires in _in_lanes(node.wires):
            counts = np.where(wires >= 0, first[wires + 1] - first[wires], 0)
            step = np.arange(counts.max())[:, None]
            yield Tile(node, kernel.WIRES, wires, np.where(step < counts, first[wires] + step, -1))
        return
    for wire in node.wires:
        rows, wires = np.arange(first[wire], first[wire + 1]), np.full(LANES, wire)
        if not stage.is_loop and not (layout.wide[terms.left[rows]] | layout.wide[terms.right[rows]]).any():
            yield Tile(node, kernel.SAMPLES, wires, rows[:, None].repeat(LANES, 1))
        elif len(rows) < LANES // 2:
            yield Tile(node, kernel.SINGLE, wires, rows[:, None].repeat(LANES, 1))
        else:
            # Start a new step with each node that is read, so that its wires can be loaded together.
            sources = netlist.node_index[np.stack([terms.left[rows], terms.right[rows]])]
            changes = np.flatnonzero(np.diff(sources).any(axis=0)) + 1
            parts = np.split(rows, changes) if len(changes) <= len(rows) // 4 else [rows]
            yield Tile(node, kernel.TERMS, wires, np.concatenate([_in_lanes(part) for part in parts]))


def _in_lanes(values: Integers) -> Integers:
    return np.append(values, np.full(padded(len(values)) - len(values), -1)).reshape(-1, LANES)
