"""The benchmark protocols: which rows train, which test, and how a prediction is scored.

`load(name, folder)` gives a `Task`. The folder holds the measured recordings, laid out as docs/benchmarks.md
says. NARMA10, Santa Fe and the channel need no folder.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import lfilter

from hwres.data.dataset import Dataset

PLANTS = ("tanks", "emps", "battery", "bouc_wen", "silverbox_small")
NAMES = (
    *("narma10", "santafe", "channel", "dpa", "apa", "silverbox", "wiener_hammerstein"),
    *PLANTS,
    *("guitar", "lcd", "ssmf"),
)


def nmse(predicted, target):
    return float(np.mean((predicted - target) ** 2) / np.var(target))


def nmse_db(predicted, target):
    return float(10 * np.log10(np.sum((predicted - target) ** 2) / np.sum(target**2)))


def rmse(predicted, target):
    return float(np.sqrt(np.mean((predicted - target) ** 2)))


def rmse_mv(predicted, target):
    return 1000 * rmse(predicted, target)


def rmse_10_um(predicted, target):
    return 1e5 * rmse(predicted, target)


def error_over_signal(predicted, target):
    return float(np.sum((predicted - target) ** 2) / np.sum(target**2))


def symbol_error_rate(predicted, target):
    decided = np.clip(2 * np.floor(predicted / 2) + 1, -3, 3)
    return float(np.mean(decided != target))


def bit_errors_per_thousand(predicted, target):
    """Four symbols carry two Gray-coded bits."""
    decided, sent = (symbols.astype(int) ^ symbols.astype(int) >> 1 for symbols in (predicted, target))
    return float(500 * np.bitwise_count(decided ^ sent).mean())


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
    if name in ("lcd", "ssmf"):
        return optical(name, Path(folder))
    made_up = {"narma10": narma10, "santafe": santafe, "channel": channel}
    return made_up[name]() if name in made_up else globals()[name](Path(folder))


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
            test = Test("NARMA10", u, y, slice(8000, None), nmse, 2e-4, 1e-6)
            return Task("narma10", Dataset((u[:8000],), (y[:8000],)), (test,), 64)


def santafe():
    from reservoirpy.datasets import santafe_laser

    series = np.asarray(santafe_laser(), float).reshape(-1, 1)
    u, y = series[:-1], series[1:]
    test = Test("Santa Fe laser", u, y, slice(8000, None), nmse, 0.0022, 0.001)
    return Task("santafe", Dataset((u[:8000],), (y[:8000],)), (test,), 64)


def channel(seed=0):
    rng = np.random.default_rng(seed)
    symbols = rng.choice([-3.0, -1.0, 1.0, 3.0], (1_010_000, 1))
    q = lfilter([0.08, -0.12, 1, 0.18, -0.1, 0.091, -0.05, 0.04, 0.03, 0.01], 1, symbols, axis=0)
    u = q + 0.036 * q**2 - 0.011 * q**3
    u += rng.normal(0, u.std() * 10 ** (-28 / 20), u.shape)
    y = np.vstack([np.zeros((4, 1)), symbols[:-4]])
    test = Test("Channel at 28 dB", u, y, slice(10_000, None), symbol_error_rate, 1.5e-5, 2e-6)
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
        (-35.6, -36.5, 96, {}) if name == "dpa" else (-39.5, -40.2, 256, {"delay": 16})
    )
    test = Test(device, test_u, test_y, slice(64, -64), nmse_db, floor, goal)
    return Task(name, Dataset((u,), (y,), complex=True), (test,), budget, options)


def silverbox(folder):
    """The arrow reaches 1.5 times the training amplitude, which the input range declares."""
    u, y = np.hsplit(_pair(folder / "silverbox" / "SNLS80mV.csv"), 2)
    train = slice(40_650, 105_712)
    tests = (
        Test("Silverbox multisine", u, y, slice(105_712, 127_400), rmse_mv, 0.24, 0.20),
        Test("Silverbox full arrow", u, y, slice(100, 40_575), rmse_mv, 0.40, 0.26),
    )
    reach = 1.6 * float(np.abs(u[train]).max())
    return Task("silverbox", Dataset((u[train],), (y[train],)), tests, 256, {"input_range": (-reach, reach)})


def wiener_hammerstein(folder):
    u, y = np.hsplit(_pair(folder / "wiener_hammerstein" / "WienerHammerBenchmark.csv"), 2)
    train = slice(5200, 105_200)
    test = Test("Wiener-Hammerstein", u, y, slice(105_200, 184_000), rmse_mv, 0.30, 0.22)
    return Task("wiener_hammerstein", Dataset((u[train],), (y[train],)), (test,), 160)


def silverbox_small(folder):
    task = silverbox(folder)
    multisine, arrow = task.tests
    tests = (
        replace(multisine, name="Silverbox multisine, small", floor=0.27, goal=0.22),
        replace(arrow, name="Silverbox full arrow, small"),
    )
    return replace(
        task,
        name="silverbox_small",
        tests=tests,
        budget=32,
        options=task.options | {"options": {"adders": 128}},
    )


def tanks(folder):
    test = Test(
        "Cascaded tanks", *_recording(folder / "cascaded_tanks/test.csv"), slice(50, None), rmse, 0.40, 0.19
    )
    return Task("tanks", _training(folder, "cascaded_tanks/train.csv"), (test,), 64)


def emps(folder):
    test = Test("Positioning drive", *_recording(folder / "emps/test.csv"), slice(20, None), rmse, 5.0, 2.0)
    return Task("emps", _training(folder, "emps/train.csv"), (test,), 64)


def battery(folder):
    tests = tuple(
        Test(
            f"Battery, {cycle}",
            *_recording(folder / f"battery/test_{cycle.lower()}.csv"),
            slice(None),
            rmse_mv,
            *limits,
        )
        for cycle, limits in {"US06": (20, 11), "HWFTa": (27, 12), "LA92": (12, 6)}.items()
    )
    return Task("battery", _training(folder, "battery/train_*.csv"), tests, 64)


def bouc_wen(folder):
    """The test multisine is played twice, and its second period is scored."""
    period, sweep = (_recording(folder / f"bouc_wen/test_{name}.csv") for name in ("multisine", "sinesweep"))
    twice = (np.tile(values, (2, 1)) for values in period)
    tests = (
        Test("Bouc-Wen multisine", *twice, slice(len(period[0]), None), rmse_10_um, 1.87, 0.6),
        Test("Bouc-Wen sweep", *sweep, slice(None), rmse_10_um, 1.2, 0.4),
    )
    return Task("bouc_wen", _training(folder, "bouc_wen/train.csv"), tests, 64)


def guitar(folder):
    test = Test(
        "Guitar amplifier",
        *_recording(folder / "guitar/test.wav"),
        slice(None),
        error_over_signal,
        0.035,
        0.008,
    )
    return Task("guitar", _training(folder, "guitar/train_*.wav"), (test,), 256)


def optical(name, folder):
    (u, symbols), tested = (_recording(folder / f"optical/{name}_{part}.csv") for part in ("train", "test"))
    limits = (0.8, 0.6) if name == "lcd" else (1.5, 1.0)
    test = Test(f"Optical link, {name.upper()}", *tested, slice(None), bit_errors_per_thousand, *limits)
    return Task(name, Dataset((u,), (symbols,), classes=("0", "1", "2", "3")), (test,), 64, {"delay": 8})


def _training(folder, pattern):
    return Dataset(*zip(*map(_recording, sorted(folder.glob(pattern))), strict=True))


def _recording(path):
    return np.hsplit(soundfile.read(path)[0] if path.suffix == ".wav" else _pair(path), 2)


def _pair(path):
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1))
