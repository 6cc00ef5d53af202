"""The one interpreter, which numba compiles once for integers and once for reals.

A plan (see `plan.py`) is stages of tiles of steps. A step adds one term to each of a tile's sixteen
lanes; the tile then rounds, saturates and stores them. Lanes are wires of one sample, samples of one
wire, or terms of one sum. The value of a wire at time t of a block lies at `address + t * stride`.
"""

from typing import Any

import numpy as np
from numba import njit

from hwres.engine import lanes
from hwres.engine.lanes import LANES

# How a step reads an operand. GATHER has its addresses in `indices`, and SCATTERED its strides too.
NOTHING, CONTIGUOUS, BROADCAST, GATHER, SCATTERED = range(5)
# What a tile's lanes are.
WIRES, SAMPLES, TERMS, SINGLE = range(4)
SUM, SELECT, TABLE, SHIFT = range(4)

_OPERAND = [("mode", "i4"), ("address", "i4"), ("stride", "i4")]
STEP = np.dtype(
    [("repeat", "i4"), *((f"{side}_{name}", kind) for side in ("left", "right") for name, kind in _OPERAND)]
)
_TILE_FIELDS = "first_step last_step first_coefficient across op address stride table counted"
TILE = np.dtype([(name, "i4") for name in _TILE_FIELDS.split()])
STAGE = np.dtype([("first_tile", "i4"), ("last_tile", "i4"), ("samples", "i4")])

_unsigned = np.uint32  # numba tests every signed index for wrapping around


@njit(inline="always")
def _operand(memory: Any, indices: Any, mode: int, address: int, stride: int, t: int) -> Any:
    if mode == CONTIGUOUS:
        return lanes.load(memory, address + t * stride)
    if mode == BROADCAST:
        return lanes.splat(memory[_unsigned(address + t * stride)])
    if mode == GATHER:
        return lanes.gather(memory, t * stride, lanes.load(indices, address))
    offsets = lanes.load(indices, address) + lanes.load(indices, address + LANES) * lanes.splat(np.int32(t))
    return lanes.gather(memory, 0, offsets)


@njit(inline="always")
def _terms(memory: Any, indices: Any, coefficients: Any, step: Any, at: int, t: int) -> Any:
    value = lanes.like(lanes.load(coefficients, at), memory)
    value = value * _operand(memory, indices, step.left_mode, step.left_address, step.left_stride, t)
    if step.right_mode != NOTHING:
        value = value * _operand(memory, indices, step.right_mode, step.right_address, step.right_stride, t)
    # A row of a dense matrix: the same again, on the next wires.
    for ahead in range(1, step.repeat):
        source = memory[_unsigned(step.left_address + t * step.left_stride + ahead)]
        value = value + lanes.like(lanes.load(coefficients, at + ahead * LANES), memory) * lanes.splat(source)
    return value


@njit(cache=True, nogil=True, _nrt=False)
def run_block(
    stages: Any, tiles: Any, steps: Any, indices: Any, coefficients: Any, finish: Any, entries: Any,
    memory: Any, saturations: Any, length: int,
) -> None:  # fmt: skip
    """Compute `length` samples of every wire, and add each sample's saturations to `saturations`."""
    zero = lanes.like(lanes.splat(np.int32(0)), memory)
    for stage in stages:
        for t in range(0, length, stage.samples):
            for number in range(stage.first_tile, stage.last_tile):
                tile = tiles[_unsigned(number)]
                at = tile.first_coefficient
                value = latest = before = earliest = zero
                for index in range(tile.first_step, tile.last_step):
                    step = steps[_unsigned(index)]
                    earliest, before = before, latest
                    latest = _terms(memory, indices, coefficients, step, at, t)
                    value = value + latest
                    at += step.repeat * LANES

                shift = lanes.load(finish, 3 * LANES * number)
                if tile.op != SUM or tile.across == TERMS:
                    if tile.across == TERMS:
                        value = lanes.splat(lanes.total(value))
                    if tile.op == SELECT:
                        value = lanes.select(earliest, before, latest)
                    elif tile.op == SHIFT:
                        value, shift = before, shift + latest
                if lanes.is_exact(value) or tile.op == SHIFT:
                    value = lanes.scale_down(value, shift)
                elif tile.op == TABLE:
                    value = value + lanes.like(lanes.splat(0.5), memory)
                low, high = (
                    lanes.load(finish, (3 * number + 1) * LANES),
                    lanes.load(finish, (3 * number + 2) * LANES),
                )
                clamped = lanes.clamp(value, low, high)
                saturated = lanes.differing(clamped, value) & tile.counted

                if tile.op == TABLE:
                    clamped = lanes.gather(entries, tile.table, lanes.like(clamped, saturations))
                elif saturated:
                    for lane in range(LANES):
                        saturations[t + lane * (tile.across == SAMPLES)] += saturated >> lane & 1
                if tile.across <= SAMPLES:
                    lanes.store(memory, tile.address + t * tile.stride, clamped)
                else:
                    memory[_unsigned(tile.address + t)] = lanes.first(clamped)


@njit(cache=True, nogil=True)
def run(
    plan: Any, history: Any, block: int, memory: Any, inputs: Any, input_at: Any, watch_at: Any,
    values: Any, saturations: Any,
) -> None:  # fmt: skip
    """Stream `inputs` through, block by block. `input_at` and `watch_at` hold addresses and strides."""
    stages, tiles, steps, indices, coefficients, finish, entries = plan
    counts = np.zeros(block + LANES, np.int64)
    for start in range(0, len(inputs), block):
        length = min(block, len(inputs) - start)
        for channel in range(len(input_at)):
            address, stride = input_at[channel, 0], input_at[channel, 1]
            for t in range(length):
                memory[_unsigned(address + t * stride)] = inputs[start + t, channel]
        counts[:] = 0
        run_block(stages, tiles, steps, indices, coefficients, finish, entries, memory, counts, length)
        for t in range(length):
            saturations[start + t] = counts[t]
        column = 0
        for part in range(len(watch_at)):
            address, stride, count = watch_at[part, 0], watch_at[part, 1], watch_at[part, 2]
            for t in range(length):
                for wire in range(count):
                    values[_unsigned(start + t), _unsigned(column + wire)] = memory[
                        _unsigned(address + t * stride + wire)
                    ]
            column += count
        for part in range(len(history)):
            address, stride, depth = history[part, 0], history[part, 1], history[part, 2]
            for word in range(address - depth * stride, address):
                memory[_unsigned(word)] = memory[_unsigned(word + length * stride)]
