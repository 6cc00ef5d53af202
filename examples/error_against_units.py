"""Error against the dimension k, for reduced SigSAS and for the random SAS that it tends to.

The filter is a Volterra series that the full SigSAS, with 81 states, realises exactly. All is in
floating point. Writes error_against_units.png into the current folder.
"""

import matplotlib.pyplot as plt
import numpy as np

from hwres.theory import SigSAS, StateAffine, Volterra
from hwres.theory.projection import gaussian_map
from hwres.theory.reduction import carry_over, law_decay, reduce

DEGREE, LAG, DELTA = 2, 3, 0.9
LABELS = (
    "reduced SigSAS, readout carried over",
    "reduced SigSAS, readout trained",
    "random SAS, readout trained",
)
TRAIN, TEST = slice(100, 2500), slice(2500, None)

RESPONSE = 0.6 ** np.arange(LAG + 1)
SERIES = Volterra.of([RESPONSE, 0.5 * np.outer(RESPONSE, RESPONSE)])
INPUTS = np.random.default_rng(0).uniform(-1, 1, 3500)
TARGETS = SERIES.run(INPUTS)


def nmse(states, readout=None):
    if readout is None:
        readout = np.linalg.lstsq(states[TRAIN], TARGETS[TRAIN])[0]
    return np.mean((states[TEST] @ readout - TARGETS[TEST]) ** 2) / TARGETS[TEST].var()


def errors(units, seed):
    system = SigSAS(DEGREE, LAG, law_decay(DEGREE, LAG, units, DELTA))
    f = gaussian_map(units, system.dimension, seed)
    states = reduce(system, f).run(INPUTS)
    drawn = StateAffine.draw(units, DEGREE, DELTA, seed=seed)
    return nmse(states, carry_over(system.readout(SERIES), f)), nmse(states), nmse(drawn.run(INPUTS))


def main(sizes=(4, 8, 16, 24, 32, 48, 64, 80), draws=7):
    table = np.array([[errors(units, seed) for seed in range(draws)] for units in sizes])
    figure, axes = plt.subplots(figsize=(7, 4.5), layout="constrained")
    for label, curve in zip(LABELS, np.moveaxis(table, -1, 0), strict=True):
        low, median, high = np.quantile(curve, [0, 0.5, 1], axis=1)
        print(f"{label}:", ", ".join(f"{e:.2g} at k = {k}" for k, e in zip(sizes, median, strict=True)))
        axes.semilogy(sizes, median, "o-", label=label)
        axes.fill_between(sizes, low, high, alpha=0.15)
    axes.set(xlabel="k", ylabel="test NMSE", title=f"Median and range of {draws} draws")
    axes.legend()
    figure.savefig("error_against_units.png", dpi=120)
    return np.median(table, axis=1)


if __name__ == "__main__":
    main()
