"""How much a loop can amplify what is added into it.

This covers loops that are affine in their own wires, x = G(t) x + d, where G(t) may depend on signals
from outside the loop. Given a bound on |d| for each wire, three arguments each bound |x|:

- the matrix of worst-case absolute gains, for sparse loops;
- the same on the 2-norms of whole nodes, for dense random ones, whose absolute gains diverge;
- the l1 norm of the impulse response, for constant resonators, where the other two diverge.

The first two survive saturation inside the loop, which can only shrink magnitudes. The third does not.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import coo_array, csr_array

from hwres.graph.netlist import Flags, Integers, Op, Reals, Stage, Terms

_MARGIN = 1 + 1e-9  # covers the rounding of this module's own floating point
_MAX_RESONATOR_ORDER = 256
_MAX_DENSE = 4096


@dataclass(frozen=True)
class Gain:
    """`bound` maps bounds on what is added to each wire, per sample, to bounds on the wires.

    The distance between two runs on the same input shrinks like `contraction`^t, rounding aside.
    """

    bound: Callable[[Reals], Reals]
    contraction: float
    survives_saturation: bool


class _Edges(NamedTuple):
    """target += weight * source[t - lag]; unless `constant`, the weight is only a bound on a magnitude."""

    size: int
    target: Integers
    source: Integers
    lag: Integers
    weight: Reals
    constant: Flags

    def absolute(self, rate: float = 1.0) -> csr_array:
        with np.errstate(over="ignore"):
            weights = np.abs(self.weight) * np.minimum(rate ** -self.lag.astype(float), 1e100)
        return csr_array((weights, (self.target, self.source)), shape=(self.size, self.size))


def inside(stage: Stage, wires: Integers) -> Flags:
    return np.isin(wires, stage.wires) if stage.is_loop else np.zeros(len(wires), bool)


def loop_gain(stage: Stage, terms: Terms, magnitude: Reals) -> Gain | None:
    """The gain of a loop with real `terms`, given each wire's magnitude; None if nothing is proved."""
    wires = stage.wires
    left, right = inside(stage, terms.left), inside(stage, terms.right)
    if any(node.op is not Op.SUM for node in stage.nodes) or (left & right).any():
        return None
    product = terms.is_product
    other = np.where(product, magnitude[np.where(left, terms.right, terms.left)], 1.0)
    columns = (
        np.searchsorted(wires, terms.wire),
        np.searchsorted(wires, np.where(left, terms.left, terms.right)),
        np.where(left, terms.left_lag, terms.right_lag),
        terms.coefficient * other,
        ~product,
    )
    edges = _Edges(len(wires), *(column[left | right] for column in columns))  # type: ignore[arg-type]
    return _absolute_gain(edges) or _impulse_gain(edges) or _norm_gain(edges, stage)


def _perron(matrix: csr_array, vector: Reals, steps: int) -> tuple[Reals, float]:
    """A positive vector v and a factor r with matrix @ v <= r v, which bounds the spectral radius."""
    for _ in range(steps):
        image = matrix @ vector
        ratios = image / vector
        if ratios.max() - ratios.min() < 1e-6:
            break
        vector = vector + image
        vector = vector / vector.max() + 1e-30
    return vector, float((matrix @ vector / vector).max()) * _MARGIN


def _absolute_gain(edges: _Edges) -> Gain | None:
    matrix = edges.absolute()
    weights, radius = _perron(matrix, np.ones(edges.size), 200)
    if radius >= 1:
        return None

    def bound(added: Reals) -> Reals:
        total = added
        for attempts_left in reversed(range(250)):
            step = matrix @ total + added - total
            # What the iteration has not yet reached is at most a geometric series along `weights`.
            rest = weights * max((step / weights).max(), 0) / (1 - radius)
            if edges.size == 1 or not attempts_left or (rest <= 1e-3 * total + 1e-300).all():
                break
            total = _iterated(matrix.indptr, matrix.indices, matrix.data, added, total)
        return (total + rest) * _MARGIN

    # The slowest decay r^t that the worst-case gains allow, by bisection.
    too_fast, rate, vector = 0.0, 1.0, weights
    for _ in range(20 if radius > 0.999 else 12):
        middle = (too_fast + rate) / 2
        vector, growth = _perron(edges.absolute(middle), vector, 30)
        too_fast, rate = (too_fast, middle) if growth <= 1 else (middle, rate)
    return Gain(bound, min(rate, radius ** (1 / max(edges.size * edges.lag.max(initial=1), 1))), True)


