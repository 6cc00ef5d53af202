"""Lowering a netlist to the kernel's tables."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwres.engine import kernel
from hwres.engine.lanes import LANES
from hwres.engine.layout import Layout, padded
from hwres.fixed.program import Program
from hwres.fixed.rounding import limits
from hwres.graph.netlist import LEAVES, ONE, Graph, Integers, Netlist, Node, Op, Stage, full_scale

_OPS = {Op.SUM: kernel.SUM, Op.SELECT: kernel.SELECT, Op.TABLE: kernel.TABLE, Op.SHIFT: kernel.SHIFT}


class _Tile(NamedTuple):
    """`rows[step, lane]` is a row of the netlist's terms, or -1; `wires[lane]` is the wire it feeds."""

    node: Node
    across: int
    wires: Integers
    rows: Integers


def lower(netlist: Graph | Program, layout: Layout) -> tuple[NDArray[Any], ...]:
    """The arguments of `kernel.run_block`, up to the memory."""
    stages, tiles = [], []
    for samples, group in _scheduled(netlist, layout):
        stages.append((len(tiles), len(tiles) + len(group), samples))
        tiles += group
    rows = np.concatenate([np.empty((0, LANES), np.int64), *(tile.rows for tile in tiles)])
    counts = np.array([len(tile.rows) for tile in tiles], np.int64)
    owner = np.repeat(np.arange(len(tiles)), counts)

    table = np.zeros(len(tiles), kernel.TILE)
    table["across"] = [tile.across for tile in tiles]
    table["op"] = [_OPS[tile.node.op] for tile in tiles]
    table["first_coefficient"] = (np.cumsum(counts) - counts) * LANES
    steps, indices = _steps(netlist, layout, rows, table["across"][owner] == kernel.SAMPLES)
    steps, owner = _merge_dense_runs(steps, owner, table["op"][owner] == kernel.SUM)
    table["first_step"], table["last_step"] = (
        np.searchsorted(owner, np.arange(len(tiles)), side) for side in ("left", "right")
    )
    wires = np.array([tile.wires for tile in tiles], np.int64).reshape(-1, LANES)
    table["address"], table["stride"] = layout.address[wires[:, 0]], layout.stride[wires[:, 0]]
    if isinstance(netlist, Program):
        table["counted"] = ((wires >= 0) & ~netlist.clip[wires]) @ (1 << np.arange(LANES))
        table["counted"][table["across"] > kernel.SAMPLES] &= 1
    starts = dict(zip(netlist.tables, np.cumsum([0, *map(len, netlist.tables.values())]), strict=False))
    table["table"] = [starts.get(tile.node.name, 0) for tile in tiles]

    coefficients = np.append(netlist.terms.coefficient, 0)[rows].ravel()
    kind = coefficients.dtype
    if kind == np.int64 and np.abs(coefficients).max(initial=0) < 2**31:
        coefficients = coefficients.astype(np.int32)  # dense matrices are limited by the cache
    finish = np.where(wires >= 0, _finish(netlist)[:, wires], 0).astype(kind).transpose(1, 0, 2).ravel()
    entries = np.concatenate([np.zeros(0, kind), *netlist.tables.values()])
    return (
        np.array(stages, kernel.STAGE),
        table,
        steps,
        indices,
        aligned(coefficients),
        aligned(finish),
        entries,
    )


