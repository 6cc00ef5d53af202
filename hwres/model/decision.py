"""Classification: what the readout is trained to give for each class, and the decision made from it."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth

from hwres.data import Dataset
from hwres.errors import InputError
from hwres.fixed import Port
from hwres.graph import EXACT, Builder, Expression, Signal, constant
from hwres.graph.netlist import Integers, Reals

_LEVEL = 0.25  # leaves a score room to overshoot
SCORE_HEADROOM_BITS = 8  # a frame's mean score is small, but its single samples' need not be
MAX_CLASSES, _LINE_ROWS = 1024, 20_000
MAX_FRAME = 1 << 20  # samples over which scores of full scale can be summed


@dataclass(frozen=True, eq=False)
class Coding:
    """`codes[c]` is the readout's target for class c, and the nearest code decides.

    Either each class has an output of its own, or one output has a level for each class. Levels suit
    symbols that lie on a line, and need only one row of weights.
    """

    codes: Reals

    @property
    def port(self) -> Port:
        return Port("class", max((len(self.codes) - 1).bit_length() + 1, 2), 1.0)

    def __call__(self, labels: Reals) -> Reals:
        return np.asarray(self.codes[labels[:, 0].astype(int)])

    def add_to(self, g: Builder, readout: Signal, bits: int, summed: bool) -> Signal:
        """The index of the class with the highest score; with `summed`, the highest sum since the start."""
        count = len(self.codes)
        scores: Expression = readout
        if self.codes.shape[1] == 1:
            # Each level's score passes that of the level below at their midpoint.
            levels = np.sort(self.codes[:, 0])
            rank = np.searchsorted(levels, self.codes[:, 0])
            midpoints = np.round(np.ldexp(levels[1:] + levels[:-1], bits - 2)) / 2 ** (bits - 1)
            scores = rank * readout - np.append(0, np.cumsum(midpoints))[rank]
        best = g.sum("score", scores, bits=EXACT)
        if summed:
            reach = (MAX_FRAME * 2 * count).bit_length()
            total = g.declare("total_score", count, peak=2**reach, bits=bits + reach)
            best = g.define(total, total.delayed(1) + best)
        index: Expression = constant(np.arange(count) + 1)
        while best.size > 1:
            # A knockout, in which an odd one out meets itself and a tie goes to the earlier class.
            first, second = (
                np.arange(0, best.size, 2),
                np.minimum(np.arange(1, best.size + 1, 2), best.size - 1),
            )
            lead = g.sum("lead", best[first] - best[second], bits=EXACT)
            index = g.select("leader", lead, index[second], index[first], bits=EXACT)
            if lead.size == 1:
                break
            best = g.select("best_score", lead, best[second], best[first], bits=EXACT)
        width = self.port.width
        return g.sum("decision", index - 1, peak=2 ** (width - 1), bits=width)


def codings(data: Dataset, delay: int) -> list[Coding]:
    """The codings that are worth trying."""
    classes = data.classes
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"there are {len(classes):,} different labels, and the limit is {MAX_CLASSES:,}: "
            "fit a quantity as a target instead"
        )
    if len(classes) == 2:
        return [Coding(np.array([[-_LEVEL], [_LEVEL]]))]
    one_each = Coding(_LEVEL * np.eye(len(classes)))
    if (values := _numbers(classes)) is None:
        return [one_each]
    levels = Coding(_LEVEL * (2 * (values - values.min()) / np.ptp(values) - 1)[:, None])
    return [levels] if not data.frames and _on_a_line(data, levels, delay) else [levels, one_each]


def _on_a_line(data: Dataset, levels: Coding, delay: int) -> bool:
    """Whether a linear filter tells the levels well, and little else about the classes, as of PAM symbols."""
    u, labels = (max(side, key=len)[:_LINE_ROWS] for side in (data.inputs, data.targets))
    rows = np.hstack([np.roll(u[:, :8], lag, axis=0) for lag in range(-min(delay, 64), 9)])
    if len(rows) < 20 * rows.shape[1]:
        return False
    basis = np.linalg.qr(rows - rows.mean(axis=0))[0]

    def explained(columns: Reals) -> float:
        """The sum of the squared canonical correlations."""
        return float(np.sum((basis.T @ orth(columns - columns.mean(axis=0))) ** 2))

    line = explained(levels(labels))
    return line > 0.75 * max(explained(labels == np.unique(labels)), 1)


def bit_error_rate(classes: tuple[str, ...], confusion: Integers) -> float | None:
    """For 2, 4, 8, ... numbered symbols that carry a Gray code in the order of their numbers, else None."""
    bits = len(classes).bit_length() - 1
    if len(classes) != 1 << bits or not bits or (values := _numbers(classes)) is None:
        return None
    rank = np.argsort(np.argsort(values))
    gray = rank ^ (rank >> 1)
    return float(np.sum(confusion * np.bitwise_count(gray[:, None] ^ gray)) / (bits * confusion.sum()))


def _numbers(classes: tuple[str, ...]) -> Reals | None:
    try:
        values = np.array(classes, float)
    except ValueError:
        return None
    return values if np.isfinite(values).all() and len(np.unique(values)) == len(values) else None
