"""From a network to a reservoir for fixed point: look-ahead, cheap constants, formats, and trials."""

from dataclasses import replace

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.cell import ONE, START
from hwres.families.grown.data import TrainingData
from hwres.families.grown.network import Network, simplified
from hwres.families.grown.resting import at_rest
from hwres.families.grown.writing import NetworkFit, fitted
from hwres.learn import Batch, safety
from hwres.learn.formats import Reservoir, reservoir
from hwres.learn.rounding import Rounded, round_weights

FAST_LOOPS = 1.2  # the factor by which the error may grow, to free the clock from slow filters
STARTED = 16  # in a model of slow data, a state with this much memory can be given a start


def looking_ahead(net: Network, span: int, only: set[int] | None = None) -> Network:
    """The same function, in which each cell, or `only` these, reads its own past `span` samples back."""
    net = net.copy()
    for name, cell in list(net.cells.items()):
        if cell.span < span and (only is None or name in only):
            net.cells[name] = cell.looking_ahead(net, span)
    return simplified(net)


def finished(net: Network, data: TrainingData, batch: Batch, budget: Budget) -> Reservoir | None:
    """None if the network cannot be held to the budget, or is not safe."""
    if not is_safe(net, data):
        return None
    net = looking_ahead(net, budget.loop_delay)
    biases = 0 if data.problem.slow else _terms(at_rest(net, batch)) - _terms(net)
    if (rounded := _rounded(net, batch, replace(budget, most_adders=budget.most_adders - biases))) is None:
        return None
    names = rounded.fit.trainable.names
    net = _without_zeros(rounded.fit.network)
    fit = fitted(_startable(net) if data.problem.slow else at_rest(net, batch), batch)
    reloadable = {name for name, chosen in zip(names, rounded.reloadable, strict=True) if chosen}
    written = _written(fit, data, [name in reloadable for name in fit.trainable.names], rounded.spare)
    if net.has_slow_loop and not _recovers(net, written, data):
        return None
    weights = written.weights * data.scale[:, None]
    weights[:, -1] += data.centre
    return written._replace(weights=weights)


def _terms(net: Network) -> int:
    return sum(len(cell.terms) for cell in net.cells.values())


def _written(
    fit: NetworkFit, data: TrainingData, reloadable: list[bool] | None = None, spare: int = 0
) -> Reservoir:
    chosen = np.zeros(len(fit.weights), bool) if reloadable is None else np.array(reloadable)
    return reservoir(
        fit.trained, [fit.batch, data.validation], data.loud, data.problem.settings.bits, chosen, spare
    )


def is_safe(net: Network, data: TrainingData) -> bool:
    return not net.has_slow_loop or _recovers(
        net, _written(fitted(net, data.differenced(0).batch()), data), data
    )


def _recovers(net: Network, written: Reservoir, data: TrainingData) -> bool:
    return safety.is_safe(
        written.graph, data.stretch.inputs.T.astype(float), net.memory, data.problem.settings.bits
    )


def _rounded(net: Network, batch: Batch, budget: Budget) -> Rounded[NetworkFit] | None:
    """A long pole cannot close a loop of one sample at speed, so its filter looks ahead if it can."""
    room = budget.room(net)
    best = round_weights(fitted(net, batch), room, batch.bits)
    most = FAST_LOOPS * best.fit.error if best else 0
    while best and not net.has_slow_loop:
        precise = {
            name for name, chosen in zip(best.fit.trainable.names, best.precise, strict=True) if chosen
        }
        slow = {
            name
            for name, cell in net.cells.items()
            if cell.span == 1 and precise.intersection(cell.poles[:1])
        }
        if not slow:
            break
        net = looking_ahead(net, 2, slow)
        rounded = round_weights(fitted(net, batch), room, batch.bits)
        if rounded is None or rounded.fit.error > most:
            break
        best = rounded
    return best


def _without_zeros(net: Network) -> Network:
    net = net.copy()
    for name, cell in net.cells.items():
        net.rewire(name, [term for term in cell.terms if net.weights[term.weight] or term.source == ONE])
    return simplified(net)


def _startable(net: Network) -> Network:
    """The same network, with a start for every slow state, if only one of zero."""
    net, looped = net.copy(), net.looped()
    for name, cell in list(net.cells.items()):
        if (memory := cell.memory(net)) >= STARTED or (memory and name in looped):
            present = {(term.lag, term.rotation) for term in cell.terms if term.source == START}
            wanted = np.ndindex(max(len(cell.poles), 1) * cell.span, cell.width)
            net.extend(
                name, *(net.term(START, lag, 0.0, part) for lag, part in wanted if (lag, part) not in present)
            )
    return net