def aligned(values: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line."""
    spare = np.empty(len(values) + LANES, values.dtype)
    start = -spare.ctypes.data % 64 // values.itemsize
    spare[start : start + len(values)] = values
    return spare[start : start + len(values)]


def _finish(netlist: Graph | Program) -> NDArray[Any]:
    """Each wire's shift, and the limits of its clamp."""
    if isinstance(netlist, Program):
        finish = np.array([netlist.shift, *limits(netlist.width)])
    else:
        limit = np.where(netlist.clip, np.ldexp(1.0, full_scale(netlist.peak)), np.inf)
        finish = np.array([np.zeros(netlist.size), -limit, limit])
    for name, entries in netlist.tables.items():
        finish[1:, netlist.node(name).span] = [[0], [len(entries) - 1]]
    return finish


def _scheduled(netlist: Netlist, layout: Layout) -> Iterator[tuple[int, list[_Tile]]]:
    """Groups of tiles, each with the samples that one pass over it computes.

    Stages that do not depend on each other share a group, so that the processor overlaps their loops.
    """
    level = np.zeros(netlist.size, np.int64)
    groups: dict[tuple[int, int], list[_Tile]] = defaultdict(list)
    for stage in netlist.stages:
        if stage.nodes[0].op in LEAVES:
            continue
        terms = netlist.terms_of(stage.wires)
        level[stage.wires] = depth = 1 + int(np.maximum(level[terms.left], level[terms.right]).max(initial=0))
        for node in stage.nodes:
            for tile in _tiles(netlist, layout, stage, node):
                groups[depth, LANES if tile.across == kernel.SAMPLES else 1].append(tile)
    return ((samples, tiles) for (_, samples), tiles in sorted(groups.items()))


def _tiles(netlist: Netlist, layout: Layout, stage: Stage, node: Node) -> Iterator[_Tile]:
    first, terms = netlist.first_term, netlist.terms
    if layout.wide[node.first]:
        for wires in _in_lanes(node.wires):
            counts = np.where(wires >= 0, first[wires + 1] - first[wires], 0)
            step = np.arange(counts.max())[:, None]
            yield _Tile(node, kernel.WIRES, wires, np.where(step < counts, first[wires] + step, -1))
        return
    for wire in node.wires:
        rows, wires = np.arange(first[wire], first[wire + 1]), np.full(LANES, wire)
        if not stage.is_loop and not (layout.wide[terms.left[rows]] | layout.wide[terms.right[rows]]).any():
            yield _Tile(node, kernel.SAMPLES, wires, rows[:, None].repeat(LANES, 1))
        elif len(rows) < LANES // 2:
            yield _Tile(node, kernel.SINGLE, wires, rows[:, None].repeat(LANES, 1))
        else:
            # Start a new step with each node that is read, so that its wires can be loaded together.
            sources = netlist.node_index[np.stack([terms.left[rows], terms.right[rows]])]
            changes = np.flatnonzero(np.diff(sources).any(axis=0)) + 1
            parts = np.split(rows, changes) if len(changes) <= len(rows) // 4 else [rows]
            yield _Tile(node, kernel.TERMS, wires, np.concatenate([_in_lanes(part) for part in parts]))


def _in_lanes(values: Integers) -> Integers:
    return np.append(values, np.full(padded(len(values)) - len(values), -1)).reshape(-1, LANES)


def _steps(
    netlist: Netlist, layout: Layout, rows: Integers, over_time: NDArray[np.bool_]
) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Find the cheapest way to read each operand of each step."""
    steps, terms, lane = np.ones(len(rows), kernel.STEP), netlist.terms, np.arange(LANES)
    unused = rows < 0
    lead = unused.argmin(axis=1)[:, None]
    rows = np.where(unused, np.take_along_axis(rows, lead, 1), rows)
    indices, stored = [], 0
    for side, wire, lag in (("left", terms.left, terms.left_lag), ("right", terms.right, terms.right_lag)):
        stride = layout.stride[wire][rows]
        address = (layout.address[wire] - lag * layout.stride[wire])[rows] + over_time[
            :, None
        ] * lane * stride
        one_stride = (stride == stride[:, :1]).all(axis=1)
        start = np.take_along_axis(address, lead, 1) - lead
        in_order = one_stride & ((address == start + lane) | unused).all(axis=1)
        same = one_stride & (address == address[:, :1]).all(axis=1)
        absent = (side == "right") & ((wire == ONE) & (lag == 0))[rows].all(axis=1)
        modes = [kernel.NOTHING, kernel.BROADCAST, kernel.CONTIGUOUS, kernel.GATHER]
        mode = np.select([absent, same, in_order, one_stride], modes, kernel.SCATTERED)
        listed = mode >= kernel.GATHER
        indices.append(np.hstack([address[listed], stride[listed]]).ravel())
        place = stored + (np.cumsum(listed) - 1) * 2 * LANES
        stored += len(indices[-1])
        steps[f"{side}_mode"], steps[f"{side}_stride"] = mode, stride[:, 0]
        steps[f"{side}_address"] = np.select([listed, same], [place, address[:, 0]], start[:, 0])
    return steps, np.concatenate(indices).astype(np.int32)


def _merge_dense_runs(
    steps: NDArray[Any], owner: Integers, summed: NDArray[np.bool_]
) -> tuple[NDArray[Any], Integers]:
    """Make one step, repeated, of linear steps that broadcast one wire after another."""
    plain = summed & (steps["left_mode"] == kernel.BROADCAST) & (steps["right_mode"] == kernel.NOTHING)
    continues = np.zeros(len(steps), bool)
    continues[1:] = plain[1:] & plain[:-1] & (np.diff(steps["left_address"]) == 1)
    continues[1:] &= (np.diff(steps["left_stride"]) == 0) & (np.diff(owner) == 0)
    starts = np.flatnonzero(~continues)
    merged = steps[starts]
    merged["repeat"] = np.diff(starts, append=len(steps))
    return merged, owner[starts]
