"""The benchmark protocols: which rows train, which test, and how a prediction is scored.

`load(name, folder)` gives a `Task`. The folder holds the measured recordings, as `opendpd/DPA_200MHz`,
`opendpd/APA_200MHz`, `silverbox/SNLS80mV.csv` and `wiener_hammerstein/WienerHammerBenchmark.csv`.
NARMA10, Santa Fe and the channel need no folder.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from hwres.data.dataset import Dataset

NAMES = ("narma10", "santafe", "channel", "dpa", "apa", "silverbox", "wiener_hammerstein")


def nmse(predicted, target):
    return float(np.mean((predicted - target) ** 2) / np.var(target))


def nmse_db(predicted, target):
    return float(10 * np.log10(np.sum((predicted - target) ** 2) / np.sum(target**2)))


def rmse_mv(predicted, target):
    return float(1000 * np.sqrt(np.mean((predicted - target) ** 2)))


def symbol_error_rate(predicted, target):
    decided = np.clip(2 * np.floor(predicted / 2) + 1, -3, 3)
    return float(np.mean(decided != target))


@dataclass(frozen=True)
class Test:
    """Run a model over all of `inputs`, then score `rows` of its prediction."""

    name: str
    inputs: np.ndarray
    targets: np.ndarray
    rows: slice
    metric: Callable[[np.ndarray, np.ndarray], float]
    floor: float
    goal: float

    def score(self, predicted):
        return self.metric(np.reshape(predicted, self.targets.shape)[self.rows], self.targets[self.rows])


@dataclass(frozen=True)
class Task:
    """`options` are the settings of `fit`, besides the budget, that the protocol allows."""

    name: str
    train: Dataset
    tests: tuple[Test, ...]
    budget: int
    options: dict = field(default_factory=dict)


def load(name, folder=None):
    if name in ("dpa", "apa"):
        return amplifier(name, Path(folder))
    if name in ("silverbox", "wiener_hammerstein"):
        return {"silverbox": silverbox, "wiener_hammerstein": wiener_hammerstein}[name](Path(folder))
    return {"narma10": narma10, "santafe": santafe, "channel": channel}[name]()


def narma10(seed=0):
    rng = np.random.default_rng(seed)
    while True:
        u, y = rng.uniform(0, 0.5, 10_000), np.zeros(10_001)
        for t in range(9, 10_000):
            y[t + 1] = 0.3 * y[t] + 0.05 * y[t] * y[t - 9 : t + 1].sum() + 1.5 * u[t - 9] * u[t] + 0.1
            if y[t + 1] > 10:  # diverged: draw again
                break
        else:
            u, y = u[:, None], y[1:, None]
            test = Test("NARMA10", u, y, slice(8000, None), nmse, 0.001, 0.0002)
            return Task("narma10", Dataset((u[:8000],), (y[:8000],)), (test,), 64)


def santafe():
    from reservoirpy.datasets import santafe_laser

    series = np.asarray(santafe_laser(), float).reshape(-1, 1)
    u, y = series[:-1], series[1:]
    test = Test("Santa Fe laser", u, y, slice(8000, None), nmse, 0.0045, 0.002)
    return Task("santafe", Dataset((u[:8000],), (y[:8000],)), (test,), 64)


def channel(seed=0):
    rng = np.random.default_rng(seed)
    symbols = rng.choice([-3.0, -1.0, 1.0, 3.0], (1_010_000, 1))
    q = lfilter([0.08, -0.12, 1, 0.18, -0.1, 0.091, -0.05, 0.04, 0.03, 0.01], 1, symbols, axis=0)
    u = q + 0.036 * q**2 - 0.011 * q**3
    u += rng.normal(0, u.std() * 10 ** (-28 / 20), u.shape)
    y = np.vstack([np.zeros((4, 1)), symbols[:-4]])
    test = Test("Channel at 28 dB", u, y, slice(10_000, None), symbol_error_rate, 5e-5, 1e-5)
    return Task("channel", Dataset((u[:10_000],), (y[:10_000],)), (test,), 32)


def amplifier(name, folder):
    """The test files start and end in mid-signal, so 64 samples at each end are left out."""
    device = f"{name.upper()}_200MHz"
    u, y, test_u, test_y = (
        _pair(folder / "opendpd" / device / f"{part}_{side}.csv")
        for part in ("train", "test")
        for side in ("input", "output")
    )
    floor, goal, budget, options = (
        (-35.1, -35.5, 96, {}) if name == "dpa" else (-38.95, -39.4, 256, {"delay": 16})
    )
    test = Test(device, test_u, test_y, slice(64, -64), nmse_db, floor, goal)
    return Task(name, Dataset((u,), (y,), complex=True), (test,), budget, options)


def silverbox(folder):
    """The arrow reaches 1.5 times the training amplitude, which the input range declares."""
    u, y = np.hsplit(_pair(folder / "silverbox" / "SNLS80mV.csv"), 2)
    train = slice(40_650, 105_712)
    tests = (
        Test("Silverbox multisine", u, y, slice(105_712, 127_400), rmse_mv, 0.36, 0.25),
        Test("Silverbox full arrow", u, y, slice(100, 40_575), rmse_mv, 1.4, 0.26),
    )
    reach = 1.6 * float(np.abs(u[train]).max())
    return Task("silverbox", Dataset((u[train],), (y[train],)), tests, 256, {"input_range": (-reach, reach)})


def wiener_hammerstein(folder):
    u, y = np.hsplit(_pair(folder / "wiener_hammerstein" / "WienerHammerBenchmark.csv"), 2)
    train = slice(5200, 105_200)
    test = Test("Wiener-Hammerstein", u, y, slice(105_200, 184_000), rmse_mv, 0.5, 0.22)
    return Task("wiener_hammerstein", Dataset((u[train],), (y[train],)), (test,), 160)


def _pair(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1))
