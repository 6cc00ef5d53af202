"""The signature, r-Sig and the randomized signature, from the slides "Randomness in training algorithms".

A path is shaped time by channel. It starts at zero and is straight between its samples. With a
`time_step`, time is added as its first channel.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import expm

from hwres.engine import Runner
from hwres.errors import InputError
from hwres.families import signature as family
from hwres.families.rsig import rsig
from hwres.families.settings import MAX_BITS
from hwres.graph import Graph
from hwres.graph.netlist import Reals

MAX_BOUND_WORDS = 1024


def signature(path: ArrayLike, depth: int, time_step: float | None = None) -> Reals:
    """The signature (4) up to each sample, time by word, from the empty word up to `depth` letters."""
    samples = _path(path)
    states = _states(family.signature(samples.shape[1], depth, time_step), samples)
    return np.hstack([np.ones((len(states), 1)), states])


def r_sig(path: ArrayLike, f: Reals, time_step: float | None = None, order: int = 8) -> Reals:
    """dZ = sum of f(f*(Z) e_i) du_i from Z = f(1), time by k. `result @ f` stands for the signature.

    Each step takes `order` terms of its exponential.
    """
    samples = _path(path)
    fields = _fields(f, samples.shape[1] + (time_step is not None))
    return _states(family.linear_equation(fields, f[:, 0], order, time_step), samples) + f[:, 0]


def r_sig_bound(path: ArrayLike, f: Reals, epsilon: float) -> Reals:
    """The slides' bound on each word of Sig - f*(r-Sig) at the path's end.

    Q is the words and their negatives. The integral is a sum over the samples, weighted by |du_i|
    where the slides take its supremum.
    """
    samples, words = _path(path), f.shape[1]
    if words > MAX_BOUND_WORDS:
        raise InputError(f"the bound is computed for up to {MAX_BOUND_WORDS:,} words, not {words:,}")
    append = _fields(np.eye(words), samples.shape[1])
    later, integral = np.eye(words), np.zeros(words)  # `later` multiplies by the rest of the path
    for step, lifted in zip(
        np.diff(samples, axis=0, prepend=0)[::-1], r_sig(samples, f)[::-1] @ f, strict=True
    ):
        integral += np.abs(later).sum(axis=1) * (np.abs(step) @ np.abs(append @ lifted).sum(axis=1))
        later = later @ expm(np.tensordot(step, append, 1))
    return np.asarray(np.abs(later @ (np.eye(words)[0] - f.T @ f[:, 0])) + epsilon * integral)


def randomized_signature(
    path: ArrayLike, matrices: Reals, shifts: Reals, activation: str = "tanh", time_step: float | None = None
) -> Reals:
    """dX = sum of sigma(matrices[i] X + shifts[i]) du_i from zero, by Euler steps; time by unit."""
    return _states(rsig(matrices, shifts, activation, MAX_BITS, time_step), _path(path))


def _fields(f: Reals, letters: int) -> Reals:
    words, depth = f.shape[1], 1
    while family.dimension(letters, depth) < words:
        depth += 1
    if family.dimension(letters, depth) != words:
        raise InputError(
            f"the map has {words:,} columns, which is not the size of a signature of {letters} channels; "
            f"depth {depth} has {family.dimension(letters, depth):,} words"
        )
    return family.projected_fields(f, letters)


def _path(path: ArrayLike) -> Reals:
    samples = np.asarray(path, float)
    if samples.ndim not in (1, 2):
        raise InputError(f"a path is shaped time by channel, not {samples.shape}")
    return samples if samples.ndim == 2 else samples[:, None]


def _states(graph: Graph, samples: Reals) -> Reals:
    return Runner(graph).run(samples, graph.states).values
