"""A predistorter for a measured power amplifier, judged in simulation.

    python examples/predistorter.py FOLDER

FOLDER is APA_200MHz of the OpenDPD data set (Y. Wu, C. Gao and colleagues, TU Delft): five carriers of
40 MHz at 983.04 MS/s. The predistorter learns from the `train` files. The judge, a generalised memory
polynomial of the amplifier, learns from the `val` files alone, and hears the `test` input.
"""

import sys
from pathlib import Path

import numpy as np

import hwres

BANDWIDTH, CARRIERS = 200e6 / 983.04e6, 5
RIDGE = 1e-4


def judge(u, y):
    """The input has no power out of band, so a ridge holds the polynomial to a flat gain there."""

    def basis(x):
        aligned = [x * np.abs(x) ** order for order in range(1, 7)]
        crossed = [x * np.roll(np.abs(x), lag) ** order for lag in (-2, -1, 1, 2) for order in (2, 4)]
        groups = ([x], range(-16, 32)), (aligned, range(-2, 6)), (crossed, range(3))
        return np.column_stack(
            [np.roll(term, tap) for terms, taps in groups for term in terms for tap in taps]
        )

    gain, inner = np.vdot(u, y) / np.vdot(u, u), slice(64, -64)
    columns = basis(u)[inner]
    gram = columns.conj().T @ columns
    weights = np.linalg.solve(
        gram + RIDGE * np.diag(gram.diagonal()), columns.conj().T @ (y - gain * u)[inner]
    )
    return lambda x: gain * x + basis(x) @ weights


def linearise(train, validation, test_input, budget=128, **settings):
    """The model, and the amplifier's linearity without it and behind it."""
    amplifier = judge(*validation)
    model = hwres.fit(*train, inverse=True, budget=budget, test=0, **settings)
    band = {"bandwidth": BANDWIDTH, "carriers": CARRIERS}
    return model, *(hwres.score_through(first, amplifier, test_input, **band) for first in (None, model))


def main(folder):
    def read(name):
        return np.loadtxt(Path(folder, f"{name}.csv"), delimiter=",", skiprows=1) @ [1, 1j]

    train, validation = ([read(f"{part}_input"), read(f"{part}_output")] for part in ("train", "val"))
    model, alone, behind = linearise(train, validation, read("test_input"))
    print(model)
    for name, result in (("amplifier alone", alone), ("predistorted", behind)):
        print(
            f"simulated, {name}: leakage {result.aclr_db:.2f} dB, EVM {result.evm_db:.2f} dB, "
            f"gain {result.gain:.4f}, peak drive {result.peak_drive:.4f}"
        )
    return model, alone, behind


if __name__ == "__main__":
    main(sys.argv[1])
