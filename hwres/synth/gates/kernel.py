"""One clock of a circuit whose primitives are rows of tables."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray


class Tables(NamedTuple):
    luts: NDArray[np.uint32]
    """The output and six inputs, each LUT after all that it reads."""
    truth: NDArray[np.uint64]
    words: NDArray[np.int64]
    """The LUTs that come before it, and the bounds in `terms` of its outputs, left and right."""
    writes: NDArray[np.int64]
    """The enable, and the bounds in `terms` of the data and the address."""
    terms: NDArray[np.int64]
    flops: NDArray[np.uint32]


@njit(cache=True)
def _number(nets: Any, terms: Any, start: int, stop: int) -> int:
    total = 0
    for k in range(start, stop):
        total += nets[terms[k, 0]] * terms[k, 1]
    return total


@njit(cache=True)
def settle(tables: Tables, nets: Any, memory: Any) -> None:
    luts, truth, words, _, terms, _ = tables
    done = 0
    for w in range(len(words)):
        before, outputs, left, right, stop = words[w]
        for k in range(done, before):
            row = nets[luts[k, 1]] | nets[luts[k, 2]] << 1 | nets[luts[k, 3]] << 2 | nets[luts[k, 4]] << 3
            row |= nets[luts[k, 5]] << 4 | nets[luts[k, 6]] << 5
            nets[luts[k, 0]] = truth[k] >> np.uint64(row) & np.uint64(1)
        done, value = before, _number(nets, terms, left, right)
        if stop > right:
            value *= _number(nets, terms, right, stop)
        for k in range(outputs, left):
            nets[terms[k, 0]] = value >> terms[k, 1] & 1 if stop > right else memory[value + terms[k, 1]]


@njit(cache=True)
def edge(tables: Tables, nets: Any, memory: Any, later: Any) -> None:
    _, _, _, writes, terms, flops = tables
    for w in range(len(writes)):
        enable, data, address, stop = writes[w]
        if nets[enable]:
            start = _number(nets, terms, address, stop)
            for k in range(data, address):
                memory[start + terms[k, 1]] = nets[terms[k, 0]]
    for k in range(len(flops)):
        old, enable, reset = nets[flops[k, 0]], nets[flops[k, 2]], nets[flops[k, 3]]
        new = old ^ (old ^ nets[flops[k, 1]]) & enable
        later[k] = new ^ (new ^ np.uint8(flops[k, 4])) & reset
    for k in range(len(flops)):
        nets[flops[k, 0]] = later[k]
