"""The data of one fit, as sheets of growing size, and the judgement of a net on rows it has not seen."""

import math
from functools import cached_property

import numpy as np

from hwres.families.grown.net import Net
from hwres.families.grown.refine import Fit
from hwres.families.grown.sheet import Sheet, lay_out
from hwres.families.grown.tape import Tape
from hwres.families.problem import Problem
from hwres.readout.segments import TRAIN, VALIDATION

SMALLEST, LEVELS = 8192, 3  # each level of sheet is twice as long as the one before
FEW_OUTPUTS = 6  # with more, sheets are shorter in proportion
LOUDEST = 2.0  # no model is expected to follow inputs that are more than this much louder than its data


class Study:
    """Targets are centred and scaled to unit variance, so errors are NMSE."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.bits = problem, max(problem.settings.bits, 8)
        self.phasors = (problem.complex, problem.complex and problem.output_count % 2 == 0)
        targets = np.concatenate([s.targets[s.roles == TRAIN] for s in problem.segments])
        variance = targets.var(axis=0).reshape(-1, 1 + self.phasors[1]).mean(axis=1)
        self.centre, self.scale = targets.mean(axis=0), np.sqrt(variance).repeat(1 + self.phasors[1])
        self.scale[self.scale < 1e-12] = 1
        self.peak = float(np.abs((targets - self.centre) / self.scale).max())
        loudest = max(float(np.abs(s.inputs).max()) for s in problem.segments)
        self.gain = 1 / min(max(loudest, 1 / LOUDEST), 1)
        self._sheets: dict[int, Sheet] = {}
        self.rows = sum(
            int(np.ptp(np.flatnonzero(s.roles == TRAIN))) for s in problem.segments if TRAIN in s.roles
        )

    def blank(self) -> Net:
        inputs, outputs = self.problem.input_count, self.problem.output_count
        return Net.blank(inputs // (1 + self.phasors[0]), outputs // (1 + self.phasors[1]), self.phasors)

    def _lay_out(self, roles: tuple[int, ...], limit: int) -> Sheet:
        limit = limit * FEW_OUTPUTS // max(self.problem.output_count, FEW_OUTPUTS)
        return lay_out(self.problem.segments, roles, limit, self.bits).scaled(self.centre, self.scale)

    @property
    def top(self) -> int:
        """The level that holds all the training rows, or as many as are worth the time."""
        useful = min(self.rows / 1.25, SMALLEST * 2**LEVELS / max(2, self.problem.output_count))
        return max(0, math.ceil(math.log2(max(useful, 1) / SMALLEST)))

    def sheet(self, level: int) -> Sheet:
        level = min(level, self.top)
        if level not in self._sheets:
            self._sheets[level] = self._lay_out((TRAIN,), SMALLEST << level)
        return self._sheets[level]

    @cached_property
    def validation(self) -> Sheet:
        held = any(VALIDATION in segment.roles for segment in self.problem.segments)
        return self._lay_out((VALIDATION,), 2 * SMALLEST) if held else self.sheet(0)

    @cached_property
    def whole(self) -> Sheet:
        """Training and validation rows together, for the last refinement."""
        return self._lay_out((TRAIN, VALIDATION), 3 * SMALLEST << self.top >> 1)

    @cached_property
    def stretch(self) -> Sheet:
        """One unbroken run of training rows, for linear models."""
        longest = max(self.problem.segments, key=lambda segment: np.sum(segment.roles == TRAIN))
        piece = longest[int(np.argmax(longest.roles == TRAIN)) :][:SMALLEST]
        return lay_out([piece], (TRAIN,), SMALLEST, self.bits).scaled(self.centre, self.scale)

    @cached_property
    def loud(self) -> Sheet:
        """Training input, amplified to fill the declared range."""
        return self.sheet(0).amplified(self.gain)

    def error(self, net: Net) -> float:
        return Fit(net, self.validation).noise

    def wildness(self, net: Net) -> float:
        """The output's peak on loud input, over the most that a system with a cubic law would reach."""
        tape = Tape(net)
        peak = float(np.abs(tape.run(self.loud)[tape.outputs][:, self.loud.rows]).max())
        return peak / max(self.peak * max(self.gain, 1.25) ** 3, 1e-9) if math.isfinite(peak) else math.inf
