"""The one interpreter, which numba compiles once for each type of number that it is given.

A plan (see `plan.py`) is stages of tiles of steps. A step adds one term to each of a tile's sixteen
lanes; the tile then rounds, saturates and stores them. Lanes are wires of one sample, samples of one
wire, or terms of one sum. The value of a wire at time t of a block lies at `address + t * stride`.
"""

from typing import Any

import numpy as np

from hwres.engine import lanes, limbs
from hwres.engine.lanes import LANES, compiled

# How a step reads an operand. GATHER has its addresses in `indices`, and SCATTERED its strides too.
NOTHING, CONTIGUOUS, BROADCAST, GATHER, SCATTERED = range(5)
# Kinds of step, in the order in which a tile has them. GENERAL can do the work of all the others, which
# exist because a loop without decisions is faster. DENSE and SPARSE repeat, along a matrix's rows.
# NARROW and WIDE do the work of DENSE in small integers (see `limbs.py`), which start at `matrices[right]`.
NARROW, WIDE, DENSE, SPARSE, GENERAL, SCALAR, VECTOR_BY_SCALAR, VECTOR_BY_VECTOR, VECTOR, END = range(10)
# What a tile's lanes are.
WIRES, SAMPLES, TERMS, SINGLE = range(4)
SUM, TABLE, SELECT, SHIFT = range(4)


def _record(**names_by_type: str) -> np.dtype[Any]:
    return np.dtype([(name, kind) for kind, names in names_by_type.items() for name in names.split()], True)


STEP = _record(i4="left left_stride right right_stride repeat", u1="kind left_mode right_mode")
# No lane of a tile can saturate while all lie within +-reach.
TILE = _record(f8="reach", i4="address stride table", u2="counted", u1="across op rounds")
STAGE = _record(i4="first_tile last_tile first_step first_coefficient samples")

_unsigned = np.uint32  # numba tests every signed index for wrapping around


@compiled(forceinline=True)
def _operand(memory: Any, indices: Any, mode: int, address: int, stride: int, t: int) -> Any:
    if mode == CONTIGUOUS:
        return lanes.load(memory, address + t * stride)
    if mode == BROADCAST:
        return lanes.broadcast(memory, address + t * stride)
    if mode == GATHER:
        return lanes.gather(memory, t * stride, indices, address)
    strides = lanes.load(indices, address + LANES)
    return lanes.look_up(memory, 0, lanes.load(indices, address) + strides * lanes.splat(np.int32(t)))


