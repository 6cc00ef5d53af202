"""Stages that each guess a symbol, from the input and from the last stage's soft decisions on its neighbours.

That cancels interference as decision feedback does, but on both sides, and with no loop. Squares of mixes
stand for a detector of power. Growth does not find it, since a decision is of no use until it is read.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.cell import ONE, Cell, Term
from hwres.families.grown.cells.clip import Clip
from hwres.families.grown.cells.hinge import Hinge
from hwres.families.grown.cells.product import Product
from hwres.families.grown.data import TrainingData
from hwres.families.grown.network import Network, simplified
from hwres.families.grown.starts.linear import signals, solved
from hwres.families.grown.writing import fitted
from hwres.learn import Batch, descend, refine

AHEAD = (2, 2, 2, 1, 1, 0)  # how each stage shares in the look-ahead
MOST_AHEAD, BEHIND, NEAR = 4, 3, 2  # samples that a stage reads; its squares read the nearest
SQUARES, SHARPNESS = 3, 1.5
MOST_INPUTS, MOST_LEVELS, ROWS_PER_WEIGHT = 2, 8, 100
GAINING = 0.9  # a further stage has to leave at most this share of the error
ROWS_PER_STEP, STEPS, PIECES = 500, (40, 240), 16
JITTER = 0.05  # of the input's deviation. Errors are rare, and fresh noise in each step makes more


def network(data: TrainingData, budget: Budget, rng: np.random.Generator) -> Network | None:
    """As many stages as help, for one output whose levels are classes; None if a second one does not."""
    problem = data.problem
    levels = np.unique(data.stretch.targets)
    if not data.margins or problem.output_count > 1 or problem.input_count > MOST_INPUTS or data.pairs[0]:
        return None
    stages: list[tuple[Network, float]] = []
    for net in _deepened(data, levels, rng) if len(levels) <= MOST_LEVELS else ():
        if budget.generous(3 / 4).load(net) > 1 or len(net.weights) * ROWS_PER_WEIGHT > data.rows:
            break
        error = fitted(net, data.batch(data.top)).noise
        if stages and not error < GAINING * stages[-1][1]:
            break
        stages.append((net, error))
    if len(stages) < 2:
        return None
    steps = int(np.clip(data.rows // ROWS_PER_STEP, *STEPS))
    noisy = ((_jittered(batch, rng), share) for batch, share in data.draws(steps, PIECES, rng, True))
    return descend(fitted(stages[-1][0], data.batch()), noisy).network


def _jittered(batch: Batch, rng: np.random.Generator) -> Batch:
    noise = JITTER * batch.inputs.std(axis=1, keepdims=True) * rng.normal(size=batch.inputs.shape)
    return replace(batch, inputs=batch.inputs + noise.astype(np.float32))


def _deepened(data: TrainingData, levels: np.ndarray, rng: np.random.Generator) -> Iterator[Network]:
    """Trained networks of one stage, two, and so on. `lag` is that of the symbol's main tap in each."""
    net, batch, (output,) = data.blank(), data.batch(data.top), data.blank().outputs
    main = int(np.abs(data.equaliser[0]).sum(axis=(1, 2)).argmax())
    reach = np.round(np.cumsum(AHEAD) / sum(AHEAD) * min(main, MOST_AHEAD * sum(AHEAD) / max(AHEAD)))
    lag, guess, decided = main - int(reach[-1]), ONE, ONE
    for ahead in np.diff(reach, prepend=0).astype(int).tolist():
        lag += ahead
        around = range(-ahead, BEHIND + 1)
        received = {k: [Term(name, lag + k) for name in net.inputs] for k in around}
        if first := guess == ONE:
            taps = [tap for k in around for tap in received[k]] + _bends(net, batch, lag)
            near = [tap for k in around if abs(k) <= NEAR for tap in received[k]]
        else:
            taps = [tap for k in around if abs(k) <= 1 for tap in (*received[k], Term(guess, ahead + k))]
            taps += [Term(decided, ahead + k) for k in around if k]
            near = [*received[0], *(Term(decided, ahead + k) for k in around if abs(k) <= NEAR)]
        taps += _squares(net, batch, near, rng)
        terms = [net.term(*tap[:2], float(not first and tap == Term(guess, ahead))) for tap in taps]
        guess = net.add(Cell((*net.biases(), *terms)))
        del net.cells[output]  # cells are kept in order
        net.cells[output] = Cell((net.term(guess, main - lag),))
        net.fixed |= {net.cells[output].terms[0].weight}
        net = refine(solved(net, [guess], batch), 8, 1e-4, 1e-3).network.copy()
        yield simplified(net)
        decided = _decision(net, guess, levels)


def _bends(net: Network, batch: Batch, lag: int) -> list[Term]:
    """Hinges that can straighten each input."""
    hinges = [
        net.add(Hinge((net.term(name, 0, -1.0), net.term(ONE, 0, knot))))
        for name, values in zip(net.inputs, batch.inputs, strict=True)
        for knot in np.quantile(values, [0.25, 0.6])
    ]
    return [Term(hinge, near) for hinge in hinges for near in range(max(lag - 1, 0), lag + 2)]


def _squares(net: Network, batch: Batch, taps: list[Term], rng: np.random.Generator) -> list[Term]:
    values, squares = signals(fitted(net, batch), taps), []
    for _ in range(SQUARES):
        weights = rng.normal(size=len(taps)) / (values.std(axis=1) + 1e-9) / len(taps) ** 0.5
        terms = [net.term(*tap[:2], weight) for tap, weight in zip(taps, weights, strict=True)]
        mix = Term(net.add(Cell((*terms, net.term(ONE, 0, -weights @ values.mean(axis=1))))))
        squares.append(Term(net.add(Product.of(net, mix, mix))))
    return squares


def _decision(net: Network, guess: int, levels: np.ndarray) -> int:
    """A staircase with sloping steps."""
    steps = []
    for low, gap in zip(levels, np.diff(levels), strict=False):
        gain = 2 * SHARPNESS / gap
        step = net.add(Clip((net.term(guess, 0, gain), net.term(ONE, 0, -gain * (low + gap / 2)))))
        steps.append(net.term(step, 0, gap / 2))
    return net.add(Cell(tuple(steps)))
