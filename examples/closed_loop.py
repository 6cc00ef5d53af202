"""Chaotic systems forecast in closed loop: in the model, in the Verilog, and by an echo state network.

    python examples/closed_loop.py

A forecast is valid until its error first passes 0.4 of the signal's standard deviation. Times are in
Lyapunov times, and are medians over starts that no fit has seen.
"""

import itertools

import numpy as np
from reservoirpy import datasets
from reservoirpy.nodes import Reservoir, Ridge

import hwres
from hwres.host import Driver, RtlTransport

WARM_UP, STARTS = 200, 20


def mackey_glass(samples):
    """Delay 17, sampled every 3 time units. Gives the series, and Lyapunov times per sample."""
    return datasets.mackey_glass(3 * samples + 1500, seed=0)[1500::3], 3 * 0.0055


def lorenz(samples):
    return datasets.lorenz(samples + 500, h=0.03, rtol=1e-9, atol=1e-9)[500:], 0.03 * 0.906


def valid_steps(forecast, series, horizon):
    """The median, over starts spread along `series`, of how long `forecast(past, steps)` stays valid."""
    counts = []
    for start in np.linspace(WARM_UP, len(series) - horizon, STARTS, dtype=int):
        errors = forecast(series[start - WARM_UP : start], horizon) - series[start : start + horizon]
        valid = np.sqrt(np.mean((errors / series.std(axis=0)) ** 2, axis=1)) < 0.4
        counts.append(np.argmin(np.append(valid, False)))
    return np.median(counts)


def echo_state_network(train, radius, scaling, ridge):
    """A reservoirpy ESN of 200 units, as a function that forecasts."""
    mean, spread = train.mean(axis=0), train.std(axis=0)
    reservoir = Reservoir(200, sr=radius, input_scaling=scaling, input_connectivity=1.0, bias=0.3, seed=0)
    scaled = (train - mean) / spread
    readout = Ridge(ridge=ridge).fit(reservoir.run(scaled[:-1]), scaled[1:], warmup=100)

    def forecast(past, steps):
        outputs = [readout.step(reservoir.run((past - mean) / spread)[-1])]
        while len(outputs) < steps:
            outputs.append(readout.step(reservoir.step(outputs[-1])))
        return np.array(outputs) * spread + mean

    return forecast


GRID = tuple(itertools.product((0.5, 0.9), (0.1, 0.3, 1.0), (1e-9, 1e-6)))


def compare(system, samples=6000, horizon=1000, grid=GRID, **settings):
    series, per_sample = system(2 * samples)
    train, test = series[:samples], series[samples:]
    model = hwres.fit(train[:-1], train[1:], closed_loop=True, test=0, **settings)
    with Driver(model, RtlTransport(model)) as core:
        bit_exact = np.array_equal(core.forecast(test[:WARM_UP], 200), model.forecast(test[:WARM_UP], 200))

    fitted, validation = np.split(train, [samples * 7 // 10])
    best = max(grid, key=lambda choice: valid_steps(echo_state_network(fitted, *choice), validation, horizon))
    ours, theirs = (
        per_sample * valid_steps(forecast, test, horizon)
        for forecast in (model.forecast, echo_state_network(train, *best))
    )
    print(
        f"{system.__name__}, {model}: valid for {ours:.1f} "
        f"(the Verilog {'equals' if bit_exact else 'DIFFERS FROM'} the model); the float ESN for {theirs:.1f}"
    )
    return ours, theirs, bit_exact


def main():
    for system in (mackey_glass, lorenz):
        compare(system)
        compare(system, family="sas", units=200)


if __name__ == "__main__":
    main()
