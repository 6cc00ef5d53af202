"""The loss of a decision: the square of how far an output strays toward another class's level."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hwres.graph.netlist import Flags, Reals
from hwres.readout.segments import VALIDATION, Segment

MOST_SLACK = 0.35  # of the gap between two levels; at a half the decision is wrong
SAFE_ROWS = 0.8  # the most that may lie within the slack at first, since the others alone teach anything
_STEPS, _LEAST_PENALTY = 12, 1e-7


@dataclass(frozen=True, eq=False)
class Margins:
    """For each output, the error that costs nothing, and the targets beyond which a level is an outer one."""

    slack: Reals
    low: Reals
    high: Reals

    @classmethod
    def of(cls, targets: Reals, errors: Reals) -> "Margins":
        """`errors` are those of a fit by least squares."""
        gaps = np.array([np.diff(np.unique(column)).min(initial=np.ptp(column)) for column in targets.T])
        slack = np.minimum(MOST_SLACK * gaps, np.quantile(np.abs(errors), SAFE_ROWS, axis=0))
        return cls(slack, targets.min(axis=0) + gaps / 2, targets.max(axis=0) - gaps / 2)

    @classmethod
    def widest(cls, targets: Reals) -> "Margins":
        """One measure for all rivals."""
        return cls.of(targets, np.ptp(targets, axis=0)[None])

    def shortfall(self, targets: NDArray[Any], outputs: NDArray[Any]) -> NDArray[Any]:
        """What each output lacks to be safely right. Beyond an outer level it cannot be wrong."""
        lowest = np.where(targets < self.low, -np.inf, targets - self.slack)
        highest = np.where(targets > self.high, np.inf, targets + self.slack)
        return np.asarray(outputs.clip(lowest, highest) - outputs, outputs.dtype)


class Validated(NamedTuple):
    mistakes: int
    shortfalls: Reals  # mean squares, for each output


def validated(rows: Segment, weights: Reals) -> Validated:
    """How a readout decides on the validation rows, whose inputs are states."""
    held = rows.roles == VALIDATION
    targets, outputs = rows.targets[held], rows.inputs[held] @ weights[:, :-1].T + weights[:, -1]
    short = Margins.widest(rows.targets).shortfall(targets, outputs)
    return Validated(mistakes(targets, outputs), np.mean(short**2, axis=0))


def mistakes(targets: Reals, outputs: Reals) -> int:
    """The rows whose outputs lie nearer to another class's targets."""
    codes, classes = np.unique(targets, axis=0, return_inverse=True)
    return int(
        np.count_nonzero(np.argmax(outputs @ codes.T - np.sum(codes**2, axis=1) / 2, axis=1) != classes)
    )


def widened(states: Reals, targets: Reals, start: Reals, mask: Flags, penalty: float) -> Reals:
    """The readout with the least shortfall, by Newton's method from the least-squares one, `start`.

    Readouts have a row for each output, with the bias last. The penalty is that of `ridge`.
    """
    rows, weights = np.column_stack([states, np.ones(len(states))]), start.copy()
    margins = Margins.of(targets, targets - rows @ start.T)
    ridge = max(penalty, _LEAST_PENALTY) * len(rows) * rows.var(axis=0) + 1e-12
    used = np.column_stack([mask & (states.std(axis=0) > 0), np.ones(len(mask), bool)])

    def judged(tried: Reals) -> tuple[Reals, Reals]:
        short = margins.shortfall(targets, rows @ tried.T)
        return short, np.sum(short**2, axis=0) + tried**2 @ ridge

    short, losses = judged(weights)
    for _ in range(_STEPS):
        step, before = np.zeros_like(weights), losses.sum()
        for k, columns in enumerate(used):
            unsafe = rows[short[:, k] != 0][:, columns]
            pull = short[short[:, k] != 0, k] @ unsafe - (ridge * weights[k])[columns]
            step[k, columns] = np.linalg.solve(unsafe.T @ unsafe + np.diag(ridge[columns]), pull)
        for share in (1, 1 / 4, 1 / 16):
            better = judged(weights + share * step)[1] < losses
            weights[better] += share * step[better]
            step[better] = 0
        short, losses = judged(weights)
        if losses.sum() > 0.999 * before:
            break
    return weights
