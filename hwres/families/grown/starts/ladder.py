"""Layers of clips, each followed by a one-pole filter. Each layer mixes all of the one before.

Depth has to be there from the start: adding a cell at a time does not find it. So a ladder is drawn at
random, and trained on many short pieces of the recordings.
"""

import numpy as np

from hwres.families.grown.budget import Budget
from hwres.families.grown.cell import ONE, Cell, Term
from hwres.families.grown.cells.clip import Clip
from hwres.families.grown.cells.filter import Filter
from hwres.families.grown.cells.product import Product
from hwres.families.grown.data import TrainingData
from hwres.families.grown.margins import MOST_LEVELS
from hwres.families.grown.network import Network, simplified
from hwres.families.grown.starts.linear import solved
from hwres.families.grown.writing import fitted
from hwres.learn import descend

SIZES = ((8, 8), (7, 6), (6, 5), (6, 4), (5, 4), (5, 3), (4, 3), (4, 2), (3, 2))  # depth and width
PROBE, PROBE_STEPS = (5, 4), 70  # a small ladder shows whether a large one is worth its time
LEAST_ROWS, LEAST_ERROR, PROMISING = 12_000, 5e-3, 4.0
ROWS_PER_WEIGHT, ROWS_PER_STEP, STEPS = 100, 1200, (200, 800)
DRAWS = 3  # ladders differ by luck, which shows early
PIECES = 8
GAIN = 3.0  # of the strongest clips of a layer, at first


def network(data: TrainingData, budget: Budget, rival: float, rng: np.random.Generator) -> Network | None:
    """The largest ladder that the budget and the data allow, if a small one comes near the error `rival`."""
    problem = data.problem
    if (
        data.pairs[0]
        or problem.slow
        or len(np.unique(data.stretch.targets)) <= MOST_LEVELS
        or data.rows < LEAST_ROWS
        or rival < LEAST_ERROR
    ):
        return None
    probes = (_trained(_drawn(data, *PROBE, rng), data, PROBE_STEPS, rng, False) for _ in range(DRAWS))
    if not any(data.error(probe) < PROMISING * rival for probe in probes):
        return None
    for size in SIZES:
        net = _drawn(data, *size, rng)
        if budget.load(net) <= 1 and len(net.weights) * ROWS_PER_WEIGHT <= data.rows:
            steps = int(np.clip(data.rows // ROWS_PER_STEP, *STEPS))
            tried = (_trained(_drawn(data, *size, rng), data, steps // 8, rng, False) for _ in range(DRAWS))
            return _trained(min(tried, key=data.error), data, steps, rng, True)
    return None


def _drawn(data: TrainingData, depth: int, width: int, rng: np.random.Generator) -> Network:
    net, batch = data.blank(), data.stretch
    conditions = [net.inputs[channel] for channel in data.conditions]
    inputs = [name for name in net.inputs if name not in conditions]

    def smoothed(source: int) -> int:
        leak = 2.0 ** -rng.uniform(1, np.log2(net.memory) - 1)
        drive = net.term(source, 0, 2.0 ** round(np.log2(leak)))
        net.fixed |= {drive.weight}
        return net.add(Filter.of(net, Cell((drive,)), [1 - leak]))

    layer = [*inputs, *(smoothed(inputs[k % len(inputs)]) for k in range(width - 1))]
    every = list(inputs)
    for _ in range(depth):
        fit = fitted(net, batch)
        values, clips = fit.values[[fit.rows[name][0] for name in layer]], []
        # A knob may set the gain of a few signals in each layer, and shift any of them.
        turned = [
            net.add(Product.of(net, Term(name), Term(knob))) for name in layer[-2:] for knob in conditions
        ]
        for _ in range(width):
            weights = rng.normal(size=len(layer)) / (values.std(axis=1) + 1e-6)
            weights *= GAIN * 2 ** rng.uniform(-2, 0) / (np.std(weights @ values) + 1e-6)
            terms = [net.term(name, 0, weight) for name, weight in zip(layer, weights, strict=True)]
            terms += [net.term(name, 0, 0.0) for name in (*turned, *conditions)]
            bias = net.term(ONE, 0, 0.2 * rng.normal() - np.mean(weights @ values))
            clips.append(net.add(Clip((*terms, bias))))
        layer = [*map(smoothed, clips), *clips]
        every += layer
    every += [
        net.add(Product.of(net, Term(name), Term(knob))) for name in layer[:width] for knob in conditions
    ]
    for output in net.outputs:
        net.extend(output, *(net.term(name, 0, 0.01 * rng.normal()) for name in every))
    return solved(simplified(net), list(net.outputs), data.batch()).network


def _trained(net: Network, data: TrainingData, steps: int, rng: np.random.Generator, last: bool) -> Network:
    return descend(fitted(net, data.batch()), data.draws(steps, PIECES, rng, last)).network
