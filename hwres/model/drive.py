"""The ideal drive: the input that would make a recorded device linear.

A fit that learns a device's inverse from the recording turned round fails if the input leaves part of
the spectrum empty. Distortion that lands there can be filtered off behind the device, so the fit learns
a filter, which corrects nothing in front of it. Such an inverse learns the ideal drive instead, which
is found by iteration on a memory polynomial of the device. Signals here are flat arrays, real or complex.
"""

from collections.abc import Callable

import numpy as np

_BINS = 256
_EMPTY = 10**-3.5  # of the mean power density: a bin below this is empty, and dither fills it to this
_LINEAR_TAPS, _DISTORTION_TAPS, _CROSS_TAPS = range(-24, 40), range(-3, 7), range(-1, 3)
_RIDGE = 1e-4  # the recording says nothing of the empty bins, so the polynomial is held to a flat gain there
_MOST_ROWS = 1 << 15
_STEP, _STEPS = 0.7, 25


def ideal_drive(
    u: np.ndarray, y: np.ndarray, gain: complex, peak: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """An input like `u`, and the drive within `peak` for which the device gives `gain` times that.

    None if the recording turned round is the better teacher.
    """
    dither = _dither(u)
    if dither is None:
        return None
    tap, lag = main_tap(u[:, None], y[:, None])
    device = _polynomial(u[:_MOST_ROWS], np.roll(y, -lag)[:_MOST_ROWS] / tap)
    if device is None:
        return None
    peak = min(peak, np.abs(u).max())  # beyond the recording, the polynomial knows nothing

    def limited(drive: np.ndarray) -> np.ndarray:
        return np.asarray(drive * (peak / np.maximum(np.abs(drive), peak)))

    u = u + dither  # so that the inverse is right in the empty bins too
    wanted = np.roll(u, -lag) * (gain / tap if np.iscomplexobj(u) else (gain / tap).real)
    best = drive = limited(wanted)
    errors: list[float] = []
    for _ in range(_STEPS):
        miss = wanted - device(drive)
        errors.append(float(np.var(miss)))
        best = drive if errors[-1] == min(errors) else best
        drive = limited(drive + _STEP * miss)
    return (u, best) if min(errors) < errors[0] / 4 else None


def main_tap(u: np.ndarray, y: np.ndarray) -> tuple[complex, int]:
    """The gain and the lag of the one tap that explains most of the output, over all channels."""
    spectra = [np.fft.fft(values - values.mean(axis=0), 2 * len(u), axis=0) for values in (u, y)]
    products = np.fft.ifft(np.sum(spectra[0].conj() * spectra[1], axis=1)) / (len(u) * u.var(axis=0).sum())
    lag = int(np.argmax(np.abs(products)))
    return products[lag] if np.iscomplexobj(u) else products[lag].real, (lag + len(u)) % (2 * len(u)) - len(u)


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


def _polynomial(u: np.ndarray, y: np.ndarray) -> Callable[[np.ndarray], np.ndarray] | None:
    """A generalised memory polynomial; None unless it explains most of what a linear filter leaves."""
    scale, inner = np.abs(u).max(), slice(_LINEAR_TAPS.stop, _LINEAR_TAPS.start)

    def terms(x: np.ndarray) -> list[tuple[np.ndarray, range]]:
        envelope = np.abs(x) / scale
        factors = [x] if np.iscomplexobj(x) else [x, np.abs(x)]  # a real device has even orders too
        return [
            (x, _LINEAR_TAPS),
            (np.ones_like(x), range(1)),
            *((factor * envelope**order, _DISTORTION_TAPS) for factor in factors for order in range(1, 6)),
            *((x * np.roll(envelope, lag) ** 2, _CROSS_TAPS) for lag in (-3, -1, 1, 3)),
        ]

    columns = np.array([np.roll(term, tap)[inner] for term, taps in terms(u) for tap in taps])
    excess = (y - u)[inner]
    gram, products = columns.conj() @ columns.T, columns.conj() @ excess
    gram[np.diag_indices_from(gram)] *= 1 + _RIDGE
    linear, weights = (np.linalg.solve(gram[:n, :n], products[:n]) for n in (len(_LINEAR_TAPS) + 1, None))
    if np.var(excess - weights @ columns) > np.var(excess - linear @ columns[: len(linear)]) / 4:
        return None

    def device(x: np.ndarray) -> np.ndarray:
        total, first = x.copy(), 0
        for term, taps in terms(x):
            total += np.convolve(term, weights[first : first + len(taps)])[-taps.start :][: len(x)]
            first += len(taps)
        return total

    return device
