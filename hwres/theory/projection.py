"""Johnson-Lindenstrauss (JL) maps, and the projection of a contractive system through one.

Numbers refer to "Discrete-time signatures and randomness in reservoir computing". A map f is a
k by N matrix, its adjoint f* is the transpose, and a set Q has one point in each row.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from hwres.errors import InputError
from hwres.graph.netlist import Reals

StateMap = Callable[[Reals, Reals], Reals]

MAX_ENTRIES = 2**26
MAX_HULL_DIMENSION = 8


def jl_dimension(points: int, epsilon: float) -> int:
    """The least k of (16): k >= 24 log n / (3 epsilon^2 - 2 epsilon^3)."""
    if points < 2 or not 0 < epsilon < 1:
        raise InputError(f"(16) needs at least 2 points and 0 < epsilon < 1, not {points} and {epsilon}")
    return math.ceil(24 * math.log(points) / (3 * epsilon**2 - 2 * epsilon**3))


def gaussian_map(units: int, dimension: int, seed: int = 0) -> Reals:
    """The map (18), with independent N(0, 1/k) entries."""
    return np.random.default_rng(seed).normal(size=_map_shape(units, dimension)) / math.sqrt(units)


def sparse_map(units: int, dimension: int, seed: int = 0) -> Reals:
    """Achlioptas's map: two entries in three are zero, the others +-sqrt(3/k)."""
    faces = np.array([-1.0, 0, 0, 0, 0, 1]) * math.sqrt(3 / units)
    return np.random.default_rng(seed).choice(faces, _map_shape(units, dimension))


def _map_shape(units: int, dimension: int) -> tuple[int, int]:
    if not (units > 0 and 0 < units * dimension <= MAX_ENTRIES):
        raise InputError(
            f"a map of {units:,} by {dimension:,} has {units * dimension:,} entries; "
            f"it may have from 1 to {MAX_ENTRIES:,}"
        )
    return units, dimension


def distortion(f: Reals, points: ArrayLike | None = None) -> float:
    """The least epsilon with which f meets (17) on Q, by default the basis and its negative."""
    if points is None:
        gram = f.T @ f
        lengths = np.diag(gram)
        pairs = np.abs((lengths[:, None] + lengths) / 2 - 1) + np.abs(gram - np.diag(lengths))
        return float(pairs.max())
    distinct = np.unique(np.asarray(points, float), axis=0)
    ratios = pdist(distinct @ f.T, "sqeuclidean") / pdist(distinct, "sqeuclidean")
    return float(np.abs(ratios - 1).max())


def q_norm(vector: ArrayLike, points: ArrayLike) -> float:
    """Lemma III.1: the least sum of |weights| that builds the vector from Q; infinite outside its span."""
    columns = np.asarray(points, float).T
    result = linprog(np.ones(2 * columns.shape[1]), A_eq=np.hstack([columns, -columns]), b_eq=vector)
    return float(result.fun) if result.success else math.inf


def q_constants(points: ArrayLike) -> tuple[float, float]:
    """M_Q of (19) and C_Q of (21), for a spanning set Q.

    The unit ball of the Q-norm is the hull of Q and -Q, so 1 / C_Q is the distance to its nearest face.
    """
    q = np.asarray(points, float)
    dimension = q.shape[1]
    if np.linalg.matrix_rank(q) < dimension:
        raise InputError(f"the {len(q)} points do not span their {dimension} dimensions")
    if dimension > MAX_HULL_DIMENSION:
        raise InputError(
            f"in {dimension} dimensions the hull has at least {2**dimension:,} faces; C_Q is computed in "
            f"up to {MAX_HULL_DIMENSION}. For the basis and its negative, M_Q = 1 and C_Q = sqrt(N)"
        )
    longest = float(np.linalg.norm(q, axis=1).max())
    nearest = longest if dimension == 1 else -ConvexHull(np.vstack([q, -q])).equations[:, -1].max()
    return longest, float(1 / nearest)


def expected_norm_bound(rows: int, columns: int) -> float:
    """Gordon's bound (32) on the mean operator norm of a standard Gaussian matrix."""
    return math.sqrt(rows) + math.sqrt(columns)


@dataclass(frozen=True, eq=False)
class Projection:
    """Theorem III.5: the system x -> f(F(f*(x), z)) on R^k, for any state map F on R^N.

    `contraction` is rho, the Lipschitz constant of F in its state, and `drive` bounds |F(0, z)|.
    """

    original: StateMap
    f: Reals
    contraction: float
    drive: float

    def __post_init__(self) -> None:
        limit = min(1, self.norm**-2)
        if not 0 <= self.contraction < limit:
            raise InputError(f"(24) needs a contraction constant under {limit:.4g}, not {self.contraction}")

    @property
    def norm(self) -> float:
        """The operator norm of f."""
        return float(np.linalg.norm(self.f, 2))

    @property
    def radius(self) -> float:
        """A constant C with which (26) to (29) are true.

        The theorem takes C from the original system alone, but its proof applies F to the projected
        states, which leave that ball as rho |f|^2 nears 1. This ball holds F of both.
        """
        return self.drive / (1 - self.contraction * max(1, self.norm**2))

    def step(self, state: Reals, value: Reals) -> Reals:
        """The state map of part (i)."""
        return self.f @ self.original(self.f.T @ state, value)

    def run(self, inputs: ArrayLike) -> Reals:
        """The states in R^k from a zero start. `states @ f` is the system (25) in R^N."""
        return iterate(self.step, len(self.f), inputs)

    def bounds(
        self, epsilon: float, points: ArrayLike | None = None, radius: float | None = None
    ) -> tuple[float, float]:
        """Two bounds on the distance between the original and the projected states.

        They are (26) and (27) on the set `points`, and (28) and (29) without one. `radius` is C.
        """
        scale = (self.radius if radius is None else radius) / (1 - self.contraction)
        dimension = self.f.shape[1]
        spread = math.sqrt(dimension) if points is None else math.prod(q_constants(points))
        first = dimension**0.75 if points is None else spread
        return math.sqrt(epsilon * (1 + self.norm**2)) * first * scale, epsilon * spread**2 * scale


def iterate(step: StateMap, units: int, inputs: ArrayLike) -> Reals:
    """The states of (1) from a zero start, one row for each row of `inputs`."""
    values = np.asarray(inputs, float)
    states = np.zeros((len(values) + 1, units))
    for time, value in enumerate(values):
        states[time + 1] = step(states[time], value)
    return states[1:]
