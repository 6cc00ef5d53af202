"""Inverse models: a device's recording turned round, and the limiter that keeps the inverse safe.

A model that maps the device's output over `gain` back to its input also works in front of the device:
the two together are then a plain `gain`. With a gain of 1 it is an equaliser.
"""

from dataclasses import replace

import numpy as np

from hwres.data import Dataset
from hwres.errors import InputError
from hwres.graph import MAX_TABLE, Builder, Signal
from hwres.graph.netlist import Reals

_CRESTS = 8  # a device's ceiling is judged from this many of its largest samples, not from one noisy one


def safe_gain(dataset: Dataset) -> complex:
    """The gain at which the input's crests just reach the device's ceiling, with the device's mean phase.

    The least-squares gain is higher, and would ask for outputs that the device has never given.
    """
    u, y = (_signals(np.vstack(arrays), dataset.complex) for arrays in (dataset.inputs, dataset.targets))
    if u.shape != y.shape:
        raise InputError(f"an inverse needs as many targets as inputs, not {y.shape[1]} and {u.shape[1]}")
    drive, ceiling = (np.sort(np.abs(values), axis=None)[-_CRESTS:].mean() for values in (u, y))
    if not drive or not ceiling:
        raise InputError("a device whose input or output is all zero has no inverse")
    phase = np.vdot(u, y)
    return complex(ceiling / drive * (phase / abs(phase) if phase else 1))


def largest_drive(dataset: Dataset) -> float:
    return max(float(np.abs(_signals(u, dataset.complex)).max()) for u in dataset.inputs)


def inverted(dataset: Dataset, gain: complex) -> Dataset:
    divisor = gain if dataset.complex else gain.real
    outputs = tuple((_signals(y, dataset.complex) / divisor).view(float) for y in dataset.targets)
    return replace(dataset, inputs=outputs, targets=dataset.inputs)


def limiter_multiplications(channels: int, paired: bool) -> int:
    return 5 * (channels // 2) * paired


def add_limiter(g: Builder, y: Signal, low: Reals, high: Reals, widths: np.ndarray, paired: bool) -> Signal:
    """Hold each channel between `low` and `high`, or each I/Q pair's magnitude under `high`, keeping its phase."""
    step = np.ldexp(1.0, 1 - widths)
    if not paired:
        low, high = np.ceil(low / step) * step, np.floor(high / step) * step
        under = g.select("under_peak", g.sum("over", y - high, bits=widths + 2), y, high, peak=1, bits=widths)
        return g.select("limited", g.sum("under", y - low, bits=widths + 2), low, under, peak=1, bits=widths)
    limit = max(high.min() - 2 * step.max(), 0)  # the rounding that follows must not cross the limit
    per_power = MAX_TABLE / 2  # the power is at most 2
    power = g.sum("power", y[0::2] * y[0::2] + y[1::2] * y[1::2])
    # Entry i serves powers up to limit^2 + i / per_power. It holds the cut, since 1 does not fit a format.
    cuts = 1 - limit / np.sqrt(limit**2 + np.arange(MAX_TABLE) / per_power + 1e-300)
    cut = g.table("cut", per_power * (power - limit**2) + 0.5, cuts)
    return g.sum("limited", y - cut[np.arange(y.size) // 2] * y, peak=1, bits=widths)


def _signals(values: Reals, paired: bool) -> np.ndarray:
    return np.ascontiguousarray(values).view(complex) if paired else values
