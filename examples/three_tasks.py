"""One random core learns three tasks, by reloading its readout alone.

    python examples/three_tasks.py

The Verilog is built once and runs under cocotb throughout. For each task the driver reads the states out
of the RTL, trains on the host, loads the weights, and then scores the RTL's own outputs on fresh inputs.
"""

import numpy as np

import hwres
from hwres.host import Driver, RtlTransport

WASHOUT = 50


def recall(u):
    return np.roll(u, 3)


def product(u):
    return u * np.roll(u, 1)


def saturating_filter(u):
    y = np.zeros(len(u))
    for t in range(1, len(u)):
        y[t] = 0.6 * y[t - 1] + np.tanh(1.5 * u[t])
    return y


TASKS = (recall, product, saturating_filter)


def main(units=60, samples=2000):
    """Returns the NMSE of each task's readout (rows) on each task (columns)."""
    rng = np.random.default_rng(0)
    u, fresh = rng.uniform(-1, 1, samples), rng.uniform(-1, 1, samples // 2)
    # The law is given, so the draw owes nothing to any task, and its first readout is of none of them.
    law = {"degree": 2, "options": {"ring": 0.5, "share": 1 / 64, "recent": True}}
    model = hwres.fit(u, u, family="sas", units=units, washout=WASHOUT, **law)
    print(model)
    errors = []
    with Driver(model, RtlTransport(model)) as core:
        for task in TASKS:
            core.train(u, task(u), test=0)
            answer = core.run(fresh)[WASHOUT:, 0]
            wanted = [other(fresh)[WASHOUT:] for other in TASKS]
            errors.append([np.mean((answer - y) ** 2) / y.var() for y in wanted])
            print(f"{task.__name__:17}  NMSE {errors[-1][TASKS.index(task)]:.2g}")
        print(f"one core took all {core.counters().samples:,} samples")
    return np.array(errors)


if __name__ == "__main__":
    main()
