"""Band-limited interpolation at evenly spaced, fractional positions."""

import math

import numpy as np
from numba import njit

from hwres.data.recording import Array

_LOBES, _PHASES = 32, 1024


def reach(step: float) -> int:
    """How many samples to each side `resample` reads."""
    return math.ceil(_LOBES * max(step, 1.0))


def resample(values: Array, start: float, step: float, count: int) -> Array:
    """One channel at start + step * k; zero beyond its ends. A step above 1 filters against aliasing."""
    if np.iscomplexobj(values):
        return resample(values.real, start, step, count) + 1j * resample(values.imag, start, step, count)
    half, stretch = reach(step), max(step, 1.0)
    phases = max(int(_PHASES / stretch), 2)
    distance = (np.arange(1 - half, half + 1) - np.arange(phases + 1)[:, None] / phases) / stretch
    kernels = np.sinc(distance) * np.i0(10 * np.sqrt(np.maximum(1 - (distance / _LOBES) ** 2, 0)))
    kernels /= kernels.sum(axis=1, keepdims=True)
    result = np.zeros(count)
    _filter(np.require(values, float, ["C", "W"]), float(start), float(step), kernels, result)
    return result


@njit(cache=True, fastmath=True)
def _filter(values: Array, start: float, step: float, kernels: Array, result: Array) -> None:
    phases, taps = len(kernels) - 1, kernels.shape[1]
    for k in range(len(result)):
        position = start + step * k
        whole = math.floor(position)
        phase = min(int((position - whole) * phases), phases - 1)
        blend = (position - whole) * phases - phase
        first = whole + 1 - taps // 2
        low, high = max(-first, 0), min(len(values) - first, taps)
        if low < high:
            near = values[first + low : first + high]
            below, above = kernels[phase, low:high], kernels[phase + 1, low:high]
            total = 0.0
            for tap in range(len(near)):
                total += near[tap] * (below[tap] + blend * (above[tap] - below[tap]))
            result[k] = total
