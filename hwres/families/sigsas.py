"""SigSAS, the signature state-affine system: x[t] = lambda pi(x[t-1]) (x) z~[t] + z0[t].

This is (9) of "Discrete-time signatures and randomness in reservoir computing". z~ is (1, z, ..., z^p),
and each state is a constant times one product of powers of the last l + 1 inputs. With several
inputs, z~ holds all their monomials up to degree p.
"""

import math
from collections.abc import Collection, Iterator

import numpy as np

from hwres.errors import InputError
from hwres.families.problem import Candidate, Problem
from hwres.families.settings import MAX_DELAY, MAX_UNITS
from hwres.families.sizing import affordable, choices, refuse_states
from hwres.graph import Builder, Graph, Signal, concatenate, constant, stack
from hwres.graph.netlist import Reals

DEFAULT_UNITS = 256
DEGREES = (1, 2, 3)


def letters(degree: int, channels: int = 1) -> int:
    """The length of z~."""
    return math.comb(channels + degree, degree)


def driven(size: int, index_set: Collection[int] | None) -> Reals:
    """1 for the entries of z~ that are in I0, else 0."""
    return np.array([index_set is None or index in index_set for index in range(1, size + 1)], float)


def check(degree: int, lag: int, decay: float, index_set: Collection[int] | None, channels: int = 1) -> None:
    """Refuse parameters for which (9) is not defined, or too large."""
    if degree < 1 or not 0 <= lag <= 64:
        raise InputError(f"SigSAS needs a degree from 1 and a lag from 0 to 64, not {degree} and {lag}")
    size = letters(degree, channels)
    if not 0 < decay < 1:
        raise InputError(f"the decay lambda must lie between 0 and 1, not {decay}")
    if index_set is not None and not {1} < set(index_set) <= set(range(1, size + 1)):
        raise InputError(f"the index set must hold 1 and more numbers up to {size}, not {list(index_set)}")


def sigsas(
    degree: int,
    lag: int,
    decay: float,
    *,
    index_set: Collection[int] | None = None,
    sign: int = 1,
    channels: int = 1,
    bound: float = 1,
) -> Graph:
    """The graph of (9), with the states in lexicographic order. Its input stands for z / bound.

    `index_set` is I0, counted from 1 (all, by default), and `sign` is the r of (33). The system starts
    at rest, where its first state is r / (1 - lambda) for good (48). That leaves no loop.
    """
    check(degree, lag, decay, index_set, channels)
    size = letters(degree, channels)
    refuse_states(f"SigSAS of degree {degree} and lag {lag}", size ** (lag + 1))
    g = Builder()
    share = g.input("z", channels)
    powers = _monomials(g, share if bound == 1 else g.sum("scaled", bound * share), degree)
    rest = g.sum("rest", sign / (1 - decay))
    levels = [g.sum("lag0", sign * (decay / (1 - decay) + driven(size, index_set)[1:]) * powers)]
    factors = stack([constant(decay), g.sum("faded", decay * powers)]) if lag else constant(decay)
    for age in range(1, lag + 1):
        older, newest = np.divmod(np.arange(levels[-1].size * size), size)
        levels.append(g.sum(f"lag{age}", levels[-1].delayed(1)[older] * factors[newest]))
    return g.build(states=concatenate([rest, *levels]))


def _monomials(g: Builder, z: Signal, degree: int) -> Signal:
    """z~ without its 1, by degree. A monomial is extended only by channels from its own last one on."""
    levels, last = [z], np.arange(z.size)
    for power in range(2, degree + 1):
        shorter, last = np.nonzero(last[:, None] <= np.arange(z.size))
        levels.append(g.sum(f"power{power}", levels[-1][shorter] * z[last]))
    return concatenate(levels)


def propose(problem: Problem) -> Iterator[Candidate]:
    """For each degree, the longest lag that `units` and the budget allow."""
    settings, channels = problem.settings, problem.input_count
    options = settings.family_options(lag=None, decay=None, index_set=None)
    index_set = None if options["index_set"] is None else np.ravel(options["index_set"]).tolist()
    sign = int(problem.rng(0).choice([-1, 1]))
    most = settings.units or min(settings.budget or DEFAULT_UNITS, MAX_UNITS)
    holding = [p for p in DEGREES if set(index_set or ()) <= set(range(letters(p, channels) + 1))]
    degrees = (holding or DEGREES[-1:]) if settings.degree is None else [settings.degree]
    for degree in degrees:
        size = letters(degree, channels)
        # A power of two is free, and this one is under the 1 / M~ that (11) asks for.
        (decay,) = choices(options, "decay", [2.0 ** -size.bit_length()], 0, 1)
        fitting = [lag for lag in range(most.bit_length()) if size ** (lag + 1) <= most]
        lags = [int(lag) for lag in choices(options, "lag", fitting[::-1] or [0], 0, MAX_DELAY)]
        if degree != degrees[0] and size ** (lags[0] + 1) > most:
            return
        if settings.units and size ** (lags[0] + 1) > most:
            raise InputError(
                f"SigSAS of degree {degree} and lag {lags[0]} has {size}^{lags[0] + 1} states, "
                f"more than the {most:,} units asked for"
            )
        for lag in lags:
            graph = sigsas(degree, lag, decay, index_set=index_set, sign=sign, channels=channels)
            if lag == lags[-1] or affordable(problem, graph):
                yield Candidate(graph, details={"degree": degree, "lag": lag, "decay": decay, "sign": sign})
                break
