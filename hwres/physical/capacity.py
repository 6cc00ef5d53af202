"""What a reservoir can compute from its input: capacities after Dambre and others (2012), and rank.

The capacity for a target is the share of its variance that a linear readout explains. The targets are
products of orthogonal polynomials of past inputs. One counts only if it beats its shuffled surrogates.
Those that count are then made exactly orthogonal on the given rows, so that none is counted twice
and the total cannot exceed the rank.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammainccinv

from hwres.data.limits import MAX_VALUES
from hwres.graph.netlist import Reals
from hwres.graph.validity import ensure
from hwres.model import Model
from hwres.model.arrays import recording
from hwres.model.scaling import INPUT_HEADROOM
from hwres.progress import progress

MAX_DEGREE, MAX_TARGETS = 7, 2000  # targets of each degree
_SURROGATES, _FALSE_ALARM, _CHUNK = 256, 1e-4, 2048

Target = tuple[tuple[int, int, int], ...]  # (degree, channel, delay) of each factor


@dataclass(frozen=True, eq=False)
class Capacity:
    """`memory_function` is the linear capacity at each delay from 0. The tuples run from degree 1.

    `delays` says how far back each degree was searched: what lies beyond is not counted.
    """

    rank: int
    effective_rank: float
    by_degree: tuple[float, ...]
    memory_function: Reals
    thresholds: tuple[float, ...]
    delays: tuple[int, ...]
    samples: int

    @property
    def memory(self) -> float:
        return self.by_degree[0]

    @property
    def total(self) -> float:
        return sum(self.by_degree)


def characterise(
    inputs: ArrayLike,
    states: ArrayLike,
    *,
    degree: int = 3,
    max_delay: int | None = None,
    washout: int = 0,
    dependent: bool = False,
    seed: int = 0,
) -> Capacity:
    """Measure states whose row t has seen the inputs up to t.

    The inputs must be independent draws. With `dependent` any will do, and the figures hold for that input.
    """
    u, x = recording(inputs, "inputs"), recording(states, "states")
    ensure(len(u) == len(x), f"there are {len(u):,} inputs but {len(x):,} rows of states")
    ensure(1 <= degree <= MAX_DEGREE, f"the degree lies between 1 and {MAX_DEGREE}")
    ensure(np.all(u.std(axis=0) > 0), "the input is constant")
    max_delay = min(2 * x.shape[1] + 20, len(u) // 10, 1000) if max_delay is None else max_delay
    first = max(max_delay, washout)
    ensure(max_delay >= 0 and len(u) - first >= 100, f"{len(u):,} rows are too few, with {first} left out")
    basis, effective_rank = _basis(x[first:])
    rows, rank = basis.shape
    ensure(
        rows >= 2 * rank, f"{rows:,} rows are too few for states of rank {rank}: record ten times the rank"
    )
    if not dependent:
        _ensure_independent(u)
    family, random = _Polynomials(u, degree, first), np.random.default_rng(seed)
    delays = [_window(order, u.shape[1], max_delay) for order in range(1, degree + 1)]
    kept: list[Target] = []
    thresholds = []
    for order, delay in progress(list(enumerate(delays, 1)), "measuring capacity"):
        targets = list(_targets(order, u.shape[1], delay))
        thresholds.append(_threshold(family, targets, basis, random))
        scores = family.capacities(targets, basis)
        kept += [target for target, score in zip(targets, scores, strict=True) if score > thresholds[-1]]
    chance = rank / (rows - 1)
    shares = np.maximum(family.orthogonal_capacities(kept, basis) - chance, 0) / (1 - chance)
    by_degree, memory = np.zeros(degree), np.zeros(delays[0] + 1)
    for target, share in zip(kept, shares, strict=True):
        order = sum(factor[0] for factor in target)
        by_degree[order - 1] += share
        if order == 1:
            memory[target[0][2]] += share
    return Capacity(
        rank, effective_rank, tuple(by_degree.tolist()), memory, tuple(thresholds), tuple(delays), rows
    )


def probe(model: Model, samples: int = 20_000, seed: int = 0) -> tuple[Reals, Reals]:
    """Independent uniform inputs, over a model's range less its headroom, and its bit-exact states."""
    ensure(
        samples * model.units <= MAX_VALUES, f"more than {MAX_VALUES:,} values of states: use fewer samples"
    )
    draws = np.random.default_rng(seed).uniform(-0.5, 0.5, (samples, len(model.inputs))) / INPUT_HEADROOM
    inputs = model.input_range.mean(axis=1) + np.ptp(model.input_range, axis=1) * draws
    return inputs, model.stream().states(inputs)


