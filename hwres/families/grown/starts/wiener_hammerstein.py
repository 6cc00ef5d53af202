"""Filter, hinges, filter. Which poles belong on which side is unknown, so each side gets them all."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hwres.families.grown.cell import ONE, Cell, Term
from hwres.families.grown.cells.filter import Filter
from hwres.families.grown.cells.hinge import Hinge
from hwres.families.grown.cells.product import Product
from hwres.families.grown.data import TrainingData
from hwres.families.grown.network import Network, simplified
from hwres.families.grown.starts.linear import random_direction, signals, solved
from hwres.families.grown.starts.poles import MOST_ROWS, Poles, fitted_poles
from hwres.families.grown.writing import NetworkFit, fitted, normalised_fit
from hwres.learn import refine

HINGES = 4
TRIES = 16
PROMISING = 5.0


class _Try(NamedTuple):
    fit: NetworkFit
    poles: Poles
    inner: int  # the first filter's output
    bent: int  # the second filter's input

    def refined(self, steps: int) -> "_Try":
        return self._replace(fit=normalised_fit(refine(self.fit, steps, 3e-3)))


def networks(
    data: TrainingData, guesses: list[Poles], rival: float, rng: np.random.Generator
) -> list[Network]:
    """Of many random first filters, the better ones go on to more refinement.

    Poles are slow to travel far, so once the nonlinearity has been located, both filters are estimated
    afresh. That is skipped if the error is far behind `rival`.
    """

    def best(count: int, tried: Iterable[_Try], steps: int) -> list[_Try]:
        return sorted((each.refined(steps) for each in tried), key=lambda each: each.fit.error)[:count]

    kept = best(
        3, best(TRIES // 3, (_drawn(data, guesses[k % len(guesses)], rng) for k in range(TRIES)), 8), 12
    )
    if not kept[0].fit.error < PROMISING * rival:
        return [kept[0].fit.network]
    for _ in range(2):
        kept = best(2, [*kept, *(_renewed(data, each, order) for each in kept for order in (4, 6))], 12)
    return [each.fit.network for each in kept]


def _bank(net: Network, source: int, poles: Poles, output: int = 0) -> list[Term]:
    """The source and the states of parallel sections that it drives: a basis for filters with these poles."""
    taps = [Term(source)]
    for section in poles.sections(output):
        state = net.add(Filter.of(net, Cell((net.term(source, 0, 1 - abs(section[-1])),)), section))
        taps += [Term(state, lag) for lag in range(len(section))]
    return taps


def _banks(net: Network, poles: Poles) -> list[Term]:
    return [tap for channel in poles.channels for tap in _bank(net, net.inputs[channel], poles)]


def _read_out(net: Network, bent: int, poles: Poles, data: TrainingData) -> NetworkFit:
    for k, output in enumerate(net.outputs):
        taps = (net.term(tap.source, tap.lag + poles.delay, 0.0) for tap in _bank(net, bent, poles, k))
        net.rewire(output, [*net.biases(), *taps])
    return normalised_fit(solved(simplified(net), list(net.outputs), data.batch()))


def _drawn(data: TrainingData, poles: Poles, rng: np.random.Generator) -> _Try:
    net = data.blank()
    taps = _banks(net, poles)
    states = signals(fitted(net, data.batch()), taps)
    weights = random_direction(states, rng)
    inner = net.add(Cell(tuple(net.term(t.source, t.lag, w) for t, w in zip(taps, weights, strict=True))))
    knobs = [Term(net.inputs[channel]) for channel in data.conditions]
    turned = [net.add(Product.of(net, Term(inner), knob)) for knob in knobs]  # a knob may set the drive
    driven = (
        net.add(Cell((net.term(inner), *(net.term(name, 0, 0.0) for name in turned)))) if knobs else inner
    )
    terms = [net.term(driven)]
    for share in (np.arange(HINGES) + 0.5) / HINGES:
        sign, knot = np.sign(share - 0.5), np.quantile(weights @ states, share)
        hinge = net.add(Hinge((net.term(driven, 0, sign), net.term(ONE, 0, -sign * knot))))
        terms.append(net.term(hinge, 0, -0.3 * rng.random()))
    bent = net.add(Cell(tuple(terms)))
    return _Try(_read_out(net, bent, poles, data), poles, inner, bent)


def _renewed(data: TrainingData, old: _Try, order: int) -> _Try:
    """The same hinges, between filters that are fitted to the signals on either side of them."""
    net, batch, channels, delay = old.fit.network.copy(), data.stretch, old.poles.channels, old.poles.delay
    v, w, *u = signals(fitted(net, batch), [Term(name) for name in (old.inner, old.bent, *net.inputs)])
    first = fitted_poles(np.array(u)[:, :MOST_ROWS], v[None, :MOST_ROWS], order, channels, 0)
    second = fitted_poles(w[None, :MOST_ROWS], batch.targets[:MOST_ROWS].T.astype(float), order, [0], delay)
    taps = _banks(net, first)
    weights = np.linalg.lstsq(signals(fitted(net, batch), taps).T, v)[0]
    net.rewire(old.inner, (net.term(t.source, t.lag, w) for t, w in zip(taps, weights, strict=True)))
    return old._replace(fit=_read_out(net, old.bent, second, data))
