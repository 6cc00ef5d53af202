"""A nonlinear loop round one filter, unrolled into a feed-forward chain, which can be pipelined.

With the filter's poles A and the rest of its drive f, the loop is A h = f(h). For any stable filter D,

    D h[k] = f(h[k-1]) + (D - A) h[k-1]

has the same fixed point, and reaches it if D is damped enough. The copies share their weights.
"""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.cell import Cell, Term
from hwres.families.grown.cells.clip import Clip
from hwres.families.grown.cells.filter import Filter
from hwres.families.grown.cells.product import Product
from hwres.families.grown.data import TrainingData
from hwres.families.grown.growth import Growth
from hwres.families.grown.network import Network, simplified
from hwres.families.grown.starts.linear import StateSpace
from hwres.families.grown.writing import fitted
from hwres.learn import refine
from hwres.learn.rounding import approximations

STAGES = 20, 48  # a loop must be small enough for the first count of copies, and gets at most the second
ROUNDS = 12
CLOSE = 0.02  # the chain may add this share of the loop's own error
DOUBT = 1.1


def networks(model: StateSpace, budget: Budget, rival: float, rng: np.random.Generator) -> list[Network]:
    """Chains of a few lengths, if a cubic fed back round the model's one filter beats the error `rival`."""
    data, net, (hub,) = model.data, model.network.copy(), model.states
    cube = Product.cube(net, Term(net.add(Cell((net.term(hub, 1, 0.5),)))))
    net.extend(hub, *net.biases(), net.term(cube.operands[0].source, 0, 0.0), net.term(net.add(cube), 0, 0.0))
    budget = budget.generous()
    part = budget.share(max(1 / STAGES[0], min(8 / budget.multiplications, 1)))
    run = Growth(data, simplified(net), replace(part, adders=part.most_adders, loop_delay=1), rng, True)
    if not run.best.error < 10 * rival:
        return []
    loops = [each for each in run.advance(ROUNDS).history if _only_loop(each.network, hub)]
    if not loops or (least := min(each.error for each in loops)) > rival:
        return []
    # Every term of the loop is paid for in each stage, so a simpler one gets the benefit of the doubt.
    loop = next(each.network for each in loops if each.error <= DOUBT * least)
    loop = refine(fitted(loop, data.batch(data.top)), 4).network
    return list(
        filter(None, (_shortest(data, loop, hub, budget.share(share)) for share in (1, 1 / 2, 1 / 4)))
    )


def _only_loop(net: Network, hub: int) -> bool:
    """Whether there is a loop, and every loop passes through `hub`."""
    if hub not in net.looped():
        return False
    opened = net.copy()
    opened.rewire(hub, ())
    return not opened.has_slow_loop


def _shortest(data: TrainingData, net: Network, hub: int, budget: Budget) -> Network | None:
    """The shortest chain that matches the loop on plain and loud input, else the best within the budget."""
    # A damper that suits one loudness converges slowly at another.
    batches = [replace(batch, targets=fitted(net, batch).outputs) for batch in (data.batch(), data.loud)]
    peak = 2.0 ** np.ceil(
        np.log2(np.abs((loud := fitted(net, data.loud)).values[loud.rows[hub]]).max() + 1e-9)
    )

    def longest(damped: tuple[float, ...]) -> int:
        short, long = (budget.load(chain(net, hub, peak, damped, stages)) for stages in (2, 3))
        return min(STAGES[1], 2 + math.floor((1 - short) / max(long - short, 1e-9)))

    def shortfall(damped: tuple[float, ...], stages: int) -> float:
        return sum(fitted(chain(net, hub, peak, damped, stages), batch).error for batch in batches)

    options = [(damped, stages) for damped in _dampers(net, hub) if (stages := longest(damped)) >= 2]
    if not options:
        return None
    options.sort(key=lambda option: shortfall(option[0], option[1] // 4 + 2))
    damped, most = min(options[:4], key=lambda option: shortfall(option[0], option[1] // 2 + 1))
    enough = max(CLOSE * data.error(net), 1.2 * shortfall(damped, most))
    return chain(
        net,
        hub,
        peak,
        damped,
        bisect_left(range(most), True, 2, key=lambda n: shortfall(damped, n) <= enough),
    )


def _dampers(net: Network, hub: int) -> list[tuple[float, ...]]:
    """Poles of a few signed digits, near the filter's own but further inside the unit circle."""
    roots = np.roots([1, *(-net.weights[pole] for pole in net.cells[hub].poles)])
    dampers: list[tuple[float, ...]] = [(0.25,), (0.5,), (0.75,), (0.875,)]
    for a2 in (0.25, 0.5, 0.625, 0.75, 0.875) if np.iscomplex(roots).any() else ():
        for stiffer in (0.9, 1.0, 1.1, 1.2, 1.3):
            a1 = approximations(2 * math.sqrt(a2) * math.cos(stiffer * abs(np.angle(roots[0]))), 8)[-1]
            dampers += [(a1, -a2)] * (abs(a1) < 1 + a2)
    return list(dict.fromkeys(dampers))


def chain(loop: Network, hub: int, peak: float, damped: tuple[float, ...], stages: int) -> Network:
    """`stages` copies of the loop. The first hears nothing fed back, and the others no more than `peak`."""
    net, looped, own = loop.copy(), loop.looped(), loop.cells[hub]
    gaps = np.zeros(2)
    gaps[: len(own.poles)] += [net.weights[pole] for pole in own.poles]
    gaps[: len(damped)] -= damped
    drive = net.add(Cell(tuple(term for term in own.terms if term.source not in looped)))
    terms = [Term(drive), *(term for term in own.terms if term.source in looped)]
    terms += [net.term(hub, lag, gap) for lag, gap in enumerate(gaps, 1) if gap]
    stage, down, up = Filter.of(net, Cell(tuple(terms)), damped), net.weight(1 / peak), net.weight(peak)
    net.fixed |= {*stage.poles, down, up}

    def reading(cell: Cell, copies: dict[int, int]) -> Cell:
        terms, operands = (
            [t._replace(source=copies.get(t.source, t.source)) for t in each]
            for each in (cell.terms, cell.operands)
        )
        return replace(cell, terms=tuple(terms), operands=tuple(operands))

    heard = net.add(Cell())
    for _ in range(stages):
        copies = {name: net.add(Cell()) for name in loop.cells if name in looped and name != hub} | {
            hub: heard
        }
        net.cells |= {copy: reading(loop.cells[name], copies) for name, copy in copies.items() if name != hub}
        last = net.add(reading(stage, copies))
        heard = net.add(Cell((Term(net.add(Clip((Term(last, 0, down),))), 0, up),)))
    net.cells |= {name: reading(cell, {hub: last}) for name, cell in loop.cells.items() if name != hub}
    net.cells[hub] = Cell()
    return simplified(net)
