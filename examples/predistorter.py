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
TAPS, ORDERS, ENVELOPE_LAGS = range(-4, 12), range(1, 7), (-1, 0, 1)
RIDGE = 1e-4


def judge(u, y):
    """The input has no power out of band, so a ridge holds the polynomial to a flat gain there."""

    def basis(x):
        taps = [np.roll(x, tap) for tap in TAPS]
        envelopes = [np.roll(np.abs(x), lag) ** order for lag in ENVELOPE_LAGS for order in ORDERS]
        return np.column_stack(taps + [np.roll(x * envelope, tap) for tap in TAPS for envelope in envelopes])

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
    model, alone, behind = linearise(train, validation, read("test_input"), delay=4)
    print(model)
    for name, result in (("amplifier alone", alone), ("predistorted", behind)):
        print(
            f"simulated, {name}: leakage {result.aclr_db:.2f} dB, EVM {result.evm_db:.2f} dB, "
            f"gain {result.gain:.4f}, peak drive {result.peak_drive:.4f}"
        )
    return model, alone, behind


if __name__ == "__main__":
    main(sys.argv[1])
