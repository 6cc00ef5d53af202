"""Lowering a netlist to the kernel's tables."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwres.engine import kernel
from hwres.engine.lanes import LANES, packed
from hwres.engine.layout import Layout
from hwres.engine.steps import steps_of
from hwres.engine.tiling import Tile, tiled
from hwres.fixed.program import Program
from hwres.fixed.rounding import limits
from hwres.graph.netlist import ONE, Graph, Integers, Op, full_scale

_OPS = {Op.SUM: kernel.SUM, Op.SELECT: kernel.SELECT, Op.TABLE: kernel.TABLE, Op.SHIFT: kernel.SHIFT}
_DOUBLE_BITS = 52  # a double holds such integers, and also the half that rounding adds to them


def number_type(netlist: Graph | Program) -> type:
    """Doubles, unless a program's sums can outgrow them: processors multiply them faster than int64."""
    if isinstance(netlist, Graph):
        return np.float64
    terms, largest = netlist.terms, np.ldexp(1.0, netlist.width - 1)
    largest[ONE] = 1
    sums = np.bincount(terms.wire, np.abs(terms.coefficient * largest[terms.left]) * largest[terms.right])
    return np.float64 if max(sums.max(initial=0), largest.max()) < 2**_DOUBLE_BITS else np.int64


def lower(netlist: Graph | Program, layout: Layout, number: type) -> tuple[NDArray[Any], ...]:
    """The arguments of `kernel._run_block`, up to the memory."""
    netlist, bias = _without_constants(_with_numbers(netlist, number))
    groups = tiled(netlist, layout)
    tiles = [tile for _, group in groups for tile in group]
    steps = steps_of(netlist, layout, tiles)
    ends = np.cumsum([0, *(len(group) for _, group in groups)])
    stages = np.zeros(len(groups), kernel.STAGE)
    stages["first_tile"], stages["last_tile"] = ends[:-1], ends[1:]
    stages["first_step"] = steps.first_step[ends[:-1]]
    stages["first_coefficient"] = steps.first_row[ends[:-1]] * LANES
    stages["samples"] = [samples for samples, _ in groups]

    wires = np.array([tile.wires for tile in tiles], np.int64).reshape(-1, LANES)
    finish: NDArray[Any] = np.array([bias, *_finish(netlist)], number)
    table = _tile_table(netlist, layout, tiles, wires, np.minimum(-finish[2], finish[3]))
    biases, shifts, lows, highs = np.where(wires >= 0, finish[:, wires], 0)
    biases[table["across"] == kernel.TERMS, 1:] = 0
    entries = np.concatenate([np.zeros(0, number), *netlist.tables.values()])
    vectors = steps.indices, packed(steps.coefficients), steps.matrices, biases, shifts, lows, highs
    return stages, table, steps.table, *(aligned(vector.ravel()) for vector in vectors), entries


def aligned(values: NDArray[Any]) -> NDArray[Any]:
    """A copy that starts on a cache line."""
    spare = np.empty(len(values) + LANES, values.dtype)
    start = -spare.ctypes.data % 64 // values.itemsize
    spare[start : start + len(values)] = values
    return spare[start : start + len(values)]


def _with_numbers(netlist: Graph | Program, number: type) -> Graph | Program:
    """In doubles, the coefficients take over the division by 2^shift."""
    if isinstance(netlist, Graph) or number is np.int64:
        return netlist
    terms = netlist.terms
    shift = netlist.shift[terms.wire]
    shift[netlist.rows_of(netlist.wires_with(Op.SHIFT))[1::2]] = 0
    return replace(netlist, terms=replace(terms, coefficient=np.ldexp(terms.coefficient, -shift)))


def _without_constants(netlist: Graph | Program) -> tuple[Graph | Program, NDArray[Any]]:
    """The netlist without the constant terms of its sums, and what they add to each wire."""
    terms, summed = netlist.terms, np.zeros(netlist.size, bool)
    summed[netlist.wires_with(Op.SUM, Op.TABLE)] = True
    constant = (terms.left == ONE) & (terms.left_lag == 0) & ~terms.is_product & summed[terms.wire]
    bias = np.zeros(netlist.size, terms.coefficient.dtype)
    np.add.at(bias, terms.wire[constant], terms.coefficient[constant])
    return replace(netlist, terms=terms[~constant]), bias


def _finish(netlist: Graph | Program) -> NDArray[Any]:
    """Each wire's shift, and the limits of its clamp."""
    if isinstance(netlist, Program):
        finish = np.array([netlist.shift, *limits(netlist.width)])
    else:
        limit = np.where(netlist.clip, np.ldexp(1.0, full_scale(netlist.peak)), np.inf)
        finish = np.array([np.zeros(netlist.size), -limit, limit])
    for node in netlist.nodes:
        if node.op is Op.TABLE:
            finish[1:, node.span] = [[0], [len(netlist.tables[node.name]) - 1]]
    return finish


def _tile_table(
    netlist: Graph | Program, layout: Layout, tiles: list[Tile], wires: Integers, reach: NDArray[Any]
) -> NDArray[Any]:
    table = np.zeros(len(tiles), kernel.TILE)
    table["across"] = [tile.across for tile in tiles]
    table["op"] = [_OPS[tile.node.op] for tile in tiles]
    table["address"], table["stride"] = layout.address[wires[:, 0]], layout.stride[wires[:, 0]]
    table["reach"] = np.where(wires >= 0, reach[wires], np.inf).min(axis=1)
    table["rounds"] = table["op"] == kernel.TABLE
    if isinstance(netlist, Program):
        table["rounds"], table["reach"] = True, np.minimum(table["reach"], 2**_DOUBLE_BITS)
        table["counted"] = ((wires >= 0) & ~netlist.clip[wires]) @ (1 << np.arange(LANES))
        table["counted"][table["across"] > kernel.SAMPLES] &= 1
    starts = dict(zip(netlist.tables, np.cumsum([0, *map(len, netlist.tables.values())]), strict=False))
    table["table"] = [starts.get(tile.node.name, 0) for tile in tiles]
    return table
