"""Inverse models: what they learn from.

A model that maps the device's output over `gain` back to its input also works in front of the device:
the two together are then a plain `gain`. With a gain of 1 it is an equaliser.

That fails if the input leaves part of the spectrum empty. Distortion that lands there can be filtered
off behind the device, so a fit learns a filter, which corrects nothing in front of it. The inverse of
such a recording learns from the drive that makes a model of the device give the wanted output.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hwres.data import Dataset
from hwres.errors import InputError
from hwres.graph.netlist import Reals
from hwres.progress import log, progress

Device = Callable[[Reals], Reals]

_CRESTS = 8  # a device's ceiling is judged from this many of its largest samples, not from one noisy one
_BINS = 256
_EMPTY = 10**-3.5  # of the mean power density: a bin below this is empty, and dither fills it to this
_STEP, _STEPS = 0.7, 25


def safe_gain(dataset: Dataset) -> complex:
    """The gain at which the input's crests just reach the device's ceiling, with the device's mean phase.

    The least-squares gain is higher, and would ask for outputs that the device has never given.
    """
    u, y = _joined(dataset)
    if u.shape != y.shape:
        raise InputError(f"an inverse needs as many targets as inputs, not {y.shape[1]} and {u.shape[1]}")
    drive, ceiling = (np.sort(np.abs(values), axis=None)[-_CRESTS:].mean() for values in (u, y))
    if not (np.ptp(u.view(float)) and ceiling):
        raise InputError("a device whose input is constant, or whose output is all zero, has no inverse")
    tap, _ = _main_tap(u, y)
    return complex(ceiling / drive * (tap / abs(tap) if tap else 1))


def largest_drive(dataset: Dataset) -> float:
    return float(np.abs(_joined(dataset)[0]).max())


def inverted(dataset: Dataset, gain: complex) -> Dataset:
    """The recording turned round."""
    divisor = gain if dataset.complex else gain.real
    outputs = tuple((_signals(y, dataset.complex) / divisor).view(float) for y in dataset.targets)
    return replace(dataset, inputs=outputs, targets=dataset.inputs)


def lessons(dataset: Dataset, gain: complex, peak: float, fit_device: Callable[[Dataset], Device]) -> Dataset:
    """What the inverse of this recording is trained on."""
    u, y = _joined(dataset)
    dither = _dither(u)
    if dither is None:
        return inverted(dataset, gain)
    # The recording says nothing of the empty bins, so the device is taken to be flat there.
    tap, lag = _main_tap(u, y)
    ends = np.cumsum([len(part) for part in dataset.inputs[:-1]], dtype=int)

    def parts(values: np.ndarray) -> tuple[Reals, ...]:
        return tuple(np.split(np.ascontiguousarray(values).view(float), ends))

    def limited(drive: np.ndarray) -> np.ndarray:
        return np.asarray(drive * (peak / np.maximum(np.abs(drive), peak)))

    log.info("the input leaves part of the spectrum empty: fitting a model of the device first")
    u, y = u + dither, y + tap * np.roll(dither, lag, axis=0)
    device = fit_device(replace(dataset, inputs=parts(u), targets=parts(y)))
    wanted = (gain if dataset.complex else gain.real) * u
    best = drive = limited(np.roll(wanted / tap, -lag, axis=0))
    errors: list[float] = []
    for _ in progress(range(_STEPS), "finding the ideal drive"):
        miss = wanted - _signals(np.vstack([device(part) for part in parts(drive)]), dataset.complex)
        errors.append(float(np.mean(np.abs(miss) ** 2)))
        best = drive if errors[-1] == min(errors) else best
        drive = limited(drive + _STEP * np.roll(miss / tap, -lag, axis=0))
    if min(errors) > errors[0] / 4:
        log.info("no drive within the peak makes the device linear: learning from the recording turned round")
        return inverted(dataset, gain)
    return replace(dataset, inputs=parts(u), targets=parts(best))


def _dither(u: np.ndarray) -> np.ndarray | None:
    """Weak noise in the empty part of each channel's spectrum; None if there is hardly any such part."""
    count = len(u) // _BINS
    if count < 4:
        return None
    blocks = (u - u.mean(axis=0))[: count * _BINS].reshape(count, _BINS, -1) * np.blackman(_BINS)[:, None]
    density = np.mean(np.abs(np.fft.fft(blocks, axis=1)) ** 2, axis=0)
    lack = np.maximum(_EMPTY - density / (density.mean(axis=0) + 1e-300), 0)
    if np.mean(lack > 0) < 0.1:
        return None
    rng = np.random.default_rng(0)
    white = rng.normal(size=u.view(float).shape).view(u.dtype)
    bins = np.rint(np.fft.fftfreq(len(u)) * _BINS).astype(int)
    noise = np.fft.ifft(np.fft.fft(white / white.std(), axis=0) * np.sqrt(lack[bins]), axis=0) * u.std(axis=0)
    return np.asarray(noise if np.iscomplexobj(u) else noise.real)


def _main_tap(u: np.ndarray, y: np.ndarray) -> tuple[complex | float, int]:
    """The gain and the lag of the one tap that explains most of the output."""
    spectra = [np.fft.fft(values - values.mean(axis=0), 2 * len(u), axis=0) for values in (u, y)]
    products = np.fft.ifft(np.sum(spectra[0].conj() * spectra[1], axis=1)) / (len(u) * u.var(axis=0).sum())
    lag = int(np.argmax(np.abs(products)))
    return products[lag] if np.iscomplexobj(u) else products[lag].real, (lag + len(u)) % (2 * len(u)) - len(u)


def _joined(dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    u, y = (_signals(np.vstack(arrays), dataset.complex) for arrays in (dataset.inputs, dataset.targets))
    return u, y


def _signals(values: Reals, paired: bool) -> np.ndarray:
    return np.ascontiguousarray(values).view(complex) if paired else values
