"""Small seeded systems to fit."""

import numpy as np
from scipy.signal import lfilter


def wiener(samples=1500, seed=0):
    """A short filter, then a mild polynomial."""
    u = np.random.default_rng(seed).uniform(-1, 1, samples)
    v = lfilter([0.6, 0.3], [1, -0.4], u)
    return u, v + 0.3 * v**2


def amplifier(x):
    """Complex, with compression, phase distortion and a little memory."""
    v = lfilter([1, 0.06j], [1], x)
    return 3 * v * np.exp(0.25j * np.abs(v) ** 2) / (1 + 0.25 * np.abs(v) ** 2)


def carrier(samples, seed=0, bandwidth=0.2):
    """Complex noise in a band about zero, with a peak of 1."""
    white = np.random.default_rng(seed).normal(size=(samples, 2)) @ [1, 1j]
    x = np.fft.ifft(np.fft.fft(white) * (np.abs(np.fft.fftfreq(samples)) < bandwidth / 2))
    return x / np.abs(x).max()


def tones(count, seed=0):
    """Sequences of varying length, each a noisy tone that is named by its pitch."""
    rng, pitches = np.random.default_rng(seed), {"low": 0.3, "mid": 1.2, "high": 2.4}
    labels = rng.choice(list(pitches), count)
    times = [np.arange(rng.integers(20, 50)) for _ in labels]
    waves = [np.sin(pitches[label] * t + rng.uniform(0, 6)) for label, t in zip(labels, times, strict=True)]
    return [(wave + 0.1 * rng.normal(size=len(wave)))[:, None] for wave in waves], labels


def nmse(predicted, target):
    return np.mean(np.abs(np.ravel(predicted) - np.ravel(target)) ** 2) / np.var(target)


QUICK = {"family": "sas", "units": 24, "degree": 2, "options": {"ring": 0.5, "share": 0.25, "recent": True}}
"""A reservoir that needs no search."""
