"""Made-up systems that the fit was not tuned on, to see how it does away from the benchmarks.

Each maps a generator to (input, output), one sample a row. `SYSTEMS` names them.
"""

import numpy as np
from scipy.signal import butter, cheby1, lfilter

LENGTH = 10_000


def coloured(rng, length=LENGTH, cutoff=0.3):
    u = lfilter(*butter(2, cutoff), rng.normal(size=length))
    return u / u.std()


def measured(rng, y, noise=0.003):
    return y + rng.normal(0, noise * y.std(), y.shape)


def clipping(rng, length=LENGTH):
    """A tone control, a hard clipper and a loudspeaker."""
    u = coloured(rng, length)
    clipped = np.clip(lfilter([1, -0.6], [1, -0.3], u), -0.5, 0.7)
    return u, measured(rng, lfilter(*cheby1(2, 2, 0.25), clipped))


def dead_zone(rng):
    u = coloured(rng)
    return u, measured(rng, lfilter([0, 0.1], [1, -1.6, 0.8], u - np.clip(u, -0.6, 0.6)))


def slow_drift(rng):
    """A gain that sags as the part warms up, and an offset that wanders whatever the input."""
    u = coloured(rng) * (1 + 0.6 * np.sin(np.arange(LENGTH) / 230))
    heat = lfilter([0.005], [1, -0.995], u**2)
    wander = np.cumsum(rng.normal(0, 2e-4, LENGTH))
    return u, measured(rng, lfilter([0.7, 0.3], 1, u) / (1 + 0.4 * heat) + wander)


def long_delay(rng):
    """A distorted echo 300 samples after a direct path that is itself 40 late."""
    u = coloured(rng, cutoff=0.6)
    direct, echo = (np.append(np.zeros(lag), u[:-lag]) for lag in (40, 340))
    return u, measured(rng, direct + 0.5 * np.tanh(2 * echo))


def heavy_noise(rng):
    u = coloured(rng)
    return u, measured(rng, np.tanh(lfilter([0.4], [1, -0.7], u)), noise=0.7)


def short_recording(rng):
    u = coloured(rng, 1000)
    v = lfilter([0.3, 0.2], [1, -0.9, 0.4], u)
    return u, measured(rng, v + 0.3 * v**2 - 0.1 * v**3, noise=0.05)


def compressor(rng):
    """Fast attack and slow release, on notes of changing loudness."""
    u = coloured(rng) * rng.uniform(0.1, 1, LENGTH // 200).repeat(200)
    level, y = 0.0, np.empty(LENGTH)
    for t, sample in enumerate(u):
        level += (abs(sample) - level) * (0.3 if abs(sample) > level else 0.02)
        y[t] = sample / (1 + 2 * level)
    return u, measured(rng, y)


def backlash(rng):
    u, position, y = coloured(rng, cutoff=0.1), 0.0, np.empty(LENGTH)
    for t, sample in enumerate(u):
        y[t] = position = min(max(position, sample - 0.3), sample + 0.3)
    return u, measured(rng, y)


def long_filter(rng):
    """Linear, with 48 unrelated taps: the linear filter's home ground."""
    u = rng.normal(size=LENGTH)
    return u, measured(rng, lfilter(rng.normal(size=48), 1, u), noise=0.03)


def two_by_two(rng):
    """A mixer with crosstalk."""
    a, b = coloured(rng), coloured(rng)
    first = lfilter([0.3], [1, -0.7], a * np.roll(b, 2)) + np.roll(a, 1)
    second = np.abs(lfilter([0.5, 0.5], 1, b)) - 0.2 * first
    return np.column_stack([a, b]), measured(rng, np.column_stack([first, second]))


def diode_clipper(rng):
    """A capacitor with two diodes across it, so the nonlinearity lies inside the loop."""
    u, charge, y = 2 * coloured(rng), 0.0, np.empty(LENGTH)
    for t, sample in enumerate(u):
        for _ in range(8):
            charge += 0.04 * (sample - charge) - 0.002 * np.sinh(5 * charge)
        y[t] = charge
    return u, measured(rng, y)


def slew_limit(rng):
    u, level, y = coloured(rng, cutoff=0.15), 0.0, np.empty(LENGTH)
    for t, sample in enumerate(u):
        y[t] = level = level + min(max(sample - level, -0.3), 0.4)
    return u, measured(rng, y)


def wave_folder(rng):
    u = coloured(rng)
    return u, measured(rng, lfilter([0.5], [1, -0.5], np.sin(2.5 * lfilter([0.6, 0.4], 1, u))))


def outliers(rng):
    """One reading in two hundred is a spike."""
    u = coloured(rng)
    spikes = rng.normal(0, 3, LENGTH) * (rng.random(LENGTH) < 0.005)
    return u, measured(rng, lfilter([0.2, 0.3], [1, -0.5], u + 0.2 * u**2)) + spikes


SYSTEMS = {
    system.__name__.replace("_", " "): system
    for system in (
        clipping,
        dead_zone,
        slow_drift,
        long_delay,
        heavy_noise,
        short_recording,
        compressor,
        backlash,
        long_filter,
        two_by_two,
        diode_clipper,
        slew_limit,
        wave_folder,
        outliers,
    )
}
