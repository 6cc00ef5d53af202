"""The data of one fit, as batches of growing size, and the judgement of a network on rows it has not seen."""

import math
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.signal import lfilter

from hwres.families.grown.network import Network
from hwres.families.grown.writing import fitted
from hwres.families.problem import Problem
from hwres.graph import Builder, Graph
from hwres.graph.netlist import Reals
from hwres.learn.batches import Batch, Window, pieces, sampled, whole_runs
from hwres.learn.losses import differenced
from hwres.progress import progress
from hwres.readout.margins import Margins
from hwres.readout.segments import TRAIN, VALIDATION, Segment

SMALLEST, LEVELS = 8192, 3  # each level of batch is twice as long as the one before
FEW_OUTPUTS = 6  # with more, batches are shorter in proportion
LONGEST_LAG, LONGEST_MEMORY = 1024, 1 << 14
LONGEST_RUN = 400_000  # samples of slow recordings, which have to be run from their start
LOUDEST = 2.0  # no model is expected to follow inputs that are more than this much louder than its data
FEW_ROWS = 200  # with fewer, the validation rows alone cannot tell a good network from a lucky one
BLOCKS = 48  # of a recording, whose errors are taken to be independent
PIECE, MOST_TAPS = 1024, 256
BOTH = (TRAIN, VALIDATION)


