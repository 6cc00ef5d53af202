"""Where each wire's samples lie in the kernel's memory."""

from dataclasses import dataclass

import numpy as np

from hwres.engine.lanes import LANES
from hwres.graph.netlist import Flags, Integers, Netlist, Op

_CACHED_WORDS = 1 << 15  # a block of all wires should stay in the second-level cache


@dataclass(frozen=True, eq=False)
class Layout:
    """A wire's value at time t of a block is at address + t * stride; its past lies just before.

    A `wide` node keeps its wires side by side, a sample to a row. Any other wire keeps its samples side
    by side. A parameter has one value, so its stride is 0. `history` lists (address, stride, depth).
    The first words are scratch for the limbs of the longest sum's operands.
    """

    address: Integers
    stride: Integers
    wide: Flags
    history: Integers
    block: int
    words: int


def lay_out(netlist: Netlist) -> Layout:
    block = padded(int(np.clip(_CACHED_WORDS // netlist.size, LANES, 256)))
    # Moving the past costs its depth once per block, so a block must not be much shorter than that.
    block = max(block, padded(int(netlist.depth.mean())))
    wide = _wide_wires(netlist)
    address, stride = np.zeros((2, netlist.size), np.int64)
    history, words = [], LANES + padded(int(np.diff(netlist.first_term).max()))
    for node in netlist.nodes:
        if node.op is Op.PARAMETER:
            address[node.span] = words + np.arange(node.size)
            words += padded(node.size)
            continue
        step = padded(node.size) if wide[node.first] else 1
        for wires in [node.wires] if wide[node.first] else node.wires[:, None]:
            depth = int(netlist.depth[wires].max())
            words += padded(depth * step)
            address[wires], stride[wires] = words + np.arange(len(wires)), step
            history += [(words, step, depth)] * (depth > 0)
            words += block * step + LANES  # the gap also keeps wires out of each other's cache sets
    return Layout(address, stride, wide, np.array(history, np.int64).reshape(-1, 3), block, words + LANES)


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _wide_wires(netlist: Netlist) -> Flags:
    """Time cannot fill the lanes in a loop, nor cheaply when reading a wide node: there, wires do."""
    wide = np.zeros(netlist.size, bool)
    for stage in netlist.stages:
        for node in stage.nodes:
            if node.size >= 3 and node.op is not Op.PARAMETER:
                terms = netlist.terms_of(node.wires)
                reads_wide = node.size >= LANES // 2 and (wide[terms.left] | wide[terms.right]).any()
                wide[node.span] = stage.is_loop or reads_wide or node.size >= 4 * LANES
    return wide
