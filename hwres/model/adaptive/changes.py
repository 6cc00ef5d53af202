"""The conditions that a core must be ready for: those that were recorded, and made-up changes of them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from hwres.data import Dataset
from hwres.graph.netlist import Reals
from hwres.model.model import Model
from hwres.readout import Statistics

TRIAL_ROWS = 8192
_DRAWS, _CHANNEL_DRAWS = 3, 16
_LEAST_CONDITION = 1000  # rows; a shorter recording cannot show a condition of its own
_MOST_CONDITIONS = 16
_DIFFERENT = 1.5  # the error of one linear model for all recordings, over that of one for each
_MOST_LEVELS = 64  # of a target that is taken for symbols
_LINEAR_WEIGHTS = 128
_DISTORTION = 0.15  # of a square or a cube, at the signal's peak

Values = NDArray[Any]
Change = Callable[[Reals, Reals], tuple[Reals, Reals]]


def recorded_conditions(training: Dataset, delay: int) -> list[Dataset]:
    """Each long recording by itself, the longest first, if they differ. Otherwise all of them as one."""
    longest = sorted(range(len(training.inputs)), key=lambda k: -len(training.inputs[k]))[:_MOST_CONDITIONS]
    apart = [
        replace(training, inputs=(training.inputs[k],), targets=(training.targets[k],))
        for k in longest
        if len(training.inputs[k]) >= _LEAST_CONDITION + delay
    ]
    if len(apart) < 2:
        return [training]
    own = [_lagged_statistics(excerpt(condition), delay) for condition in apart]
    errors = [_linear(part)[1] * part.count for part in (sum(own[1:], own[0]), *own)]
    return apart if errors[0] > _DIFFERENT * sum(errors[1:]) else [training]


def excerpt(dataset: Dataset) -> Dataset:
    """About `TRIAL_ROWS` rows: whole recordings, or the liveliest stretch of a long one."""
    inputs: list[Reals] = []
    targets: list[Reals] = []
    for u, y in sorted(zip(dataset.inputs, dataset.targets, strict=True), key=lambda pair: -len(pair[0])):
        if sum(map(len, inputs)) < TRIAL_ROWS:
            starts = range(0, max(len(u) - TRIAL_ROWS, 0) + 1, TRIAL_ROWS)
            start = max(starts, key=lambda start: u[start : start + TRIAL_ROWS].var(axis=0).sum())
            inputs.append(u[start : start + TRIAL_ROWS])
            targets.append(y[start : start + TRIAL_ROWS])
    return replace(dataset, inputs=tuple(inputs), targets=tuple(targets))


def has_symbols(condition: Dataset) -> bool:
    columns = np.vstack(excerpt(condition).targets).T
    return bool(condition.classes) or max(len(np.unique(y)) for y in columns) <= _MOST_LEVELS


def made_up_conditions(condition: Dataset, base: Model, nmse: float, draw: int = 0) -> list[Dataset]:
    """Random changes of an excerpt. `base` is an ordinary model of the condition, with this `nmse`."""
    sample, rng = excerpt(condition), np.random.default_rng([base.settings.seed, 17, draw])
    symbols = has_symbols(condition)
    conditions = []
    for change in _of_a_channel(sample, rng) if symbols else _of_a_device(sample, base, nmse, rng):
        inputs, targets = zip(*map(change, sample.inputs, sample.targets), strict=True)
        conditions.append(replace(sample, inputs=inputs, targets=targets))
    return conditions


def _of_a_channel(sample: Dataset, rng: np.random.Generator) -> Iterator[Change]:
    """The symbols stay as they are, and arrive with other echoes and another distortion."""
    inputs = _Signal(sample.inputs, sample.complex, rng)
    for draw in range(_CHANNEL_DRAWS):
        echoes = inputs.echoes(np.arange(-2, 8), 0.12, 0.75, shift=(0, 0, 0, 0, 0, 0, 1, -1)[draw % 8])
        distortion = inputs.distortion(_DISTORTION)
        yield lambda u, y: (distortion(echoes(u)), y)  # noqa: B023  each is used before the next is drawn


def _of_a_device(sample: Dataset, base: Model, nmse: float, rng: np.random.Generator) -> Iterator[Change]:
    """The inputs stay as they are. Where the device's input stage changes, the model says what follows."""
    inputs, targets = (_Signal(side, sample.complex, rng) for side in (sample.inputs, sample.targets))
    delay = base.settings.delay
    taps, linear_error = _linear(_lagged_statistics(sample, delay))
    lags = _lags(sample, delay)
    nonlinear = max(linear_error / targets.variance - nmse, 0)

    def answer(u: Reals) -> Reals:
        return base.stream().whole(u)

    def behind(stage: Callable[[Reals], Reals]) -> Change:
        return lambda u, y: (u, stage(y))

    def before(*stages: Callable[[Reals], Reals]) -> Change:
        def change(u: Reals, y: Reals) -> tuple[Reals, Reals]:
            changed = u
            for stage in stages:
                changed = stage(changed)
            return u, y + answer(changed) - answer(u)

        return change

    def new_path() -> Change:
        """As when an echo finds another way: new taps, about as large as the old ones near them."""
        sizes = np.abs(taps).reshape(len(lags), -1, taps.shape[1])
        drawn = (maximum_filter1d(sizes, 5, axis=0) * rng.normal(size=sizes.shape)).reshape(taps.shape)
        distortion = inputs.distortion(min(4 * nonlinear**0.5, _DISTORTION))

        def change(u: Reals, y: Reals) -> tuple[Reals, Reals]:
            added = _lagged(distortion(u) - inputs.mean, lags) @ drawn
            return u, y + 0.5 * added * np.sqrt(targets.variance / (added.var(axis=0).sum() or 1))

        return change

    def new_balance() -> Change:
        """Each part of the model grows or shrinks: its linear response, and what each state adds to that."""
        factors = rng.normal(size=base.mask.shape) * base.mask

        def change(u: Reals, y: Reals) -> tuple[Reals, Reals]:
            states = base.stream().whole(u, states=True)
            spread = np.where(np.ptp(states, axis=0) > 0, states.std(axis=0), np.inf)
            added = ((states - states.mean(axis=0)) / spread) @ factors.T
            added *= 0.1 * np.sqrt(targets.variance / (added.var(axis=0).sum() or 1))
            return u, y + added - 0.3 * _lagged(u - inputs.mean, lags) @ taps

        return change

    for _ in range(_DRAWS):
        yield behind(targets.echoes(np.arange(4), 0.3, 0.7))
        yield behind(targets.distortion(_DISTORTION))
        yield before(
            inputs.echoes(np.arange(-min(delay, 2), 4), 0.12, 0.7), inputs.distortion(_DISTORTION / 2)
        )
        yield new_path()
        yield new_balance()


