"""Linear state-space models in parallel sections, with integrators where the data call for them."""

from copy import copy
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from hwres.families.grown.cell import START, Cell, Term
from hwres.families.grown.cells.filter import Filter
from hwres.families.grown.cells.integrator import Integrator
from hwres.families.grown.data import TrainingData
from hwres.families.grown.network import Network, simplified
from hwres.families.grown.starts.poles import Poles, guesses
from hwres.families.grown.writing import NetworkFit, fitted
from hwres.learn import Batch, refine

MOVES = 1.25  # the factor by which integrated outputs have to explain the changes better, to be tried
FEW_POLES = 4  # their rivals in that have no more
RINGS = 1.3  # the factor by which a longer memory has to lower the error
DEARER = 1.04  # the factor by which each further pole has to lower the error


class Form(Enum):
    FADING = auto()
    STORING = auto()  # integrators of the inputs lie beside the filters, as a battery's charge does
    MOVING = auto()  # each output is the integral of the rest, as a position is of a speed


class StateSpace(NamedTuple):
    """`states` are the filters, and `ends` the mixes that gather them. `data` is what it is trained on."""

    network: Network
    form: Form
    poles: Poles
    states: list[int]
    ends: list[int]
    data: TrainingData
    error: float

    @property
    def rank(self) -> float:
        return self.error * DEARER**self.poles.order * self.data.optimism(len(self.network.weights))


def state_spaces(data: TrainingData) -> list[StateSpace]:
    """A model of each order and likely form, or none for data that the first guesses do not serve."""
    if data.pairs[0] or data.problem.frozen or data.problem.segments[0].pooled:
        return []
    guessed = guesses(data)
    models = _orders(data, guessed, Form.FADING)
    if models and not data.problem.slow:
        models = _ringing(data, guessed, min(model.error for model in models)) or models
    if data.problem.slow:
        changes = data.differenced(max(data.longest_lag // 16, 1))
        rates = guesses(data, max(changes.lag // 8, 1))[:3]
        models += _orders(data, rates, Form.STORING)
        moving = _orders(changes, rates, Form.MOVING)
        rival = min((changes.error(m.network) for m in models if m.poles.order <= FEW_POLES), default=np.inf)
        if any(MOVES * model.error < rival for model in moving):
            models += moving
    return [model for model in models if np.isfinite(model.error)]


def undifferenced(net: Network, data: TrainingData) -> Network:
    """A network that was trained on changes, trained on longer ones and then on the target itself."""
    if not data.lag:
        return net
    plain = data.differenced(0).batch()
    tried = [solved(net, list(net.outputs), plain)]  # changes say nothing of the output's offset
    for lag in (4 * data.lag, 16 * data.lag):
        net = refine(fitted(net, data.differenced(lag).batch()), 4).network
        tried.append(solved(net, list(net.outputs), plain))
    return refine(min(tried, key=lambda fit: fit.error), 8, damping=1e-3).network


def _ringing(data: TrainingData, guessed: list[Poles], rival: float) -> list[StateSpace]:
    """If the device rings for longer than the data's batches allow for, lengthen those, and try again."""
    best = min(guessed, key=lambda poles: poles.error * DEARER**poles.order)
    lasting = 1 / (1 - max(np.abs(roots[roots.imag > 0]).max(initial=0) for roots in best.roots))
    if 2 * lasting < data.memory:
        return []
    longer = copy(data).lengthen(lasting)
    if not RINGS * _built(longer, best, Form.FADING).error < rival:
        return []
    return _orders(data.lengthen(lasting), guessed, Form.FADING)


def relaxing(model: StateSpace) -> StateSpace:
    """With a few time constants spread evenly, in place of poles that bent to follow a store's curve."""
    roots = 1 - 1 / np.geomspace(4, max(model.data.memory / 32, 16), 3)
    return _built(
        model.data, model.poles._replace(roots=[roots] * len(model.ends), apart=True), model.form, 0
    )


def _orders(data: TrainingData, guessed: list[Poles], form: Form) -> list[StateSpace]:
    """Where a guess does worse than a lower order, that one's poles are tried with some more."""
    models: list[StateSpace] = []
    for poles in guessed:
        tried = [_built(data, poles, form)]
        if models and not tried[0].error < (lower := min(models, key=lambda model: model.error)).error:
            net, more = lower.network, np.linspace(0.9, 0, poles.order - lower.poles.order, endpoint=False)
            found = [
                np.roots([1, *(-net.weights[pole] for pole in net.cells[n].poles)]) for n in lower.states
            ]
            roots = [np.append(own, more) for own in np.split(np.concatenate(found), len(poles.roots))]
            tried.append(_built(data, lower.poles._replace(roots=roots), form))
        models.append(min(tried, key=lambda model: model.error))
    return models


def solved(net: Network, cells: list[int], batch: Batch) -> NetworkFit:
    """The network with the best weights in these mixes, in which it has to be linear, and all else held."""
    held = net.copy()
    held.fixed |= frozenset(net.weights).difference(
        term.weight for name in cells for term in net.cells[name].terms
    )
    found = refine(fitted(held, batch), 2).network
    found.fixed = net.fixed
    return fitted(found, batch)


def _built(data: TrainingData, poles: Poles, form: Form, steps: int = 12) -> StateSpace:
    net, states, stores = data.blank(), [], []
    inputs = [net.inputs[channel] for channel in poles.channels]
    ends = [net.add(Integrator(net.biases())) if form is Form.MOVING else name for name in net.outputs]
    if form is Form.STORING:
        stores = [net.add(Integrator((net.term(name, poles.delay, 1 / net.memory),))) for name in inputs]
    for output, end in enumerate(ends):
        for section in poles.sections(output):
            lags = range(len(section))
            drive = [net.term(name, poles.delay + lag, 0.0) for name in inputs for lag in lags]
            drive += [net.term(START, lag, 0.0) for lag in lags if data.problem.slow]
            states.append(net.add(Filter.of(net, Cell(tuple(drive)), section)))
            gain = net.term(
                states[-1], 0, 2.0 ** -(net.memory.bit_length() - 3) if form is Form.MOVING else 1
            )
            net.extend(end, gain)
            net.fixed |= {gain.weight}
        if form is Form.MOVING:
            net.extend(net.outputs[output], net.term(end))
            net.fixed |= {net.cells[net.outputs[output]].terms[-1].weight}
        else:
            net.extend(end, *(net.term(name, poles.delay, 0.0) for name in inputs))
            net.extend(end, *(net.term(name, 0, 0.0) for name in stores))
    fit = refine(solved(simplified(net), [*states, *ends, *net.outputs], data.batch()), steps, 3e-3)
    return StateSpace(fit.network, form, poles, states, ends, data, data.error(fit.network))


def signals(fit: NetworkFit, terms: list[Term]) -> np.ndarray:
    """What these terms read at the scored rows."""
    return np.array([np.roll(fit.values[fit.rows[t.source][0]], t.lag)[fit.batch.rows] for t in terms], float)


def random_direction(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Weights that mix these signals to a deviation of one, with no direction likelier than another."""
    scale = values.std(axis=1) + 1e-9
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(values / scale[:, None])))
    weights = axes @ (rng.normal(size=len(values)) / np.sqrt(np.abs(variances) + 1e-3)) / scale
    return np.asarray(weights / (np.std(weights @ values) + 1e-9))
