"""A NARMA10 series and a simulated bench, for the tests of physical reservoirs."""

import numpy as np

from hwres.physical import DelayReservoir, Scope, simulate


def narma(steps, seed=0):
    u, y = np.random.default_rng(seed).uniform(0, 0.5, steps), np.zeros(steps + 1)
    for t in range(9, steps):
        y[t + 1] = 0.3 * y[t] + 0.05 * y[t] * y[t - 9 : t + 1].sum() + 1.5 * u[t] * u[t - 9] + 0.1
    return u, y[1:]


def recorded(drive, inputs, device=None, part=0, per_node=5.3, **flaws):
    """The trace, its stated rate and the true states."""
    scope = Scope(per_node * drive.rate / drive.hold, **flaws)
    levels = drive.dac.decode(drive.codes(inputs, part))
    trace, states = simulate(drive, levels, device or DelayReservoir(), scope, part=part)
    return trace, scope.rate, states


def nmse(model):
    return model.details["score"]["nmse"]