class _Signal:
    """Draws stages that change signals like these, about their mean."""

    def __init__(self, recordings: tuple[Reals, ...], paired: bool, rng: np.random.Generator) -> None:
        self._paired, self._rng = paired, rng
        whole = np.vstack(recordings)
        self.mean, self.variance = whole.mean(axis=0), float(whole.var(axis=0).sum()) or 1.0
        self._peak = np.maximum(np.abs(self._values(whole)).max(axis=0), 1e-300)

    def echoes(self, lags: Values, size: float, decay: float, shift: int = 0) -> Callable[[Reals], Reals]:
        """A filter with one main tap, and some crosstalk between channels."""
        taps = self._normal(len(lags)) * size * decay ** (np.abs(lags) - 1.0)
        turn = np.exp(1j * self._rng.uniform(-1, 1)) if self._paired else 1
        taps[lags == 0] = self._rng.uniform(0.75, 1.1) * turn
        count = len(self._peak)
        mixing = np.eye(count) + size / count * self._normal(count, count) * self._peak / self._peak[:, None]
        return self._stage(
            lambda x: (
                sum(tap * _lagged(x, [lag + shift]) for tap, lag in zip(taps, lags, strict=True)) @ mixing
            )
        )

    def distortion(self, size: float) -> Callable[[Reals], Reals]:
        """A square and a cube; of I/Q pairs only the cube, since a square falls outside the band."""
        square, cube = size * self._normal(2, len(self._peak))
        square *= not self._paired
        return self._stage(lambda x: x * (1 + square * x / self._peak + cube * np.abs(x / self._peak) ** 2))

    def _normal(self, *shape: int) -> Values:
        real, imaginary = self._rng.normal(size=(2, *shape))
        return np.asarray((real + 1j * imaginary) / 2**0.5 if self._paired else real)

    def _values(self, signal: Reals) -> Values:
        centred = np.ascontiguousarray(signal - self.mean)
        return centred.view(complex) if self._paired else centred

    def _stage(self, function: Callable[[Values], Values]) -> Callable[[Reals], Reals]:
        return lambda signal: np.ascontiguousarray(function(self._values(signal))).view(float) + self.mean


def _lags(sample: Dataset, delay: int) -> list[int]:
    count = max(min(_LINEAR_WEIGHTS // sample.inputs[0].shape[1], sum(map(len, sample.inputs)) // 20), 1)
    return [lag - min(delay, count // 2) for lag in range(count)]


def _lagged(signal: Values, lags: list[int]) -> Values:
    """Copies that are so many rows late, side by side. The end rows stand in beyond the ends."""
    rows = np.clip(np.arange(len(signal))[:, None] - lags, 0, len(signal) - 1)
    return np.asarray(signal[rows].reshape(len(signal), -1))


def _lagged_statistics(sample: Dataset, delay: int) -> Statistics:
    lags, classes = _lags(sample, delay), np.arange(len(sample.classes))
    inputs = np.vstack([_lagged(u, lags) for u in sample.inputs])
    targets = np.vstack(sample.targets)
    return Statistics.of(inputs, targets == classes if sample.classes else targets)


def _linear(seen: Statistics) -> tuple[Reals, float]:
    """The taps of a linear filter, kept small where the input has no energy, and its squared error."""
    gram, cross = np.hsplit(seen.scatter[: seen.features], [seen.features])
    taps: Any = np.linalg.solve(gram + np.diag(1e-4 * gram.diagonal() + 1e-300), cross)
    bias = seen.mean[seen.features :] - seen.mean[: seen.features] @ taps
    return taps, float(seen.squared_errors(taps.T, bias).sum())