@njit(cache=True, nogil=True)
def _iterated(rows: Integers, columns: Integers, entries: Reals, added: Reals, total: Reals) -> Reals:
    """Eight steps of total = matrix @ total + added, for a CSR matrix. A step costs less than a test."""
    for _ in range(8):
        image = np.zeros(len(total))
        for row in range(len(total)):
            for entry in range(rows[row], rows[row + 1]):
                image[row] += entries[entry] * total[columns[entry]]
        total = image + added
    return total


def _norm_gain(edges: _Edges, stage: Stage) -> Gain | None:
    count = len(stage.nodes)
    if edges.size > _MAX_DENSE * count:
        return None
    node = np.repeat(np.arange(count), [node.size for node in stage.nodes])
    keys = ((edges.lag * count + node[edges.target]) * count + node[edges.source]) * 2 + edges.constant
    _, firsts, block = np.unique(keys, return_index=True, return_inverse=True)
    weight = np.where(edges.constant, edges.weight, np.abs(edges.weight))
    norms, row_norms = np.empty(len(firsts)), np.zeros((edges.size, count))
    for index, first in enumerate(firsts):
        chosen, source = block == index, node[edges.source[first]]
        entries = weight[chosen], (edges.target[chosen], edges.source[chosen])
        matrix = csr_array(entries, shape=(edges.size, edges.size))
        row_norms[:, source] += np.sqrt((matrix * matrix).sum(axis=1))
        norms[index] = _two_norm(matrix[node == node[edges.target[first]]][:, node == source])
    targets, sources = node[edges.target[firsts]], node[edges.source[firsts]]
    coarse = _absolute_gain(_Edges(count, targets, sources, edges.lag[firsts], norms, edges.constant[firsts]))
    if coarse is None:
        return None
    absolute = edges.absolute()

    def bound(added: Reals) -> Reals:
        lengths = coarse.bound(np.sqrt(np.bincount(node, added**2)))
        total = np.minimum(row_norms @ lengths + added, lengths[node])  # Cauchy-Schwarz, row by row
        for _ in range(count):
            total = np.minimum(total, absolute @ total + added)
        return np.asarray(total * _MARGIN)

    return Gain(bound, coarse.contraction, True)


def _two_norm(matrix: csr_array) -> float:
    if matrix.nnz <= min(matrix.shape) or max(matrix.shape) > _MAX_DENSE:  # exact for a permutation
        return float(np.sqrt(abs(matrix).sum(axis=0).max() * abs(matrix).sum(axis=1).max()))
    return float(np.linalg.norm(matrix.toarray(), 2))


def _impulse_gain(edges: _Edges) -> Gain | None:
    size, depth = edges.size, int(edges.lag.max())
    order = size * depth
    if not edges.constant.all() or order > _MAX_RESONATOR_ORDER:
        return None
    entries = edges.weight, (edges.target, edges.lag * size + edges.source)
    taps = coo_array(entries, shape=(size, order + size)).toarray()
    # The companion form; reads without lag are solved for first.
    solved = np.linalg.solve(np.eye(size) - taps[:, :size], np.hstack([np.eye(size), taps[:, size:]]))
    step = np.vstack([solved[:, size:], np.eye(order - size, order)])
    radius = float(np.abs(np.linalg.eigvals(step)).max())
    if radius >= 1 - 1e-6:
        return None
    responses, leap = np.vstack([solved[:, :size], np.zeros((order - size, size))])[None], step
    while responses.size * order < 1 << 16 and np.abs(leap).sum(axis=1).max() > 1e-4:
        responses, leap = np.concatenate([responses, leap @ responses]), leap @ leap
    total, power = np.zeros((order, size)), np.eye(order)
    while np.abs(power).sum(axis=1).max() > 1e-4:
        total += np.abs(power @ responses).sum(axis=0)
        power = leap @ power
    norms = np.linalg.solve(np.eye(order) - np.abs(power), total)[:size]  # adds the tail
    return Gain(lambda added: norms @ added * (1 + 1e-6), radius, False)
