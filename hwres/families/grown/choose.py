"""Adopt the offers that most reduce the error for their cost: greedy orthogonal least squares.

An offer is judged after projecting out the derivatives of all present weights, knots and poles included,
so its gain is what remains once the whole net has adapted to it.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.linalg.blas import sger

from hwres.families.grown.budget import EVIDENCE, Budget, Cost, total
from hwres.families.grown.draw import Nursery, Offer
from hwres.families.grown.kernels import Reals, Signals
from hwres.families.grown.net import ONE, Kind, Net, Term, tidy
from hwres.families.grown.tape import pack

DAMPING = 1e-7
SHORTLIST = 64
LONG_BLOCKS = 16  # a gain must hold across these too, or it only follows a drift
BLOCK = 32  # samples left out at a time; errors that lie closer together are not independent evidence


def choose(nursery: Nursery, budget: Budget, count: int) -> Net | None:
    """The net with up to `count` more terms, or None if no offer is worth its cost."""
    fit, net = nursery.fit, nursery.net.copy()
    offers, rate = nursery.offers(), budget.rate(fit.net)
    probes = pack(nursery.tape.probe(*offer) for offer in offers)
    columns = nursery.tape.push(fit.sheet, nursery.values, probes)
    energy = np.einsum("ct,ct->c", columns, columns).astype(float)
    usable = np.isfinite(energy) & (energy > 1e-12)
    columns[~usable], energy[~usable] = 0, 1

    lower = cholesky(fit.curvature(DAMPING), lower=True, check_finite=False)
    overlap = solve_triangular(lower, (columns @ fit.jacobian.T).T, lower=True, check_finite=False)
    slope = solve_triangular(lower, fit.jacobian @ fit.residual, lower=True, check_finite=False)
    novelty = np.maximum(energy - (overlap**2).sum(axis=0), 0) + (fit.shrinkage + 3e-6) * energy
    gains = (columns @ fit.residual - slope @ overlap) ** 2 / novelty

    hopeful = np.flatnonzero(
        gains > fit.noise * max(EVIDENCE / 2, budget.toll(Cost(0, 1), fit.residual.size) / 2)
    )
    if not len(hopeful):
        return None
    offers, gains, overlap = [offers[k] for k in hopeful], gains[hopeful], overlap[:, hopeful]
    paid = set(fit.net.cells)
    needs = [_unpaid(net, offer.term.source, paid) for offer in offers]
    tariff = {name: budget.cell(net, net.cells[name]) for name in set().union(*needs)}

    def cost_of(index: int) -> Cost:
        target, term = offers[index]
        return total([budget.term(net, net.cells[target], term), *(tariff[n] for n in needs[index] - paid)])

    costs = [cost_of(index) for index in range(len(offers))]
    prices = np.array([_price(cost, rate) for cost in costs])
    short = np.argsort(-(gains - EVIDENCE * fit.noise) / prices)[: SHORTLIST + 2 * count]
    shares = solve_triangular(lower.T, overlap[:, short], check_finite=False).T
    novel = columns[hopeful[short]] - shares.astype(np.float32) @ fit.jacobian
    stiffness = fit.shrinkage * energy[hopeful[short]] + shares**2 @ (fit.ridge + DAMPING * fit.energy)
    race = _Race(novel, stiffness, fit.residual)

    adopted, early, waiting = 0, False, dict(enumerate(short.tolist()))
    honest = race.gains() / fit.noise
    while adopted < count:
        merits = {
            k: honest[k] / _price(costs[i], rate)
            for k, i in waiting.items()
            if honest[k] > budget.toll(costs[i], novel.shape[1]) + costs[i].weights
        }
        if not merits:
            break
        best = max(merits, key=merits.__getitem__)
        index = waiting.pop(best)
        early |= offers[index].term.lag < 0
        if _connect(net, offers[index], early):
            race.take(best)
            honest = race.gains() / fit.noise
            paid |= needs[index]
            adopted += 1
            for other in waiting.values():
                if needs[other] & needs[index]:
                    costs[other] = cost_of(other)
    return _opened(_unwrapped(net)) if adopted else None


class _Race:
    """Columns and a residual, kept orthogonal to the columns taken so far."""

    def __init__(self, columns: Signals, stiffness: Reals, residual: Signals) -> None:
        self.block = min(BLOCK, max(1, residual.size // 64))
        padding = -residual.size % self.block
        self.columns, self.stiffness = np.pad(columns, ((0, 0), (0, padding))), stiffness
        self.residual = np.pad(residual, (0, padding))

    def gains(self) -> Reals:
        """Each column's gain, less a multiple of what it loses if each block is predicted from the rest."""
        blocks = self.columns.reshape(len(self.columns), -1, self.block)
        pulls = np.einsum("cbt,bt->cb", blocks, self.residual.reshape(-1, self.block)).astype(float)
        masses = np.einsum("cbt,cbt->cb", blocks, blocks).astype(float)
        coarse = np.arange(0, pulls.shape[1], max(1, pulls.shape[1] // LONG_BLOCKS))
        long = (np.add.reduceat(sums, coarse, axis=1) for sums in (pulls, masses))
        gains: Reals = np.minimum(self._honest(pulls, masses), self._honest(*long))
        return gains

    def _honest(self, pulls: Reals, masses: Reals) -> Reals:
        pull, mass = pulls.sum(axis=1), masses.sum(axis=1) + self.stiffness
        others = (pull[:, None] - pulls) / (mass[:, None] - masses)
        seen, unseen = pull**2 / mass, (others * (2 * pulls - others * masses)).sum(axis=1)
        gains: Reals = seen - EVIDENCE / 2 * np.maximum(seen - unseen, 0)
        return gains

    def take(self, index: int) -> None:
        column = self.columns[index].copy()
        mass = np.float32(column @ column + self.stiffness[index])
        shares = self.columns @ column / mass
        self.stiffness = self.stiffness + shares**2 * self.stiffness[index]
        self.residual -= (column @ self.residual / mass) * column
        sger(-1.0, column, shares, a=self.columns.T, overwrite_a=True)


def _unpaid(net: Net, name: int, paid: set[int]) -> set[int]:
    if name in paid:
        return set()
    return {name}.union(*(_unpaid(net, term.source, paid) for term in net.cells[name].terms))


def _price(cost: Cost, rate: float) -> float:
    return (
        cost.adders + rate * cost.products + 4
    )  # the constant favours progress over thrift; pruning comes later


def _connect(net: Net, offer: Offer, early: bool) -> bool:
    """Add the term, unless with those added before it would close a loop or read the future.

    Only a term with a negative lag can do that: `early` says whether one has been tried.
    """
    if offer.target in net.ancestors([offer.term.source]):
        return False
    before = net.cells[offer.target].terms
    net.extend(offer.target, offer.term._replace(weight=net.weight(0.0)))
    if not early or net.causal():
        return True
    net.rewire(offer.target, before)
    return False


def _unwrapped(net: Net) -> Net:
    """Merge each output with the one it was wrapped around, unless a new cell reads that."""
    reads = [term.source for name in net.ancestors(net.pinned) for term in net.cells[name].terms]
    for output in net.outputs:
        first, *rest = net.cells[output].terms
        inner = net.cells[first.source].terms
        if reads.count(first.source) == 1:
            net.rewire(output, [*inner, *rest])
        else:
            biases = [net.term(ONE, 0, 0.0, turn) for turn in range(net.cells[output].width)]
            net.rewire(output, [net.term(first.source), *biases, *rest])
    return net


def _opened(net: Net) -> Net:
    """Put a mix before each operand of a product, so that later rounds can add terms to it."""
    for name in sorted(net.ancestors(net.pinned)):
        cell = net.cells[name]
        if cell.kind is Kind.PRODUCT:
            ports = {
                (source, lag): net.mix([net.term(source, lag)], phasor=net.cells[source].phasor)
                for source, lag in dict.fromkeys((term.source, term.lag) for term in cell.terms)
                if not net.cells[source].plain
            }
            net.rewire(
                name,
                [
                    Term(ports[t.source, t.lag], turn=t.turn) if (t.source, t.lag) in ports else t
                    for t in cell.terms
                ],
            )
    return tidy(net)
