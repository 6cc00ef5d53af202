"""Remove the terms and cells that bring least for their cost, and let the other weights make up for them."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from hwres.families.grown.budget import EVIDENCE, Budget, Cost, total
from hwres.families.grown.kernels import Reals
from hwres.families.grown.net import ONE, Kind, Net, tidy
from hwres.families.grown.refine import Fit

BLOCKS = 64
DAMPING = 1e-7  # keeps the compensation within the reach of the linearisation


class Cut(NamedTuple):
    """Zeroing the weights `zeroed` kills the cells that only they read, whose weights `held` cannot help."""

    zeroed: list[int]
    held: list[int]
    saved: Cost


def prune(fit: Fit, budget: Budget) -> Fit:
    """Cut until the net fits the budget and every part pays its toll. Returns `fit` itself if it does."""
    if not fit.free or not np.isfinite(fit.gram).all():
        return fit
    net, rate = fit.net.copy(), budget.rate(fit.net)
    place = {name: k for k, name in enumerate(fit.free)}
    scale = np.sqrt(fit.energy)
    spread = np.linalg.inv(fit.curvature(DAMPING) / np.outer(scale, scale))
    theta = fit.theta[fit.slots] * scale
    evidence = EVIDENCE * _inflation(fit, spread / np.outer(scale, scale))
    changed = False
    while cuts := _cuts(net, budget, place):
        cost = budget.cost(net)
        losses = np.array([_loss(cut, theta, spread) for cut in cuts]) / fit.noise
        tolls = np.array([budget.toll(cut.saved, fit.residual.size) + _proof(cut, evidence) for cut in cuts])
        if (losses < tolls).any():
            merit = losses / tolls
        elif budget.load(net, cost) > 1:
            per_adder = 1.0 if cost.adders > budget.adders else 1e-9
            merit = losses / np.array([per_adder * cut.saved.adders + rate * cut.saved.products for cut in cuts])
        else:
            break
        cut = cuts[int(np.argmin(merit))]
        _apply(cut, theta, spread)
        gone = {fit.free[k] for k in cut.zeroed}
        for name, cell in net.cells.items():
            if any(term.weight in gone for term in cell.terms):
                net.rewire(name, [term for term in cell.terms if term.weight not in gone])
        if cut.saved.products or cut.held:
            alive = net.ancestors(net.pinned)
            net.cells = {name: cell for name, cell in net.cells.items() if name in alive or not cell.terms}
        changed = True
    if not changed:
        return fit
    plain = Fit(tidy(net), fit.sheet)
    net.weights.update(zip(fit.free, (theta / scale).tolist(), strict=True))
    return min(plain, Fit(tidy(net), fit.sheet), key=lambda trial: trial.error)


def _inflation(fit: Fit, spread: Reals) -> Reals:
    """How much more each weight varies than white noise would explain, judged from blocks of the residual."""
    length = max(1, fit.residual.size // BLOCKS)
    starts = range(0, fit.residual.size, length)
    pulls = np.array([fit.jacobian[:, k : k + length] @ fit.residual[k : k + length] for k in starts])
    variance = (((pulls - pulls.mean(axis=0)) @ spread) ** 2).sum(axis=0)
    inflation: Reals = np.maximum(variance / (fit.noise * spread.diagonal()), 1)
    return inflation


def _proof(cut: Cut, evidence: Reals) -> float:
    return float(evidence[cut.zeroed[0]]) * (len(cut.zeroed) + len(cut.held))


def _cuts(net: Net, budget: Budget, place: dict[int, int]) -> list[Cut]:
    readers = defaultdict(list)
    for name, cell in net.cells.items():
        for term in cell.terms:
            readers[term.source].append((name, term))
    cuts = []
    for source, reads in readers.items():
        free = [(n, t) for n, t in reads if t.weight in place and not (source == ONE and n in net.outputs)]
        costs = [budget.term(net, net.cells[name], term) for name, term in free]
        mortal = bool(net.cells[source].terms) and source != net.hub
        if len(reads) > 1 or not mortal:
            cuts += [Cut([place[term.weight]], [], cost) for (_, term), cost in zip(free, costs, strict=True)]
        if mortal and len(free) == len(reads):
            dying = [net.cells[name] for name in _dying(net, source, readers)]
            weights = [w for c in dying if c.kind is Kind.MIX for w in (*(t.weight for t in c.terms), *c.poles)]
            saved = total(costs + [budget.cell(net, cell) for cell in dying])
            cuts.append(Cut([place[t.weight] for _, t in free], [place[w] for w in weights if w in place], saved))
    return cuts


def _dying(net: Net, first: int, readers: dict[int, list]) -> list[int]:  # type: ignore[type-arg]
    dying, lost = [first], Counter[int]()
    for name in dying:
        for term in net.cells[name].terms:
            source = term.source
            lost[source] += 1
            if lost[source] == len(readers[source]) and net.cells[source].terms and source != net.hub:
                dying.append(source)
    return dying


def _loss(cut: Cut, theta: Reals, spread: Reals) -> float:
    both = cut.zeroed + cut.held
    if len(both) == 1:
        return float(theta[both[0]] ** 2 / spread[both[0], both[0]])
    change = np.concatenate([theta[cut.zeroed], np.zeros(len(cut.held))])
    return float(change @ np.linalg.solve(spread[both][:, both], change))


def _apply(cut: Cut, theta: Reals, spread: Reals) -> None:
    """The update of optimal brain surgery: condition the weights, and their covariance, on the cut."""
    both = cut.zeroed + cut.held
    pull = np.linalg.solve(spread[both][:, both], spread[both]).T
    theta -= pull[:, : len(cut.zeroed)] @ theta[cut.zeroed]
    spread -= pull @ spread[both]
