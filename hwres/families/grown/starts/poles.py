"""First guesses of a linear system's poles and delay, by the iteration of Steiglitz and McBride."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.signal import correlate, lfilter

from hwres.families.grown.data import TrainingData
from hwres.graph.netlist import Reals

ORDERS = (1, 2, 3, 4, 6, 8, 10, 12, 16, 20)
USUAL_ORDER, FURTHER = 6, 0.7  # a higher order is tried while each leaves at most this share of the error
MOST_CHANNELS = 4  # inputs that drive a first guess; growth adds the others
LEAST_ROWS, MOST_ROWS = 128, 4096


class Poles(NamedTuple):
    """Each output has `roots` of its own, and answers the inputs `channels` after `delay` samples."""

    error: float
    channels: list[int]
    delay: int
    roots: list[Reals]
    apart: bool = False  # each real root is a section of its own

    @property
    def order(self) -> int:
        return len(self.roots[0])

    def sections(self, output: int) -> list[list[float]]:
        """Filters of one or two poles. Real poles are paired too, so that they can become resonant."""
        roots = self.roots[output]
        real = sorted(root.real for root in roots if root.imag == 0)
        groups = [[root, root.conjugate()] for root in roots if root.imag > 0]
        groups += [[real.pop()] for _ in range(len(real) if self.apart else len(real) % 2)]
        groups += [[real[k], real[-1 - k]] for k in range(len(real) // 2)]
        return [(-np.poly(group).real[1:]).tolist() for group in groups]


def guesses(data: TrainingData, lag: int = 0) -> list[Poles]:
    """The best guess of each order. With a `lag`, it is for the target's changes over that lag."""
    batch = data.stretch
    u, y = batch.inputs[:, batch.rows[:MOST_ROWS]].astype(float), batch.targets[:MOST_ROWS].T.astype(float)
    if lag:
        u, y = lfilter(np.ones(lag), 1, u)[:, lag:], y[:, lag:] - y[:, :-lag]
    if u.shape[1] < LEAST_ROWS:
        return []
    u, y = ((x - x.mean(axis=1, keepdims=True)) / (x.std(axis=1, keepdims=True) + 1e-9) for x in (u, y))
    longest = min(data.longest_lag, u.shape[1] // 2)
    likeness = sum(np.abs([correlate(z, x)[len(z) - 1 :][: longest + 1] for x in u]) for z in y)
    ranked = [int(k) for k in np.argsort(-likeness.max(axis=1)) if k not in data.conditions]  # type: ignore[union-attr]
    peak = int(likeness[ranked[0]].argmax())  # type: ignore[index]
    # A slow system's answer peaks late even if it begins at once.
    delays = sorted(
        {0, *(max(0, peak - early) * (peak < 32 or not data.problem.slow) for early in (2, 6, 16))}
    )
    found: list[Poles] = []
    for order in ORDERS:
        tried = (fitted_poles(u, y, order, ranked[:MOST_CHANNELS], delay) for delay in delays)
        found.append(min(tried, key=lambda poles: poles.error * (1 + 0.2 * (poles.delay > 0))))
        if order > USUAL_ORDER and not (
            found[-1].error < FURTHER * found[-2].error and 16 * order < len(y[0])
        ):
            break
    return [poles for poles in found if np.isfinite(poles.error)]


def fitted_poles(u: Reals, y: Reals, order: int, channels: list[int], delay: int) -> Poles:
    """Signals are channel by time."""
    errors, roots = zip(
        *(_iterate(u[channels, : u.shape[1] - delay], z[delay:], order) for z in y), strict=True
    )
    return Poles(float(np.mean(errors)), channels, delay, list(roots))


def _iterate(u: Reals, y: Reals, order: int) -> tuple[float, Reals]:
    """Fit the equation error, filter the signals by the poles found, and repeat."""
    past = np.arange(2 * order, len(y))[:, None] - np.arange(order + 1)
    signals = np.vstack([y, np.eye(1, len(y)), u])  # an impulse stands for the unknown start
    roots: np.ndarray = np.zeros(order)
    best = np.inf, roots
    for _ in range(10):
        w, *driving = lfilter([1], np.poly(roots).real, signals)
        columns = [np.ones((len(past), 1)), *(v[past] for v in driving), -w[past[:, 1:]], w[past[:, :1]]]
        r = qr(np.hstack([*columns, y[past[:, :1]]]), mode="raw", check_finite=False)[1]
        # What the inputs leave of y is the output error of the poles that filtered them.
        if roots.any() and (error := float(np.sum(r[-order - 2 :, -1] ** 2)) / len(past)) < best[0]:
            best = error, roots
        roots = np.roots([1, *np.linalg.lstsq(r[:-2, :-2], r[:-2, -2])[0][-order:]])
        radii = np.abs(roots) + 1e-12
        roots = roots / radii * np.minimum(np.minimum(radii, 1 / radii), 1 - 0.5 / len(y))
    return best