@compiled()
def _run_block(
    stages: Any, tiles: Any, steps: Any, indices: Any, coefficients: Any, matrices: Any, biases: Any,
    shifts: Any, lows: Any, highs: Any, entries: Any, memory: Any, saturations: Any, length: int,
) -> None:  # fmt: skip
    """Compute `length` samples of every wire, and add each sample's saturations to `saturations`."""
    zero = lanes.like(lanes.splat(0.0), memory)
    for stage in stages:
        for t in range(0, length, stage.samples):
            index, at = np.int64(stage.first_step), np.int64(stage.first_coefficient)
            split_first = split_count = 0  # the tiles of one matrix share the limbs of its vector
            for number in range(stage.first_tile, stage.last_tile):
                tile, step = tiles[_unsigned(number)], steps[_unsigned(index)]
                value, shift = lanes.load(biases, number * LANES), lanes.load(shifts, number * LANES)

                if step.kind <= GENERAL:
                    odd = latest = before = earliest = zero
                    while step.kind <= WIDE:
                        first, count = step.left + t * step.left_stride, step.repeat
                        if first != split_first or count != split_count:
                            limbs.split(memory, first, count)
                            split_first, split_count = first, count
                        if step.kind == NARROW:
                            product = limbs.narrow_product(matrices, step.right, memory, count)
                        else:
                            product = limbs.wide_product(matrices, step.right, memory, count)
                        value += lanes.unpack(coefficients, at) * lanes.like(product, memory)
                        index, at = index + 1, at + LANES
                        step = steps[_unsigned(index)]
                    while step.kind == DENSE:  # two sums, so that neither waits for its last addition
                        first = step.left + t * step.left_stride
                        for wire in range(first, first + step.repeat, 2):
                            value += lanes.unpack(coefficients, at) * lanes.broadcast(memory, wire)
                            at += LANES
                            odd += lanes.unpack(coefficients, at) * lanes.broadcast(memory, wire + 1)
                            at += LANES
                        index += 1
                        step = steps[_unsigned(index)]
                    while step.kind == SPARSE:
                        for listed in range(step.left, step.left + step.repeat * LANES, LANES):
                            left = lanes.gather(memory, t * step.left_stride, indices, listed)
                            value += lanes.unpack(coefficients, at) * left
                            at += LANES
                        index += 1
                        step = steps[_unsigned(index)]
                    while step.kind == GENERAL:
                        earliest, before = before, latest
                        left = _operand(memory, indices, step.left_mode, step.left, step.left_stride, t)
                        latest = lanes.unpack(coefficients, at) * left
                        if step.right_mode != NOTHING:
                            mode = step.right_mode
                            latest *= _operand(memory, indices, mode, step.right, step.right_stride, t)
                        value += latest
                        index, at = index + 1, at + LANES
                        step = steps[_unsigned(index)]
                    value += odd
                    if tile.op == SELECT:
                        value = lanes.select(earliest, before, latest)
                    elif tile.op == SHIFT:
                        value, shift = lanes.halved(before, latest), shift + latest
                while step.kind == SCALAR:
                    left = lanes.broadcast(memory, step.left + t * step.left_stride)
                    value += lanes.unpack(coefficients, at) * left
                    index, at = index + 1, at + LANES
                    step = steps[_unsigned(index)]
                while step.kind == VECTOR_BY_SCALAR:
                    left = lanes.load(memory, step.left + t * step.left_stride)
                    right = lanes.broadcast(memory, step.right + t * step.right_stride)
                    value += lanes.unpack(coefficients, at) * right * left
                    index, at = index + 1, at + LANES
                    step = steps[_unsigned(index)]
                while step.kind == VECTOR_BY_VECTOR:
                    left = lanes.load(memory, step.left + t * step.left_stride)
                    right = lanes.load(memory, step.right + t * step.right_stride)
                    value += lanes.unpack(coefficients, at) * right * left
                    index, at = index + 1, at + LANES
                    step = steps[_unsigned(index)]
                while step.kind == VECTOR:
                    left = lanes.load(memory, step.left + t * step.left_stride)
                    value += lanes.unpack(coefficients, at) * left
                    index, at = index + 1, at + LANES
                    step = steps[_unsigned(index)]
                index += 1

                if tile.across == TERMS:
                    value = lanes.splat(lanes.total(value))
                if tile.rounds:
                    value = lanes.rounded(value, shift)
                if tile.op == TABLE or lanes.exceeds(value, lanes.like(lanes.splat(tile.reach), memory)):
                    low, high = lanes.load(lows, number * LANES), lanes.load(highs, number * LANES)
                    clamped = lanes.clamp(value, low, high)
                    if tile.op == TABLE:
                        clamped = lanes.look_up(entries, tile.table, clamped)
                    else:
                        saturated = lanes.differing(clamped, value) & tile.counted
                        for lane in range(LANES if saturated else 0):
                            when = t + lane * (tile.across == SAMPLES)
                            saturations[_unsigned(when)] += saturated >> lane & 1
                    value = clamped
                if tile.across <= SAMPLES:
                    lanes.store(memory, tile.address + t * tile.stride, value)
                else:
                    memory[_unsigned(tile.address + t)] = lanes.first(value)


@compiled(cache=True, nogil=True)
def run(
    plan: Any, history: Any, block: int, memory: Any, inputs: Any, input_at: Any, watch_at: Any,
    values: Any, saturations: Any,
) -> None:  # fmt: skip
    """Stream `inputs` through, block by block. `input_at` and `watch_at` hold addresses and strides.

    `saturations` starts at zero, and has LANES more entries than there are samples.
    """
    for start in range(0, len(inputs), block):
        length = min(block, len(inputs) - start)
        for channel in range(len(input_at)):
            address, stride = input_at[channel, 0], input_at[channel, 1]
            for t in range(length):
                memory[np.uint64(address + t * stride)] = inputs[np.uint64(start + t), channel]
        _run_block(*plan, memory, saturations[start:], length)
        column = 0
        for part in range(len(watch_at)):
            address, stride, count = watch_at[part, 0], watch_at[part, 1], watch_at[part, 2]
            for t in range(length):
                row, first = np.uint64(start + t), address + t * stride
                if count == 1:
                    values[row, np.uint64(column)] = memory[np.uint64(first)]
                else:
                    for wire in range(count):
                        values[row, np.uint64(column + wire)] = memory[np.uint64(first + wire)]
            column += count
        for part in range(len(history)):
            address, stride, depth = history[part, 0], history[part, 1], history[part, 2]
            for word in range(address - depth * stride, address):
                memory[np.uint64(word)] = memory[np.uint64(word + length * stride)]