class TrainingData:
    """Targets are centred and scaled to unit variance, so errors are NMSE.

    `conditions` are the inputs that hardly change within a recording, such as knobs. With a `lag`, batches
    score the change over so many samples.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.bits, self.lag = problem, max(problem.settings.bits, 8), 0
        segments, outputs = problem.segments, problem.output_count
        self.pairs = (problem.complex, problem.complex and outputs % 2 == 0)
        targets = np.concatenate([s.targets[s.roles == TRAIN] for s in segments])
        variance = targets.var(axis=0).reshape(-1, 1 + self.pairs[1]).mean(axis=1)
        self.centre, self.scale = targets.mean(axis=0), np.sqrt(variance).repeat(1 + self.pairs[1])
        self.scale[self.scale < 1e-12] = 1
        self.frozen = problem.frozen and self._normalised(problem.frozen)
        self.peak = float(np.abs((targets - self.centre) / self.scale).max())
        self.rows = len(targets)
        self.gain = 1 / min(max(max(float(np.abs(s.inputs).max()) for s in segments), 1 / LOUDEST), 1)
        longest = max(map(len, segments))
        self.lead = self.longest_lag = min(LONGEST_LAG, max(longest // 16, min(longest // 4, 32)))
        # A pole that does not settle within a window's lead would learn the time since the window began.
        memory = min(longest, LONGEST_MEMORY) if problem.slow else self.longest_lag
        self.memory = 1 << max(memory, 32).bit_length() - 1
        within = sum(len(s) * s.inputs.var(axis=0) for s in segments) / sum(map(len, segments))
        between = np.var([s.inputs.mean(axis=0) for s in segments], axis=0)
        steady = (within < 0.01 * between) & (not problem.complex)
        self.conditions: list[int] = [] if steady.all() else np.flatnonzero(steady).tolist()
        self.events = _events(problem.segments) / problem.repeats if problem.slow else math.inf
        self.events = min(self.events, self.rows if self.rows < FEW_ROWS else math.inf)
        self._batches: dict[tuple[tuple[int, ...], int, int], Batch] = {}
        self.margins: Margins | None = None
        if problem.decides:
            self.margins = Margins.of((targets - self.centre) / self.scale, self.equaliser[1])
            del self.stretch  # it was made without them

    def _normalised(self, frozen: Graph) -> Graph:
        g = Builder()
        given = g.sum("given", self.scale * g.input("y", len(self.scale)) + self.centre)
        result = g.sum("result", (g.include(frozen, given)[1] - self.centre) * (1 / self.scale))
        return g.build(states=result, outputs=result)

    def blank(self) -> Network:
        inputs, outputs = self.problem.input_count, self.problem.output_count
        net = Network.blank(inputs // (1 + self.pairs[0]), outputs // (1 + self.pairs[1]), self.pairs)
        return replace(net, memory=self.memory)

    @cached_property
    def simpler(self) -> "TrainingData":
        """The data to search on. A network's outputs mean the same on both."""
        if not self.problem.simpler:
            return self
        other = copy(self)
        other.problem, other._batches = self.problem.simpler, {}
        other.frozen = other.problem.frozen and self._normalised(other.problem.frozen)
        return other

    def lengthen(self, lasting: float) -> Self:
        """Allow for a resonance with this time constant, as far as the recordings' length does."""
        most = min(max(map(len, self.problem.segments)) // 4, LONGEST_MEMORY)
        self.memory = max(self.memory, 1 << int(min(4 * lasting, most)).bit_length() - 1)
        self.lead, self._batches = max(self.lead, int(min(6 * lasting, 4 * most))), {}
        return self

    def differenced(self, lag: int) -> "TrainingData":
        other = copy(self)
        other.lag = lag
        return other

    def batch_of(self, roles: tuple[int, ...], windows: list[Window]) -> Batch:
        batch = Batch.of(self.problem.segments, roles, windows)
        targets = ((batch.targets - self.centre) / self.scale).astype(np.float32)
        return replace(
            batch,
            targets=targets,
            bits=self.bits,
            frozen=self.frozen,
            floor=self.problem.floor + 4.0 ** (min(self.bits / 3, 6) - self.bits),  # rounding leaves less
            events=self.events,
            margins=self.margins,
        )

    def _batch(self, roles: tuple[int, ...], limit: int) -> Batch:
        if (key := (roles, limit, self.lag)) not in self._batches:
            segments = self.problem.segments
            limit = limit * FEW_OUTPUTS // max(self.problem.output_count, FEW_OUTPUTS)
            windows = whole_runs(segments, roles, LONGEST_RUN, limit * 2) if self.problem.slow else []
            batch = self.batch_of(roles, windows or sampled(segments, roles, limit, self.lead))
            batch = differenced(batch, self.lag) if self.lag else batch
            self._batches[key] = batch.thinned(2 * limit)
        return self._batches[key]

    @property
    def top(self) -> int:
        """The level that holds all the training rows, or as many as are worth the time."""
        useful = min(self.rows / 1.25, SMALLEST * 2**LEVELS / max(2, self.problem.output_count))
        return max(0, math.ceil(math.log2(max(useful, 1) / SMALLEST)))

    def batch(self, level: int = 0) -> Batch:
        return self._batch((TRAIN,), SMALLEST << min(level, self.top))

    @property
    def validation(self) -> Batch:
        held = any(segment.counts[VALIDATION] for segment in self.problem.segments)
        return self._batch((VALIDATION,), 2 * SMALLEST) if held else self.batch()

    @property
    def whole(self) -> Batch:
        """Training and validation rows together, for the last refinement."""
        return self._batch(BOTH, 3 * SMALLEST << self.top >> 1)

    @cached_property
    def stretch(self) -> Batch:
        """One unbroken and lively run of rows, for first guesses."""
        runs = []
        for index, segment in enumerate(self.problem.segments):
            used = np.flatnonzero(np.isin(segment.roles, BOTH))
            for run in np.split(used, np.flatnonzero(np.diff(used) > 1) + 1):
                runs += [
                    (index, part) for part in np.split(run, range(SMALLEST, len(run), SMALLEST)) if len(part)
                ]
        segments = self.problem.segments
        index, rows = max(runs, key=lambda run: len(run[1]) ** 2 * segments[run[0]].targets[run[1]].std())
        return self.batch_of(BOTH, [(index, max(rows[0] - self.longest_lag, 0), rows[0], rows[-1] + 1)])

    @cached_property
    def equaliser(self) -> tuple[Reals, Reals]:
        """The taps of a plain linear filter, as lag by input by output, and its errors."""
        batch = self.stretch
        inputs = batch.inputs[:MOST_TAPS]
        lags = min(
            self.problem.settings.delay + 16, max(min(MOST_TAPS, len(batch.rows) // 4) // len(inputs), 1)
        )
        taps = np.vstack([np.roll(inputs, lag, axis=1) for lag in range(lags)])[:, batch.rows].T
        rows = np.column_stack([taps, np.ones(len(taps))])
        weights = np.linalg.lstsq(rows, batch.targets)[0]
        return weights[:-1].reshape(lags, len(inputs), -1), batch.targets - rows @ weights

    def draws(
        self, steps: int, count: int, rng: np.random.Generator, last: bool
    ) -> Iterator[tuple[Batch, float]]:
        """Batches of `count` random pieces for `descend`, with falling shares. The `last` take all rows."""
        roles = BOTH if last else (TRAIN,)
        windows = pieces(self.problem.segments, roles, PIECE, self.memory // (16 if self.margins else 2))
        for step in progress(range(steps), "training a deep network"):
            chosen = [windows[k] for k in rng.choice(len(windows), count)]
            yield self.batch_of(roles, chosen), 0.03 + 0.47 * min(1, 2 * (1 - step / steps))

    @cached_property
    def loud(self) -> Batch:
        """Training input, amplified to fill the declared range."""
        return replace(self.differenced(0).batch().amplified(self.gain), frozen=None)

    def error(self, net: Network) -> float:
        """The validation error. A slow recording's rows may be easy or hard by luck, so all of them count."""
        batches = (self.validation, self.batch(self.top))[: 1 + self.problem.slow]
        return sum(fitted(net, batch).noise for batch in batches) / len(batches)

    def optimism(self, weights: float) -> float:
        """Akaike's factor, by which so many weights flatter the error where independent events are few."""
        return math.exp(min(2 * weights / self.events / self.problem.output_count, 20))

    def overload(self, net: Network) -> float:
        """The output's peak on loud input, over the most that a system with a cubic law would reach."""
        peak = float(np.abs(fitted(net, self.loud).outputs).max())
        return peak / max(self.peak * max(self.gain, 1.25) ** 3, 1e-9) if math.isfinite(peak) else math.inf


def _events(segments: Sequence[Segment]) -> float:
    """The independent events in the recordings, judged by how long a linear model's errors last."""
    events = 0.0
    for segment in segments[:16]:
        step = len(segment) // 20_000 + 1
        u, y, used = segment.inputs[::step, :8], segment.targets[::step], segment.roles[::step] == TRAIN
        driving = np.column_stack([u, np.eye(len(u), 1)])
        poles = [*(1 - 0.5 ** np.arange(0, math.log2(len(u) + 1), 1.5)), 1]
        basis = np.hstack([np.ones((len(u), 1)), *(lfilter([1], [1, -a], driving, axis=0) for a in poles)])[
            used
        ]
        if len(basis) > basis.shape[1] + BLOCKS:
            residual = y[used] - basis @ np.linalg.lstsq(basis, y[used])[0]
            sums = np.add.reduceat(residual, np.arange(0, len(residual), len(residual) // BLOCKS))
            events += max(len(residual) * (np.sum(residual**2) + 1e-30) / (np.sum(sums**2) + 1e-30), BLOCKS)
    return events * max(len(segments) / 16, 1) or math.inf
