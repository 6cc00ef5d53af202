"""A linear state-space model with a few nonlinear cells that read its state, and feed back into all of it.

Their weights into the state start at zero, so each try begins as good as the linear model.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import block_diag

from hwres.families.grown.budget import Budget
from hwres.families.grown.cell import ONE, START, Cell, Term
from hwres.families.grown.cells.clip import Clip
from hwres.families.grown.cells.filter import Filter
from hwres.families.grown.cells.hinge import Hinge
from hwres.families.grown.cells.magnitude import Magnitude
from hwres.families.grown.cells.product import Product
from hwres.families.grown.cells.soft_clip import SoftClip
from hwres.families.grown.network import Network, simplified
from hwres.families.grown.starts.linear import Form, StateSpace, signals
from hwres.families.grown.writing import NetworkFit, fitted
from hwres.graph.netlist import Reals
from hwres.learn import refine

USUAL_ORDER, CLEARLY = 4, 3.0  # a model of a higher order is used if it is this many times better
DENSE_STATES = 6  # more are whitened a section at a time, so that the weights do not grow as their square
FEW_WEIGHTS, OVERSIZED = 100, 1.5
ELIMINATIONS = ((6, 6), (16, 3), (40, 2))  # steps of refinement, and the tries that are kept after them
PROMISING = (15.0, 4.0, 4.0)  # at each, the best try may have this many times the error of its rival

Mixes = Callable[[float, float], tuple[Term, ...]]  # a random mix of the state, of this deviation and bias
Shape = Callable[[Network, Mixes, np.random.Generator], list[int]]


def _stiffening(net: Network, mix: Mixes, rng: np.random.Generator) -> list[int]:
    cube = Product.cube(net, Term(net.add(Cell(mix(0.5, 0.0)))))
    return [cube.operands[0].source, net.add(cube)]


def _hysteresis(net: Network, mix: Mixes, rng: np.random.Generator) -> list[int]:
    pairs = [(net.add(Magnitude(mix(1.0, 0.0))), net.add(Cell(mix(1.0, 0.0)))) for _ in range(3)]
    return [net.add(Product.of(net, Term(size), Term(signal))) for size, signal in pairs]


def _saturation(net: Network, mix: Mixes, rng: np.random.Generator) -> list[int]:
    return [net.add(SoftClip(mix(1.0, rng.normal()))) for _ in range(3)]


def _friction(net: Network, mix: Mixes, rng: np.random.Generator) -> list[int]:
    return [net.add(Clip(mix(2 ** rng.uniform(0, 4), 0.0)))]


def _stops(net: Network, mix: Mixes, rng: np.random.Generator) -> list[int]:
    return [net.add(Hinge(mix(1.0, -rng.uniform(0, 1.5)))) for _ in range(3)]


SHAPES: tuple[Shape, ...] = (_stiffening, _hysteresis, _saturation, _friction, _stops)


def networks(
    models: list[StateSpace], budget: Budget, rival: float, rng: np.random.Generator
) -> list[Network]:
    """The best of many tries around these models, which have to be of one form."""
    data, best = models[0].data, min(models, key=lambda model: model.rank)
    small = [m for m in models if m.poles.order <= USUAL_ORDER and m.error < 4 * best.error]
    large = [best] * all(CLEARLY * best.error < model.error for model in small)
    models = [_whitened(model) for model in small + large]
    # Short recordings are quick, and few events leave more to luck.
    repeats = min(max(6000 // data.batch().length, 1 + (data.events < 30)), 4)
    found = [_drawn(model, shape, rng) for model in models for shape in SHAPES * repeats]
    # Pruning a large loop by much takes long, and breaks it.
    found = [fit for fit in found if len(fit.free) < FEW_WEIGHTS or budget.load(fit.network) < OVERSIZED]
    for (steps, kept), behind in zip(ELIMINATIONS if found else (), PROMISING, strict=False):
        errors = {fit: data.error(fit.network) for fit in (refine(each, steps, 2e-3, 1e-3) for each in found)}
        if not min(errors.values()) < behind * rival:
            return []
        found = sorted(errors, key=lambda fit: errors[fit] * data.optimism(len(fit.free)))[: kept * repeats]
    return [fit.network for fit in found]


def _whitened(model: StateSpace) -> StateSpace:
    """The same model, with states of one sample each that are uncorrelated and of unit size."""
    net, inputs = model.network.copy(), [model.network.inputs[channel] for channel in model.poles.channels]
    order = sum(len(net.cells[name].poles) for name in model.states)
    first = dict(
        zip(model.states, np.cumsum([0, *(len(net.cells[n].poles) for n in model.states)]), strict=False)
    )
    sources = [Term(START), *(Term(name, model.poles.delay) for name in inputs)]
    a, b = np.zeros((order, order)), np.zeros((order, len(sources)))
    # Retiming moves the delay that all of a section's terms share to its readers.
    moved = {
        name: min(min(t.lag for t in net.cells[name].terms if t.source != START) - model.poles.delay, 0)
        for name in first
    }
    for (
        name,
        k,
    ) in first.items():  # in observer form, a section's second state holds what is due a sample later
        poles = [net.weights[pole] for pole in net.cells[name].poles]
        a[k : k + len(poles), k], a[k, k + 1 : k + len(poles)] = poles, 1
        for term in net.cells[name].terms:
            column = [source.source for source in sources].index(term.source)
            b[k + term.lag - sources[column].lag - moved[name], column] = net.weights[term.weight]

    def realised(a: Reals, b: Reals, seen: Reals) -> StateSpace:
        """`seen` turns these states into the observer form's."""
        new = net.copy()
        states = [new.add(Cell()) for _ in range(order)]
        for i, name in enumerate(states):
            terms = [new.term(other, 1, a[i, j]) for j, other in enumerate(states) if j != i and a[i, j]]
            terms += [
                new.term(t.source, t.lag, w)
                for t, w in zip(sources, b[i], strict=True)
                if w or t.source != START
            ]
            new.cells[name] = Filter.of(new, Cell(tuple(terms)), [a[i, i]])
        for end in model.ends:
            read = sum(
                new.weights[t.weight] * seen[first[t.source]]
                for t in new.cells[end].terms
                if t.source in first
            )
            rest = [term for term in new.cells[end].terms if term.source not in first]
            new.rewire(end, [*rest, *(new.term(name, 0, w) for name, w in zip(states, read, strict=True))])  # type: ignore[arg-type]
        return model._replace(network=simplified(new), states=states)

    # The poles of the observer form may lie outside a filter's limits, so its states are computed here.
    fit, states = fitted(net, model.data.batch()), []
    for name, k in first.items():
        states.append(signals(fit, [Term(name, -moved[name])])[0])
        if len(net.cells[name].poles) == 2:
            before = signals(fit, [Term(name, 1 - moved[name])])[0]
            states.append(a[k + 1, k] * before + b[k + 1] @ signals(fit, sources))
    blocks = np.split(np.array(states), list(first.values())[1:] if order > DENSE_STATES else [])
    seen = block_diag(*map(_root_of_covariance, blocks))
    return realised(np.linalg.solve(seen, a @ seen), np.linalg.solve(seen, b), seen)


