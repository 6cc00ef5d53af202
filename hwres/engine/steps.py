"""Finding the cheapest way to read each operand of each step."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwres.engine import kernel
from hwres.engine.kernel import BROADCAST, CONTIGUOUS, GATHER, NOTHING, SCATTERED
from hwres.engine.lanes import LANES
from hwres.engine.layout import Layout
from hwres.engine.limbs import in_limbs
from hwres.engine.tiling import Tile
from hwres.fixed.program import Program
from hwres.graph.netlist import ONE, Flags, Integers, Netlist, Op

_KINDS = np.full((SCATTERED + 1,) * 2, kernel.GENERAL)  # by the modes of the left and the right operand
_KINDS[CONTIGUOUS, [NOTHING, CONTIGUOUS, BROADCAST]] = (
    kernel.VECTOR,
    kernel.VECTOR_BY_VECTOR,
    kernel.VECTOR_BY_SCALAR,
)
_KINDS[[BROADCAST, GATHER], NOTHING] = kernel.SCALAR, kernel.SPARSE
_LEAST_DENSE = 8
_LEAST_LIMBS = 64  # a smaller matrix fits the first-level cache as doubles


class Steps(NamedTuple):
    """The kernel's steps, the arrays that they read, and each tile's first step and row of coefficients."""

    table: NDArray[Any]
    indices: NDArray[np.int32]
    coefficients: NDArray[Any]
    matrices: NDArray[np.int32]
    first_step: Integers
    first_row: Integers


def steps_of(netlist: Netlist, layout: Layout, tiles: list[Tile]) -> Steps:
    rows = np.concatenate([np.empty((0, LANES), np.int64), *(tile.rows for tile in tiles)])
    counts = np.array([len(tile.rows) for tile in tiles], np.int64)
    owner = np.repeat(np.arange(len(tiles)), counts)
    over_time = np.array([tile.across == kernel.SAMPLES for tile in tiles], bool)[owner]
    ordered = np.array([tile.node.op in (Op.SELECT, Op.SHIFT) for tile in tiles], bool)[owner]
    steps, indices = _operands(netlist, layout, rows, over_time)

    turned = (steps["left_mode"] == BROADCAST) & (steps["right_mode"] == CONTIGUOUS)
    left, right = (["left", "left_stride", "left_mode"], ["right", "right_stride", "right_mode"])
    for one, other in zip(left, right, strict=True):
        steps[one][turned], steps[other][turned] = steps[other][turned], steps[one][turned]
    steps["kind"] = np.where(ordered, kernel.GENERAL, _KINDS[steps["left_mode"], steps["right_mode"]])
    _mark_dense(steps, owner)

    coefficients = np.append(netlist.terms.coefficient, 0)[rows]
    kept, matrices = np.ones(len(steps), bool), np.zeros(0, np.int32)
    if isinstance(netlist, Program) and coefficients.dtype == np.float64:
        code_bits = netlist.width[netlist.terms.left[rows.max(axis=1)]]
        kept, matrices = _move_into_limbs(steps, owner, coefficients, code_bits)

    order = np.flatnonzero(kept)[np.lexsort((steps["kind"][kept], owner[kept]))]
    steps, owner = steps[order], owner[order]
    repeated = _continues(steps, owner, kernel.DENSE, 1) | _continues(steps, owner, kernel.SPARSE, LANES)
    starts = np.flatnonzero(~repeated)
    steps["repeat"][starts] = np.maximum(steps["repeat"][starts], np.diff(starts, append=len(steps)))
    # Each tile's steps are followed by an END.
    table = np.zeros(len(starts) + len(tiles), kernel.STEP)
    table["kind"] = kernel.END
    table[np.arange(len(starts)) + owner[starts]] = steps[starts]
    numbers = np.arange(len(tiles))
    first_step = np.searchsorted(owner[starts], numbers) + numbers
    return Steps(table, indices, coefficients[order], matrices, first_step, np.searchsorted(owner, numbers))


def _operands(
    netlist: Netlist, layout: Layout, rows: Integers, over_time: Flags
) -> tuple[NDArray[Any], NDArray[np.int32]]:
    steps, terms, lane = np.zeros(len(rows), kernel.STEP), netlist.terms, np.arange(LANES)
    unused = rows < 0
    lead = unused.argmin(axis=1)[:, None]
    rows = np.where(unused, np.take_along_axis(rows, lead, 1), rows)
    indices, stored = [], 0
    for side, wire, lag in (("left", terms.left, terms.left_lag), ("right", terms.right, terms.right_lag)):
        stride = layout.stride[wire][rows]
        address = (layout.address[wire] - lag * layout.stride[wire])[rows]
        address[over_time] += lane * stride[over_time]
        one_stride = (stride == stride[:, :1]).all(axis=1)
        start = np.take_along_axis(address, lead, 1) - lead
        in_order = one_stride & ((address == start + lane) | unused).all(axis=1)
        same = one_stride & (address == address[:, :1]).all(axis=1)
        absent = (side == "right") & ((wire == ONE) & (lag == 0))[rows].all(axis=1)
        modes = [NOTHING, BROADCAST, CONTIGUOUS, GATHER]
        mode = np.select([absent, same, in_order, one_stride], modes, SCATTERED)
        listed = np.stack([mode >= GATHER, mode == SCATTERED], axis=1)
        indices.append(np.stack([address, stride], axis=1)[listed].ravel())
        sizes = listed.sum(axis=1) * LANES
        place = stored + np.cumsum(sizes) - sizes
        stored += len(indices[-1])
        steps[f"{side}_mode"], steps[f"{side}_stride"] = mode, stride[:, 0]
        steps[side] = np.select([listed[:, 0], same], [place, address[:, 0]], start[:, 0])
    return steps, np.concatenate(indices).astype(np.int32)


def _continues(steps: NDArray[Any], owner: Integers, kind: int, advance: int) -> Flags:
    """Which steps of a kind repeat the one before, `advance` further on."""
    same, continues = steps["kind"] == kind, np.zeros(len(steps), bool)
    continues[1:] = same[1:] & same[:-1] & (np.diff(steps["left"]) == advance)
    continues[1:] &= (np.diff(steps["left_stride"]) == 0) & (np.diff(owner) == 0)
    return continues


def _mark_dense(steps: NDArray[Any], owner: Integers) -> None:
    """Long runs of steps that broadcast one wire after another. The kernel takes them in pairs."""
    starts = np.flatnonzero(~_continues(steps, owner, kernel.SCALAR, 1))
    lengths = np.diff(starts, append=len(steps))
    dense_until = np.repeat(starts + np.where(lengths >= _LEAST_DENSE, lengths & ~1, 0), lengths)
    steps["kind"][np.arange(len(steps)) < dense_until] = kernel.DENSE


def _move_into_limbs(
    steps: NDArray[Any], owner: Integers, coefficients: NDArray[Any], code_bits: Integers
) -> tuple[Flags, NDArray[np.int32]]:
    """Make one step of each long dense run that allows it. Returns which steps remain, and the matrices."""
    starts = np.flatnonzero(~_continues(steps, owner, kernel.DENSE, 1))
    lengths = np.diff(starts, append=len(steps))
    kept, matrices, stored = np.ones(len(steps), bool), [np.zeros(0, np.int32)], 0
    for start, length in np.stack([starts, lengths], axis=1)[lengths >= _LEAST_LIMBS]:
        run = slice(start, start + length)
        matrix = in_limbs(coefficients[run], int(code_bits[run].max()))
        if matrix is None:
            continue
        kept[run], steps["kind"][run] = matrix.left_out, kernel.SCALAR
        freed = start + matrix.left_out.argmin()
        kind = kernel.WIDE if matrix.wide else kernel.NARROW
        steps[["kind", "left", "right", "repeat"]][freed] = kind, steps["left"][start], stored, length
        kept[freed], coefficients[freed] = True, matrix.unit
        matrices.append(matrix.words)
        stored += len(matrix.words)
    return kept, np.concatenate(matrices)
