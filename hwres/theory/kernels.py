"""The Volterra kernels (4) of a trained model, to see what it has learned.

Each wire of the graph is expanded as a truncated Volterra series. Sums add kernels, products
multiply them and delays shift them, so the result is exact, with no probing and no fit.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from hwres.engine import Runner
from hwres.errors import InputError
from hwres.graph import Graph, Node, Op
from hwres.graph.netlist import LEAVES, Integers, Reals
from hwres.model import Model
from hwres.theory.volterra import Volterra

Series = list[Reals]  # entry j: one row for each wire, then j axes of taps

MAX_ENTRIES = 2**26
MAX_DEGREE = 16
SETTLING_BLOCK, SETTLING_BLOCKS = 1000, 1000


def kernels(model: Model, degree: int, lag: int, around: ArrayLike = 0) -> Volterra:
    """The symmetric kernels of a model's float reference, in the user's units, about a constant input.

    `kernels(...).run(inputs - around)` then approximates the core's output.
    """
    gains, offsets = np.array([(port.full_scale, port.offset) for port in model.inputs]).T
    series = expand(model.graph, model.graph.outputs, degree, lag, (around - offsets) / gains, 1 / gains)
    gains, offsets = np.array([(port.full_scale, port.offset) for port in model.outputs]).T
    constant, *higher = (kernel * gains for kernel in series.kernels)
    return Volterra((constant + offsets, *higher), series.channels)


def expand(
    graph: Graph, wires: Integers, degree: int, lag: int, around: ArrayLike = 0, gains: ArrayLike = 1
) -> Volterra:
    """The series of some wires of a polynomial graph, in z, where the input is `around + gains * z`."""
    if rough := [node.name for node in graph.nodes if node.op in (Op.SELECT, Op.TABLE)]:
        raise InputError(
            f"only sums and products have Volterra kernels, and {rough[0]} is a hinge or a table"
        )
    channels = len(graph.inputs)
    taps = (lag + 1) * channels
    if not 1 <= degree <= MAX_DEGREE or lag < 0:
        raise InputError(
            f"kernels need a degree from 1 to {MAX_DEGREE} and a lag from 0, not {degree} and {lag}"
        )
    if (entries := graph.size * taps**degree) > MAX_ENTRIES:
        raise InputError(f"these kernels take {entries:,} numbers to compute; the limit is {MAX_ENTRIES:,}")
    series = [_rest(graph, around), *(np.zeros((graph.size,) + (taps,) * j) for j in range(1, degree + 1))]
    series[1][graph.inputs, np.arange(channels)] = gains
    for _ in range(lag + 1):  # each sweep reaches at least one sample further back
        for node in graph.nodes:
            if node.op not in LEAVES:
                for kernel, value in zip(series[1:], _node(graph, node, series), strict=True):
                    kernel[node.span] = value
    return Volterra(tuple(_symmetric(np.moveaxis(kernel[wires], 0, -1)) for kernel in series), channels)


def _rest(graph: Graph, around: ArrayLike) -> Reals:
    """The value at which each wire settles under a constant input."""
    runner, inputs = Runner(graph), np.full((SETTLING_BLOCK, len(graph.inputs)), around, float)
    state, everything = runner.start(), np.arange(graph.size)
    for block in range(SETTLING_BLOCKS):
        before = runner.run(inputs[:1], everything, state).values[0]
        runner.run(inputs, everything[:1], state)
        after = runner.run(inputs[:1], everything, state).values[0]
        if not np.isfinite(after).all():
            break
        if block * SETTLING_BLOCK >= graph.depth.max() and np.allclose(before, after, rtol=1e-11, atol=1e-13):
            return np.asarray(after, float)
    raise InputError(
        "the model does not settle under this constant input, so it has no Volterra series there"
    )


def _node(graph: Graph, node: Node, series: Series) -> Series:
    """A node's kernels from order 1, given those of what it reads."""
    terms, channels = graph.terms_of(node.wires), len(graph.inputs)
    weights = terms.coefficient
    if node.op is Op.SHIFT:
        terms, weights = terms[::2], weights[::2] * 2.0 ** -series[0][terms.left[1::2]]
    if (limiters := graph.clip[node.span]).any():
        limiting = limiters & (np.abs(series[0][node.span]) >= graph.peak[node.span])
        weights = np.where(limiting[terms.wire - node.first], 0, weights)
    row, product = terms.wire - node.first, terms.is_product
    pairs = terms[product]
    left = [_delayed(kernel[pairs.left], pairs.left_lag * channels) for kernel in series]
    right = [_delayed(kernel[pairs.right], pairs.right_lag * channels) for kernel in series]
    result = []
    for order, kernel in enumerate(series[1:], 1):
        total = np.zeros((node.size, *kernel.shape[1:]))
        for lag in np.unique(terms.left_lag[~product]):
            chosen = ~product & (terms.left_lag == lag)
            linear = csr_array((weights[chosen], (row[chosen], terms.left[chosen])), (node.size, graph.size))
            summed = (linear @ kernel.reshape(graph.size, -1)).reshape(total.shape)
            total += _delayed(summed, np.full(node.size, lag * channels))
        for first in range(order + 1):
            a, b = left[first], right[order - first]
            outer = np.einsum(
                weights[product],
                [0],
                a,
                range(first + 1),
                b,
                [0, *range(first + 1, order + 1)],
                range(order + 1),
            )
            np.add.at(total, row[product], outer)
        result.append(total)
    return result


def _delayed(kernel: Reals, shifts: Integers) -> Reals:
    """Each row moved back by its own number of taps, on every axis."""
    result, order = np.zeros_like(kernel), kernel.ndim - 1
    for shift in np.unique(shifts):
        rows = shifts == shift
        result[rows, *(slice(shift, None),) * order] = kernel[rows, *(slice(-shift or None),) * order]
    return result


def _symmetric(kernel: Reals) -> Reals:
    """The mean over all orders of the tap axes, taking in one axis at a time."""
    for last in range(1, kernel.ndim - 1):
        kernel = np.mean([kernel.swapaxes(axis, last) for axis in range(last + 1)], axis=0)
    return kernel
