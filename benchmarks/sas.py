"""The random SAS: test error of the integer model, and how tight its certificate is.

    python -m benchmarks.sas

Prints the table of docs/families.md.
"""

import numpy as np

import hwres
from benchmarks import tasks

SEEDS = range(5)
MODELS = {
    "sparse, 50 units": {"units": 50},
    "sparse, 200 units": {"units": 200},
    "paper, 50 units": {"law": "paper", "units": 50},
}


def measure(task, seed, settings):
    model, (test,) = hwres.fit(task.train, family="sas", seed=seed, test=0, **settings), task.tests
    distance = np.abs(model.states(test.inputs) - model.states(test.inputs, reference=True)).max()
    looseness = model.certificate.float_error_bound / distance
    return test.score(model.run(test.inputs)), model.cost.multiplications, looseness


def main():
    print("| task | law | NMSE | worst seed | multiplications | float error: bound over measured |")
    print("|---|---|---|---|---|---|")
    for title, name in (("NARMA10", "narma10"), ("Santa Fe", "santafe")):
        task = tasks.load(name)
        for law, settings in MODELS.items():
            results = np.array([measure(task, seed, settings) for seed in SEEDS])
            error, cost, looseness = np.median(results, axis=0)
            worst = results[:, 0].max()
            print(f"| {title} | {law} | {error:.3g} | {worst:.3g} | {cost:,.0f} | {looseness:.3g} |")


if __name__ == "__main__":
    main()