def _basis(states: Reals) -> tuple[Reals, float]:
    """Orthonormal columns that span the centred states, and the exponential of their spectrum's entropy."""
    centred = states - states.mean(axis=0)
    sizes = np.linalg.norm(centred, axis=0)
    varies = sizes > 1e-12 * np.linalg.norm(states, axis=0)
    if not varies.any():
        return np.zeros((len(states), 0)), 0.0
    # A state's units must not decide whether it counts towards the rank.
    left, values, right = np.linalg.svd(centred[:, varies] / sizes[varies], full_matrices=False)
    spectrum = np.linalg.svd(values[:, None] * right * sizes[varies], compute_uv=False)
    shares = spectrum[spectrum > 0] / spectrum.sum()
    return left[:, values > 1e-10 * values[0]], float(np.exp(-shares @ np.log(shares)))


def _ensure_independent(inputs: Reals) -> None:
    worst = max(abs(np.corrcoef(u[lag:], u[:-lag])[0, 1]) for u in inputs.T for lag in range(1, 9))
    ensure(
        not worst > 0.05 + 5 / np.sqrt(len(inputs)),
        f"successive inputs are correlated ({worst:.2f}), so capacities would describe this input as much as "
        "the reservoir: drive it with independent random values, or pass --dependent",
    )


def _window(degree: int, channels: int, max_delay: int) -> int:
    """The longest delay at which this degree has no more than the allowed number of targets."""
    counts = (math.comb(channels * (delay + 1) + degree - 1, degree) for delay in range(max_delay + 1))
    return max(sum(count <= MAX_TARGETS for count in counts) - 1, 0)


def _targets(degree: int, channels: int, max_delay: int) -> Iterator[Target]:
    variables = [(channel, delay) for delay in range(max_delay + 1) for channel in range(channels)]
    for chosen in combinations_with_replacement(variables, degree):
        yield tuple((power, *variable) for variable, power in Counter(chosen).items())


def _threshold(
    family: "_Polynomials", targets: list[Target], basis: Reals, random: np.random.Generator
) -> float:
    """What chance gives none of these targets: the tail of a gamma law fitted to shuffled surrogates."""
    sample = targets[:: -(-len(targets) // _SURROGATES)]
    rounds = -(-_SURROGATES // len(sample))
    scores = np.concatenate([family.capacities(sample, random.permutation(basis)) for _ in range(rounds)])
    scores = scores[scores > 0]
    if len(scores) < 2:
        return 0.0
    scale = scores.var() / scores.mean()
    return float(max(scale * gammainccinv(scores.mean() / scale, _FALSE_ALARM / len(targets)), scores.max()))


class _Polynomials:
    """Polynomials that are orthonormal on each input's own values: Legendre's, for uniform input."""

    def __init__(self, inputs: Reals, degree: int, first: int) -> None:
        self._first, self._rows = first, len(inputs) - first
        self._values = []
        for u in inputs.T:
            powers = np.polynomial.legendre.legvander(2 * (u - u.min()) / np.ptp(u) - 1, degree)
            orthonormal, triangle = np.linalg.qr(powers)
            exists = np.abs(np.diag(triangle)) > 1e-8 * np.sqrt(len(u))  # n levels allow degree n - 1
            self._values.append(np.ascontiguousarray((orthonormal * exists).T) * np.sqrt(len(u)))

    def _chunks(self, targets: Sequence[Target]) -> Iterator[tuple[slice, Reals]]:
        for start in range(0, self._rows, _CHUNK):
            stop = min(start + _CHUNK, self._rows)
            block = np.ones((len(targets), stop - start))
            for row, target in zip(block, targets, strict=True):
                for power, channel, delay in target:
                    row *= self._values[channel][
                        power, self._first + start - delay : self._first + stop - delay
                    ]
            yield slice(start, stop), block

    def capacities(self, targets: Sequence[Target], basis: Reals) -> Reals:
        seen, (sums, squares) = np.zeros((len(targets), basis.shape[1])), np.zeros((2, len(targets)))
        for rows, block in self._chunks(targets):
            seen += block @ basis[rows]
            sums += block.sum(axis=1)
            squares += np.einsum("ij,ij->i", block, block)
        return np.asarray(np.sum(seen**2, axis=1) / np.maximum(squares - sums**2 / self._rows, 1e-6))

    def orthogonal_capacities(self, targets: Sequence[Target], basis: Reals) -> Reals:
        """The capacity for what each target adds to those before it: Gram-Schmidt, on inner products."""
        count = len(targets)
        seen, gram, sums = np.zeros((count, basis.shape[1])), np.zeros((count, count)), np.zeros(count)
        for rows, block in self._chunks(targets):
            seen += block @ basis[rows]
            gram += block @ block.T
            sums += block.sum(axis=1)
        gram -= np.outer(sums, sums) / self._rows
        factor, explained = np.zeros_like(gram), np.zeros_like(seen)
        for k in range(count):
            known = factor[k, :k]
            rest = gram[k, k] - known @ known
            if rest > 1e-8 * gram[k, k]:
                factor[k:, k] = (gram[k:, k] - factor[k:, :k] @ known) / np.sqrt(rest)
                explained[k] = (seen[k] - known @ explained[:k]) / np.sqrt(rest)
        return np.asarray(np.sum(explained**2, axis=1))
