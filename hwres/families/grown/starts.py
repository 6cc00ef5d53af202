"""Structures that greedy growth does not find by itself, built from a rational linear model.

All serve one real output, and start from the input that explains it best.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.signal import correlate, lfilter

from hwres.families.grown.growth import settled
from hwres.families.grown.kernels import Reals, Signals
from hwres.families.grown.net import HINGE, ONE, Cell, Kind, Net, Term, tidy
from hwres.families.grown.refine import Fit, refine
from hwres.families.grown.sheet import Sheet
from hwres.families.grown.study import Study
from hwres.families.grown.tape import SLOWEST

ORDERS = (2, 4, 6, 8)
HINGES = 4
TRIES = 16
PROMISING = 5.0


class Rational(NamedTuple):
    """output = numerator / denominator * input[t - delay], with this error."""

    error: float
    channel: int
    delay: int
    numerator: Reals
    roots: Reals

    @property
    def sections(self) -> list[list[float]]:
        """Real poles are paired too, so that refinement can make them resonant."""
        real = sorted(root.real for root in self.roots if root.imag == 0)
        pairs = [[root, root.conjugate()] for root in self.roots if root.imag > 0]
        pairs += [[real[k], real[-1 - k]] for k in range(len(real) // 2)]
        return [(-np.poly(pair).real[1:]).tolist() for pair in pairs]


def rationals(study: Study) -> list[Rational]:
    """The best linear model of each order."""
    sheet = study.stretch
    if len(sheet.rows) < 256:
        return []
    y, *inputs = _centred(np.vstack([sheet.targets[0], sheet.given[1:, sheet.rows]]))
    reach = min(study.sheet(0).reach, len(y) // 2)
    likeness = np.abs([correlate(y, u / (u.std() + 1e-12))[len(y) - 1 :][: reach + 1] for u in inputs])
    channel, peak = map(int, np.unravel_index(likeness.argmax(), likeness.shape))
    delays = sorted({max(0, peak - early) for early in (2, 6, 16)})
    models = [[_steiglitz_mcbride(inputs[channel], y, order, channel, d) for d in delays] for order in ORDERS]
    best = [min(row, key=lambda model: model.error) for row in models]
    return best if all(np.isfinite(model.error) and model.numerator.any() for model in best) else []


def _centred(signals: Signals) -> Reals:
    return np.asarray(signals - signals.mean(axis=-1, keepdims=True), float)


def _steiglitz_mcbride(u: Reals, y: Reals, order: int, channel: int, delay: int) -> Rational:
    """Fit the equation error, filter both signals by the poles found, and repeat."""
    u, y = u[: len(u) - delay], y[delay:]
    rows = np.arange(min(256, len(y) // 4), len(y))
    past = rows[:, None] - np.arange(order + 1)
    denominator: Reals = np.ones(1)
    best = Rational(np.inf, channel, delay, np.ones(1), np.zeros(0))
    for _ in range(12):
        v, w = lfilter([1], denominator, [u, y])
        regressors = np.hstack([v[past], -w[past[:, 1:]], np.ones((len(rows), 1))])
        solved = np.linalg.lstsq(regressors, w[rows])[0]
        roots = np.roots([1, *solved[order + 1 : -1]])
        radii = np.abs(roots) + 1e-12
        roots = roots / radii * np.minimum(np.minimum(radii, 1 / radii), SLOWEST**2)
        denominator, numerator = np.asarray(np.poly(roots).real, float), solved[: order + 1]
        error = float(np.var((y - lfilter(numerator, denominator, u))[rows]))
        if error < best.error:
            best = Rational(error, channel, delay, numerator, roots)
    return best


def _bank(net: Net, source: int, model: Rational) -> list[Term]:
    """The source and the states of parallel sections that it drives: a basis for filters with these poles."""
    taps = [Term(source)]
    for poles in model.sections:
        section = net.mix([net.term(source, 0, 1 - abs(poles[-1]))], poles=poles)
        taps += [Term(section, lag) for lag in range(len(poles))]
    return taps


def _read_out(net: Net, taps: list[Term], delay: int, sheet: Sheet) -> Fit:
    """Solve for the output's weights on these taps, with all else held."""
    net.extend(net.outputs[0], *(net.term(tap.source, tap.lag + delay, 0.0) for tap in taps))
    net = tidy(net)
    net.fixed = frozenset(net.weights).difference(term.weight for term in net.cells[net.outputs[0]].terms)
    return settled(refine(Fit(net, sheet), 3).net, sheet)


def linear(study: Study, model: Rational) -> Net:
    net = study.blank()
    return _read_out(net, _bank(net, net.inputs[model.channel], model), model.delay, study.sheet(0)).net


