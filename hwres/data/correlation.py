"""Finding one signal in another."""

import numpy as np

from hwres.data.recording import Array


def correlate(signal: Array, pattern: Array) -> Array:
    """The sum of signal[k + i] * conj(pattern[i]) for each k at which the pattern fits, block by block."""
    count, size = len(signal) - len(pattern) + 1, 1 << (min(8 * len(pattern), len(signal)) - 1).bit_length()
    real = not (np.iscomplexobj(signal) or np.iscomplexobj(pattern))
    forward, back = (np.fft.rfft, np.fft.irfft) if real else (np.fft.fft, np.fft.ifft)
    spectrum, hop = forward(pattern, size).conj(), size - len(pattern) + 1
    blocks = [back(forward(signal[k : k + size], size) * spectrum, size)[:hop] for k in range(0, count, hop)]
    return np.concatenate(blocks)[:count]


def match(signal: Array, pattern: Array) -> Array:
    """The correlation coefficient of the pattern with each stretch of the signal."""
    signal, pattern, length = signal - signal.mean(), pattern - pattern.mean(), len(pattern)
    sums, squares = (np.concatenate([[0], np.cumsum(v)]) for v in (signal, np.abs(signal) ** 2))
    energy = squares[length:] - squares[:-length] - np.abs(sums[length:] - sums[:-length]) ** 2 / length
    # The floor keeps rounding noise in a silent stretch from looking like a match.
    scale = np.sqrt(np.maximum(energy, 1e-6 * energy.max())) * np.linalg.norm(pattern)
    coefficients: Array = correlate(signal, pattern) / np.maximum(scale, 1e-300)
    return coefficients


def summit(heights: Array, index: int) -> float:
    """Where the parabola through a peak and its two neighbours is highest."""
    if not 0 < index < len(heights) - 1:
        return float(index)
    before, top, after = heights[index - 1 : index + 2]
    curvature = before - 2 * top + after
    return index + (float(np.clip((before - after) / (2 * curvature), -1, 1)) if curvature < 0 else 0.0)
