"""A model of a device in the place of the device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import numpy as np

from hwres.data import Dataset
from hwres.fixed import Port
from hwres.graph import Builder, Signal
from hwres.model.inverse import Data, inverted, joined
from hwres.model.model import Model
from hwres.model.predistortion.drive import Trial, limited, trials
from hwres.model.signals import columns, flat, main_tap
from hwres.model.splitting import Training

_BINS = 256
_EMPTY = 10**-3.5  # of the mean power density: a bin below this is empty, and dither fills it to this
_STEPS = 16
_BUDGET, _LOOK_AHEAD = 48, 16  # of a device's model; a recording that was lined up is not quite causal
_LEAST_ROWS, _MOST_ROWS, _DRAWS = 8000, 1 << 15, 32
_EXPLAINED = 4  # the factor by which a model has to beat a linear one, for its distortion to be believed


@dataclass(frozen=True, eq=False)
class Simulated:
    """The device is to give `gain` times the wanted signal, from a drive within `peak`."""

    model: Model
    gain: complex
    peak: float

    def play(self, drive: np.ndarray) -> Trial:
        drive = limited(drive, self.peak)
        output = flat(self.model.stream(reference=True).whole(columns(drive)))
        divisor = self.gain if np.iscomplexobj(drive) else self.gain.real
        return Trial(drive, output / divisor, np.ones(len(drive)))

    def ideal_drive(self, wanted: np.ndarray) -> tuple[Trial, Trial]:
        """The trials of the wanted signal itself, and of the best drive."""
        first = self.play(wanted)
        with np.errstate(all="ignore"):
            tried = islice(trials(self, wanted, first), _STEPS)
            best = min(tried, key=lambda trial: np.nan_to_num(trial.error(wanted), nan=np.inf))
        return first, best if best.error(wanted) < first.error(wanted) else first

    def add_to(self, g: Builder, drive: Signal, ports: Sequence[Port]) -> Signal:
        """The output over the gain. It and the drive are shares of the full scales of `ports`."""
        (offset, scale), (fed_offset, fed_scale), (given_offset, given_scale) = (
            np.array([(port.offset, port.full_scale) for port in each]).T
            for each in (ports, self.model.inputs, self.model.outputs)
        )
        fed = g.sum("fed", (scale * drive + (offset - fed_offset)) * (1 / fed_scale), peak=1, clip=True)
        output = given_scale * g.include(self.model.graph, fed)[1] + given_offset
        turn = 1 / self.gain
        matrix = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])[: len(ports), : len(ports)]
        return g.sum("over_gain", (matrix @ output - offset) * (1 / scale))


def lessons(
    recorded: Training, gain: complex, peak: float, fit: Callable[..., Model]
) -> tuple[Training, Simulated | None]:
    """What the inverse of a recording is trained on, and the model of the device, if one was needed.

    The recording turned round is a poor teacher if the input leaves part of the spectrum empty. Distortion
    that lands there can be filtered off behind the device, so the fit would learn a filter, which corrects
    nothing in front of it.
    """
    u, y = (values.squeeze(axis=1) if values.shape[1] == 1 else values for values in joined(recorded))
    turned = inverted(recorded, gain), None
    if u.ndim > 1 or (dither := _dither(u)) is None:
        return turned
    # The recording says nothing of the empty bins, so the model is shown a flat response there.
    shown = with_signals(recorded, u + dither, y + _static_response(u, y, dither))
    rows = max(_MOST_ROWS // len(shown.inputs), 1024)
    sides = (tuple(part[:rows].tobytes() for part in side) for side in (shown.inputs, shown.targets))
    if (model := _nonlinear_model(fit, recorded.complex, *sides)) is None:
        return turned
    device = Simulated(model, gain, min(peak, float(np.abs(u).max())))  # beyond that the model knows nothing
    wanted = u + dither  # so that the inverse is right in the empty bins too
    first, best = device.ideal_drive(wanted)
    if best.error(wanted) > first.error(wanted) / _EXPLAINED:
        return turned
    taught: list[Training] = [with_signals(recorded, wanted, best.drive)]
    # A short signal has too few crests, but the model can play more.
    for seed in range(_LEAST_ROWS // len(u)):
        wanted = _alike(u, np.random.default_rng([1, seed])) + dither
        taught.append(with_signals(recorded, wanted, device.ideal_drive(wanted)[1].drive))
    inputs, targets = (sum(side, ()) for side in zip(*((t.inputs, t.targets) for t in taught), strict=True))
    return replace(recorded, inputs=inputs, targets=targets, plans=recorded.plans * len(taught)), device


def _alike(u: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another signal with the same spectrum and peak, and many crests that come near it."""
    whites = np.fft.fft(rng.normal(size=(_DRAWS, len(u.view(float)))).view(u.dtype))
    others = np.fft.ifft(np.fft.fft(u - u.mean()) * whites / np.abs(whites)) + u.mean()
    other = min(others if np.iscomplexobj(u) else others.real, key=lambda each: np.abs(each).max())
    return np.asarray(other * np.abs(u).max() / np.abs(other).max())


def _static_response(u: np.ndarray, y: np.ndarray, dither: np.ndarray) -> np.ndarray:
    """What the dither would add to the output, if the device had a delay but no memory."""
    lag, peak = main_tap(u, y)[1], np.abs(u).max()
    plain, dithered = (np.roll(x, lag)[:, None] for x in (u, u + dither))
    terms, more = (x * np.abs(x / peak) ** np.arange(4) for x in (plain, dithered))
    return np.asarray((more - terms) @ np.linalg.lstsq(terms, y - y.mean())[0])


def with_signals(dataset: Data, inputs: np.ndarray, targets: np.ndarray) -> Data:
    """The same recordings with other signals, which are given end to end."""
    ends = np.cumsum([len(part) for part in dataset.inputs[:-1]], dtype=int)
    first, second = (tuple(np.split(columns(values), ends)) for values in (inputs, targets))
    return replace(dataset, inputs=first, targets=second)


@lru_cache(1)  # a report or a plan for a chip fits many inverses to one recording
def _nonlinear_model(fit: Callable[..., Model], paired: bool, *sides: tuple[bytes, ...]) -> Model | None:
    inputs, targets = (
        tuple(np.frombuffer(part).reshape(-1, 1 + paired).copy() for part in side) for side in sides
    )
    model, linear = (
        fit(
            Dataset(inputs, targets, complex=paired),
            budget=_BUDGET,
            delay=_LOOK_AHEAD,
            test=0,
            options=options,
        )
        for options in ({}, {"linear": True})
    )
    return (
        model if _EXPLAINED * model.details["validation_nmse"] < linear.details["validation_nmse"] else None
    )


def _dither(u: np.ndarray) -> np.ndarray | None:
    """Weak noise in the empty part of the spectrum; None if there is hardly any such part."""
    count = len(u) // _BINS
    if count < 8:
        return None
    blocks = (u - u.mean())[: count * _BINS].reshape(count, _BINS) * np.blackman(_BINS)
    density = np.mean(np.abs(np.fft.fft(blocks)) ** 2, axis=0)
    lack = np.maximum(_EMPTY - density / (density.mean() + 1e-300), 0)
    if np.mean(lack > 0) < 0.1:
        return None
    white = np.random.default_rng(0).normal(size=u.view(float).shape).view(u.dtype)
    bins = np.rint(np.fft.fftfreq(len(u)) * _BINS).astype(int)
    noise = np.fft.ifft(np.fft.fft(white) * np.sqrt(lack[bins])) * u.std() / white.std()
    return np.asarray(noise if np.iscomplexobj(u) else noise.real)
