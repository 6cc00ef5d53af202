"""Turn a net with a nonlinear loop into a feed-forward chain of copies of that loop.

With the hub's poles A and the rest of its drive f, the loop is A h = f(h). For any stable filter D,

    D h[k] = f(h[k-1]) + (D - A) h[k-1]

has the same fixed point, and reaches it if D is damped enough. The copies share their weights.
"""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.constants import approximations
from hwres.families.grown.net import LIMITER, UNIT, Kind, Net, Term, tidy
from hwres.families.grown.refine import Fit
from hwres.families.grown.study import Study
from hwres.families.grown.tape import Tape

MOST_STAGES = 48
CLOSE = 0.02  # the chain may add this share of the loop's own error


def unroll(study: Study, net: Net, budget: Budget) -> Net | None:
    """The shortest chain that matches the loop on plain and loud input, else the best within the budget."""
    sheets = []
    for sheet in (study.sheet(0), study.loud):  # a damper that suits one loudness converges slowly at another
        closed = Fit(net, sheet)
        if not math.isfinite(closed.error):
            return None
        sheets.append(replace(sheet, targets=closed.values[closed.tape.outputs][:, sheet.rows]))
    enough = CLOSE * study.error(net)

    def longest(damped: tuple[float, ...]) -> int:
        short, long = (budget.load(chain(net, damped, stages)) for stages in (2, 3))
        return min(MOST_STAGES, 2 + math.floor((1 - short) / max(long - short, 1e-9)))

    def shortfall(damped: tuple[float, ...], stages: int) -> float:
        tape = Tape(chain(net, damped, stages))
        return sum(Fit(tape.net, sheet, tape).error for sheet in sheets)

    options = [(damped, stages) for damped in _dampers(net) if (stages := longest(damped)) >= 2]
    if not options:
        return None
    options.sort(key=lambda option: shortfall(option[0], option[1] // 4 + 2))
    damped, most = min(options[:4], key=lambda option: shortfall(option[0], option[1] // 2 + 1))
    enough = max(enough, 1.2 * shortfall(damped, most))
    return chain(net, damped, bisect_left(range(most), True, 2, key=lambda n: shortfall(damped, n) <= enough))


def _dampers(net: Net) -> list[tuple[float, ...]]:
    """Poles of a few signed digits, near the hub's own but further inside the unit circle."""
    assert net.hub is not None
    roots = np.roots([1, *(-net.weights[pole] for pole in net.cells[net.hub].poles)])
    dampers: list[tuple[float, ...]] = [(), (0.25,), (0.5,), (0.75,), (0.875,)]
    if np.iscomplex(roots).any():
        angle = abs(np.angle(roots[0]))
        for a2 in (0.25, 0.5, 0.625, 0.75, 0.875):
            for stiffer in (0.9, 1.0, 1.1, 1.2, 1.3):
                a1 = approximations(2 * math.sqrt(a2) * math.cos(stiffer * angle), 8)[-1]
                dampers += [(a1, -a2)] * (abs(a1) < 1 + a2)
    return list(dict.fromkeys(dampers))


def chain(loop: Net, damped: tuple[float, ...], stages: int) -> Net:
    """`stages` copies of the loop, the first of which hears no echo."""
    assert loop.hub is not None
    net, hub = loop.copy(), loop.cells[loop.hub]
    echo = next(name for name, cell in net.cells.items() if cell.kind is Kind.ECHO)
    upstream, looped = net.ancestors([loop.hub]), [echo]
    for name, cell in loop.cells.items():
        if name in upstream and name != loop.hub and any(term.source in looped for term in cell.terms):
            looped.append(name)

    echoes = dict.fromkeys(range(max(len(hub.poles), len(damped))), 0.0)
    for lag, value in (*enumerate(net.weights[pole] for pole in hub.poles), *enumerate(-np.array(damped))):
        echoes[lag] += value
    for term in hub.terms:
        if term.source == echo:
            echoes[term.lag] = echoes.get(term.lag, 0.0) + net.weights[term.weight]
    drive = net.mix(term for term in hub.terms if term.source not in looped)
    terms = [Term(drive), *(term for term in hub.terms if term.source in looped[1:])]
    terms += [net.term(echo, lag, value) for lag, value in echoes.items()]
    poles = tuple(map(net.weight, damped))
    net.fixed |= set(poles)

    copies, last = {echo: net.mix([])}, loop.hub
    for _ in range(stages):
        for name in looped[1:]:
            copies[name] = net.add(
                loop.cells[name]._replace(terms=_redirected(loop.cells[name].terms, copies))
            )
        last = net.add(hub._replace(terms=_redirected(tuple(terms), copies), poles=poles))
        copies[echo] = net.mix([Term(last, 1, UNIT)], bounds=LIMITER)
    copies[loop.hub] = last
    for name, cell in loop.cells.items():
        if name in copies:
            del net.cells[name]
        else:
            net.rewire(name, _redirected(cell.terms, copies))
    net.hub = None
    return tidy(net)


def _redirected(terms: tuple[Term, ...], copies: dict[int, int]) -> tuple[Term, ...]:
    return tuple(term._replace(source=copies.get(term.source, term.source)) for term in terms)