class _Sandwich(NamedTuple):
    fit: Fit
    model: Rational
    inner: int  # the first filter's output
    bent: int  # the second filter's input

    def refined(self, steps: int) -> "_Sandwich":
        return self._replace(fit=settled(refine(self.fit, steps, 3e-3).net, self.fit.sheet))


def sandwiches(study: Study, models: list[Rational], rival: float, rng: np.random.Generator) -> list[Net]:
    """Filter, hinges, filter. Which poles belong on which side is unknown, so each side gets them all.

    Of many random first filters, the better ones go on to more refinement. Poles are slow to travel far,
    so once the nonlinearity has been located, both filters are estimated afresh. That is skipped
    if the error is far behind `rival`.
    """

    def best(count: int, tried: Iterable[_Sandwich], steps: int) -> list[_Sandwich]:
        return sorted((each.refined(steps) for each in tried), key=lambda each: each.fit.error)[:count]

    drawn = (_random_sandwich(study, models[k % len(models)], rng) for k in range(TRIES))
    kept = best(3, best(TRIES // 3, drawn, 8), 12)
    if not kept[0].fit.error < PROMISING * rival:
        return [kept[0].fit.net]
    for _ in range(2):
        renewed = [_renewed(study, each, order) for each in kept for order in ORDERS[1:3]]
        kept = best(2, [*kept, *renewed], 12)
    return [each.fit.net for each in kept]


def _renewed(study: Study, old: _Sandwich, order: int) -> _Sandwich:
    """The same hinges, between filters that are fitted to the signals on either side of them."""
    net, sheet, (_, channel, delay, *_) = old.fit.net.copy(), study.stretch, old.model
    run = Fit(net, sheet)
    u, v, w = _centred(
        run.values[[run.tape.wire[c] for c in (net.inputs[channel], old.inner, old.bent)]][:, sheet.rows]
    )
    first = _steiglitz_mcbride(u, v, order, channel, 0)
    second = _steiglitz_mcbride(w, _centred(sheet.targets[0]), order, channel, delay)
    taps = _bank(net, net.inputs[channel], first)
    wanted = run.values[run.tape.wire[old.inner], sheet.rows]
    weights = np.linalg.lstsq(_states(net, taps, sheet).T, wanted)[0]
    net.rewire(old.inner, (net.term(tap.source, tap.lag, w) for tap, w in zip(taps, weights, strict=True)))
    net.rewire(net.outputs[0], [net.term(ONE, 0, 0.0)])
    return old._replace(fit=_read_out(net, _bank(net, old.bent, second), delay, old.fit.sheet))


def _states(net: Net, taps: list[Term], sheet: Sheet) -> Reals:
    run = Fit(net, sheet)
    return np.array([np.roll(run.values[run.tape.wire[t.source]], t.lag)[sheet.rows] for t in taps], float)


def _random_sandwich(study: Study, model: Rational, rng: np.random.Generator) -> _Sandwich:
    net, sheet = study.blank(), study.sheet(0)
    taps = _bank(net, net.inputs[model.channel], model)
    states = _states(net, taps, sheet)
    scale = states.std(axis=1) + 1e-9
    variances, axes = np.linalg.eigh(np.cov(states / scale[:, None]))
    weights = axes @ (rng.normal(size=len(taps)) / np.sqrt(variances + 1e-3)) / scale
    weights /= np.std(weights @ states) + 1e-9
    inner = net.mix(net.term(tap.source, tap.lag, w) for tap, w in zip(taps, weights, strict=True))
    bent = [net.term(inner)]
    for share in (np.arange(HINGES) + 0.5) / HINGES:
        sign, knot = np.sign(share - 0.5), np.quantile(weights @ states, share)
        hinge = net.mix([net.term(inner, 0, sign), net.term(ONE, 0, -sign * knot)], bounds=HINGE)
        bent.append(net.term(hinge, 0, -0.3 * rng.random()))
    second = net.mix(bent)
    return _Sandwich(_read_out(net, _bank(net, second, model), model.delay, sheet), model, inner, second)


def loop(study: Study, model: Rational) -> Net:
    """A second-order section fed by a cubic of its own echo, scaled so that loud input stays in range."""
    net = study.blank()
    echo = net.add(Cell(Kind.ECHO))
    scale = 1 / (study.peak * max(study.gain, 1.25))
    source = net.inputs[model.channel]
    drive = [
        net.term(source, model.delay + lag, scale * weight) for lag, weight in enumerate(model.numerator)
    ]
    base = Term(net.mix([net.term(echo)]))
    square = net.product(base, base)
    drive += [net.term(cell, 0, 0.0) for cell in (ONE, square, net.product(Term(square), base))]
    net.hub = net.mix(drive, poles=-np.atleast_1d(np.poly(model.roots)).real[1:])
    net.extend(net.outputs[0], net.term(net.hub, 0, 1 / scale))
    return tidy(net)