def _root_of_covariance(states: Reals) -> Reals:
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(states)))
    return np.asarray(axes * np.sqrt(np.maximum(variances, 1e-8 * variances.max() + 1e-20)))


def _drawn(model: StateSpace, shape: Shape, rng: np.random.Generator) -> NetworkFit:
    net, batch = model.network.copy(), model.data.batch()
    inputs = [Term(net.inputs[channel], model.poles.delay) for channel in model.poles.channels]
    inputs += [Term(net.inputs[channel]) for channel in model.data.conditions]
    means = signals(fitted(net, batch), [Term(name) for name in model.states]).mean(axis=1)
    shown = {term.source: net.weights[term.weight] for term in net.cells[rng.choice(model.ends)].terms}

    def mix(deviation: float, bias: float) -> tuple[Term, ...]:
        weights = rng.normal(size=len(means))
        if rng.random() < 0.4:  # what a sensor shows is often what the nonlinearity acts on
            weights = np.array([shown[name] for name in model.states]) * np.sign(weights[0])
        weights *= deviation / (np.linalg.norm(weights) + 1e-20)
        terms = [net.term(name, 1, weight) for name, weight in zip(model.states, weights, strict=True)]
        terms += [net.term(term.source, term.lag, 0.0) for term in inputs]
        return (*terms, net.term(ONE, 0, bias - weights @ means if bias else 0.0))

    cells = shape(net, mix, rng)
    for name in model.states:
        net.extend(name, *net.biases(), *(net.term(cell, 0, 0.0) for cell in cells))
    for name in model.ends if model.form is not Form.MOVING else ():
        net.extend(name, *(net.term(cell, 0, 0.0) for cell in cells))
    return fitted(simplified(net), batch)
