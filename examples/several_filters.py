"""Strong universality: one random reservoir, drawn once, learns four filters by its readout alone.

The reservoir is the SAS of Theorem III.7, drawn before any filter is known. Each result is bit-exact,
and all four run on the same hardware. Writes several_filters.png into the current folder.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import lfilter

import hwres
from hwres.theory import StateAffine


def past(u, lag):
    return np.r_[np.zeros(lag), u[:-lag]]


FILTERS = {
    "resonator": lambda u: lfilter([1], [1, -0.4, 0.2], u),
    "product of neighbours": lambda u: u * past(u, 1) + 0.5 * past(u, 2),
    "low-pass, then tanh": lambda u: np.tanh(lfilter([1.2], [1, -0.4], u)),
    "envelope detector": lambda u: lfilter([0.6], [1, -0.4], np.abs(u)),
}


def main(units=100, samples=8000):
    inputs, new_inputs = np.random.default_rng(0).uniform(-1, 1, (2, samples))
    reservoir = StateAffine.draw(units, degree=2, delta=0.95).graph()
    figure, panels = plt.subplots(2, 2, figsize=(10, 5.5), sharex=True, layout="constrained")
    model, errors = None, {}
    for (name, apply), axes in zip(FILTERS.items(), panels.flat, strict=True):
        if model is None:
            model = hwres.fit(inputs, apply(inputs), reservoir=reservoir, bits=24, test=0)
        else:
            model = hwres.retrain(model, inputs, apply(inputs), test=0)
        errors[name] = model.score(new_inputs, apply(new_inputs)).nmse
        print(f"{name}: NMSE {errors[name]:.2g} on a new input")
        axes.plot(apply(new_inputs)[-60:], color="0.75", linewidth=4, label="filter")
        axes.plot(model.run(new_inputs)[-60:], label="reservoir and readout")
        axes.set_title(f"{name}: NMSE {errors[name]:.2g}")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig("several_filters.png", dpi=120)
    return errors


if __name__ == "__main__":
    main()
