"""A predistorter for a measured power amplifier, judged in simulation.

    python examples/predistorter.py FOLDER

FOLDER is APA_200MHz of the OpenDPD data set (Y. Wu, C. Gao and colleagues, TU Delft): five carriers of
40 MHz at 983.04 MS/s. The predistorter learns from the `train` files. The judge, a generalised memory
polynomial of the amplifier, takes its shape and weights from the `val` files alone, and hears
the `test` input.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

import hwres

BAND = {"bandwidth": 200e6 / 983.04e6, "carriers": 5}
RIDGE, INNER = 1e-4, slice(64, -64)
SHAPES = tuple(product((24, 48, 96), (4, 6, 8), (4, 8, 16), (0, 2, 4)))


def basis(x, linear, order, memory, reach):
    """Each term of a generalised memory polynomial at each of its taps, of which a third look ahead."""
    envelope = np.abs(x)
    aligned = [x * envelope**power for power in range(1, order + 1)]
    lags = [lag for lag in range(-reach, reach + 1) if lag]
    crossed = [x * np.roll(envelope, lag) ** power for lag in lags for power in (2, 4)]
    groups = ([x], linear), (aligned, memory), (crossed, 3)
    return np.column_stack(
        [np.roll(term, tap - taps // 3) for terms, taps in groups for term in terms for tap in range(taps)]
    )


def ridge(columns, excess):
    """The input has no power out of band, so a ridge holds the polynomial to a flat gain there."""
    gram = columns.conj().T @ columns
    return np.linalg.solve(gram + RIDGE * np.diag(gram.diagonal()), columns.conj().T @ excess)


def polynomial(u, y, shape):
    gain = np.vdot(u, y) / np.vdot(u, u)
    weights = ridge(basis(u, *shape)[INNER], (y - gain * u)[INNER])
    return lambda x: gain * x + basis(x, *shape) @ weights


def judge(u, y):
    """The polynomial that, fitted to either half of the recording, best predicts the other half."""
    excess, halves = y - np.vdot(u, y) / np.vdot(u, u) * u, np.array_split(np.arange(len(u))[INNER], 2)

    def held_out_error(shape):
        columns = basis(u, *shape)
        return sum(
            np.var(excess[unseen] - columns[unseen] @ ridge(columns[seen], excess[seen]))
            for seen, unseen in (halves, halves[::-1])
        )

    shape = min(SHAPES, key=held_out_error)
    print("the judge's linear taps, order, taps of distortion and reach of cross terms:", *shape)
    return polynomial(u, y, shape)


def linearise(train, validation, test_input, budget=128, **settings):
    """The model, and the amplifier's linearity without it and behind it."""
    amplifier = judge(*validation)
    model = hwres.fit(*train, inverse=True, budget=budget, test=0, **settings)
    return model, *(hwres.score_through(first, amplifier, test_input, **BAND) for first in (None, model))


def read(folder, part):
    """The amplifier's input and output."""
    paths = (Path(folder, f"{part}_{side}.csv") for side in ("input", "output"))
    return [np.loadtxt(path, delimiter=",", skiprows=1) @ [1, 1j] for path in paths]


def main(folder):
    model, alone, behind = linearise(read(folder, "train"), read(folder, "val"), read(folder, "test")[0])
    print(model)
    for name, result in (("amplifier alone", alone), ("predistorted", behind)):
        print(
            f"simulated, {name}: leakage {result.aclr_db:.2f} dB, EVM {result.evm_db:.2f} dB, "
            f"gain {result.gain:.4f}, peak drive {result.peak_drive:.4f}"
        )
    return model, alone, behind


if __name__ == "__main__":
    main(sys.argv[1])
