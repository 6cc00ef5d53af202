"""Where data are scarce, networks that validate alike err in different places.

So one that disagrees with the others is doubted, and their mean errs less than each.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.cell import UNIT, Term
from hwres.families.grown.data import TrainingData
from hwres.families.grown.finishing import is_safe
from hwres.families.grown.growth import Snapshot
from hwres.families.grown.network import Network, simplified
from hwres.families.grown.writing import fitted
from hwres.graph.netlist import Reals
from hwres.learn import refine

ALIKE = 4.0  # ranks within this factor cannot be told apart
SCARCE = 2.0  # data are scarce where a network's weights flatter its error by this factor
ECHOES, ECHO = 3, 0.4  # other inputs are made by adding so much of the input, shifted


def doubted(
    winners: list[Snapshot], smaller: list[Snapshot], data: TrainingData, budget: Budget
) -> list[Snapshot]:
    """All the networks. Where data are scarce, they are ranked again, and a mean of the winners is added."""
    if data.optimism(len(min(winners, key=lambda each: each.rank).network.weights)) <= SCARCE:
        return winners + smaller
    wildness = _wildness([each.network for each in winners], data)
    worst = max(
        each.rank * wildness(each.network) for each in sorted(winners, key=lambda each: each.rank)[:3]
    )
    winners, smaller = (
        [each._replace(rank=each.rank * wildness(each.network)) for each in group if each.rank <= worst]
        for group in (winners, smaller)
    )
    return winners + smaller + _averaged(winners, data, budget)


def _wildness(rivals: list[Network], data: TrainingData) -> Callable[[Network], float]:
    """How much further than most a network strays from the rivals' median, on inputs that none has seen.

    That needs no targets, and shows what the validation rows cannot: how a network extrapolates.
    """
    batch, rng = data.batch(), data.problem.rng(9)
    swing = batch.inputs - batch.inputs.mean(axis=1, keepdims=True)
    swing[data.conditions] = 0
    shifts = rng.integers(batch.length // 8, batch.length - batch.length // 8, ECHOES)
    others = [
        replace(batch, inputs=(batch.inputs + ECHO * np.roll(swing, k, axis=1)).clip(-1, 1)) for k in shifts
    ]

    def outputs(net: Network) -> Reals:
        return np.asarray(np.nan_to_num(np.vstack([fitted(net, other).outputs for other in others])), float)

    answers = np.array([outputs(net) for net in rivals])
    median = np.median(answers, axis=0)
    usual = np.median(np.mean((answers - median) ** 2, axis=(1, 2))) + batch.floor
    return lambda net: (
        max(float(np.mean((outputs(net) - median) ** 2) / usual), 1.0) if len(rivals) > 2 else 1.0
    )


def _averaged(winners: list[Snapshot], data: TrainingData, budget: Budget) -> list[Snapshot]:
    """The mean of as many of the best networks as the budget holds, ranked ahead of each; or nothing."""
    members: list[Snapshot] = []
    for each in sorted(winners, key=lambda each: each.rank):
        if members and each.rank > ALIKE * members[0].rank:
            break
        net = refine(fitted(each.network, data.whole), 8, damping=1e-3).network
        if budget.load(mean_of([net, *(member.network for member in members)])) <= 1 and is_safe(net, data):
            members.append(each._replace(network=net))
    if len(members) < 2:
        return []
    mean = mean_of([member.network for member in members])
    error = data.error(mean)
    return [Snapshot(mean, error, min(error / members[0].error, 1 / SCARCE) * members[0].rank, final=True)]


def mean_of(members: list[Network]) -> Network:
    """The members have to be grown from one blank network."""
    net = members[0].copy()
    for output in net.outputs:
        net.rewire(output, ())
    for member in members:
        copies = _included(net, member)
        for output, own in zip(net.outputs, member.outputs, strict=True):
            net.extend(output, net.term(copies[own], 0, 1 / len(members)))
    for output in net.outputs:
        net.extend(output, *net.biases(net.cells[output].pair))
    return simplified(net)


def _included(net: Network, member: Network) -> dict[int, int]:
    """Copy a member's cells into `net`, and give their names there."""
    cells = {name: name if name in member.given else net.add(cell) for name, cell in member.cells.items()}
    weights = {name: name if name == UNIT else net.weight(value) for name, value in member.weights.items()}
    net.fixed |= {weights[name] for name in member.fixed}

    def copied(terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(term._replace(source=cells[term.source], weight=weights[term.weight]) for term in terms)

    for name, cell in member.cells.items():
        poles = tuple(weights[pole] for pole in cell.poles)
        net.cells[cells[name]] = replace(
            cell, terms=copied(cell.terms), operands=copied(cell.operands), poles=poles
        )
    return cells
