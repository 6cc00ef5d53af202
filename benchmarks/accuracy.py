"""The accuracy of grown reservoirs, bit-exact, beside their peers on the same splits.

    HWRES_DATA=FOLDER python -m benchmarks.accuracy [PART...] [--seeds N] [--no-peers]

A part is a task of `tasks.py`, `systems` or `devices` (made up, beside a linear model) or `scale`
(time and memory). The exit status is 1 if a floor is missed.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import time
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import hwres
from benchmarks import accuracy_peers as peers
from benchmarks import tasks
from benchmarks.accuracy_devices import DEVICES
from benchmarks.accuracy_systems import SYSTEMS, clipping
from hwres.model.baseline import linear_model

PARTS = (*tasks.NAMES, "systems", "devices", "scale")
SIZES = ("count", "adders", "seconds")
SYSTEM_BUDGET = 64
SCALES = {10_000: 60, 100_000: 180, 1_000_000: 300}  # samples: seconds allowed
MOST_MEGABYTES = 2000


def measured(task, build):
    """Build a model or a peer, and score it on each of the task's tests.

    Both are counted by one rule, as published models are: products of two signals, and weights.
    """
    start = time.process_time()
    model = build()
    seconds = time.process_time() - start
    count, adders = (
        (model.cost.products + model.cost.weights, model.cost.adders)
        if hasattr(model, "cost")
        else (model.multiplications, np.nan)
    )
    scores = [test.score(model.run(test.inputs)) for test in task.tests]
    return {"scores": scores, "count": count, "adders": adders, "seconds": seconds}


def grown(task, budget, seed):
    return measured(task, partial(hwres.fit, task.train, budget=budget, seed=seed, test=0, **task.options))


def linear(task):
    return linear_model(task.train, hwres.Settings(test=0, **task.options))


def rivals(task):
    if task.train.complex:
        return {"GMP": peers.memory_polynomial, "GMP of our budget": peers.budget_polynomial}
    if task.name in (*tasks.PLANTS, "wiener_hammerstein"):
        return {"linear state space": linear, "polynomial NARX": peers.polynomial_narx}
    return {"linear": linear} | (
        {} if task.name in ("guitar", "silverbox", "lcd", "ssmf") else {"ring ESN": peers.echo_state_network}
    )


def row(*cells):
    print("|", " | ".join(f"{c:.4g}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def compare(task, seeds, with_peers):
    """Print a task's rows, and say whether its floors hold."""
    runs, holds = [grown(task, task.budget, seed) for seed in range(seeds)], True
    others = {
        name: measured(task, partial(rival, task)) for name, rival in rivals(task).items() if with_peers
    }
    for k, test in enumerate(task.tests):
        if runs:
            scores = [run["scores"][k] for run in runs]
            median = float(np.median(scores))
            twice = median + 10 * np.log10(2) if test.metric is tasks.nmse_db else 2 * median
            verdict = "goal met" if median <= test.goal else "floor met" if median <= test.floor else "MISSED"
            verdict += "" if max(scores) <= twice else ", worst seed over twice the median"
            size = (float(np.median([run[key] for run in runs])) for key in SIZES)
            row(test.name, f"grown, budget {task.budget}", median, *size, f"{verdict}: {np.array(scores)}")
            holds &= median <= test.floor
        for name, run in others.items():
            row(test.name, name, run["scores"][k], *(run[key] for key in SIZES), "")
    return holds


def made_up(name, seed):
    """The first four fifths of a system's recording train, and the rest tests. A device has its own test."""
    rng = np.random.default_rng(seed)
    if name in DEVICES:
        (training, (u, y)), rows = DEVICES[name](rng), slice(None)
    else:
        u, y = SYSTEMS[name](rng)
        split = len(u) * 4 // 5
        training, rows = [(u[:split], y[:split])], slice(split, None)
    inputs, targets = (
        tuple(part.reshape(len(part), -1) for part in side) for side in zip(*training, (u, y), strict=True)
    )
    test = tasks.Test(name, inputs[-1], targets[-1], rows, tasks.nmse, np.inf, np.inf)
    return tasks.Task(name, hwres.Dataset(inputs[:-1], targets[:-1]), (test,), SYSTEM_BUDGET)


def beside_linear(names):
    holds = True
    for seed, name in enumerate(names):
        task = made_up(name, seed)
        ours, (theirs,) = grown(task, task.budget, 0), measured(task, partial(linear, task))["scores"]
        row(name, "grown", ours["scores"][0], *(ours[key] for key in SIZES), f"linear: {theirs:.3g}")
        holds &= ours["scores"][0] < 1.05 * theirs
    return holds


def timed_fit(samples):
    """Seconds on the clock and of the processor, and peak megabytes, for a fit with no options."""
    u, y = clipping(np.random.default_rng(0), samples)
    start = time.perf_counter(), time.process_time()
    hwres.fit(u, y)
    seconds = time.perf_counter() - start[0], time.process_time() - start[1]
    return *seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def scale():
    row("samples", "seconds", "CPU seconds", "peak MB")
    holds = True
    for samples, allowed in SCALES.items():
        with multiprocessing.get_context("forkserver").Pool(1) as fresh:  # a peak of its own
            seconds, processor, megabytes = fresh.apply(timed_fit, [samples])
        row(f"{samples:,}", seconds, processor, megabytes)
        holds &= processor <= allowed and megabytes <= MOST_MEGABYTES
    return holds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    if unknown := set(args.parts).difference(PARTS):
        parser.error(f"no part is called {unknown.pop()}")
    row("task", "model", "error", "products and weights", "adders", "fit, CPU seconds", "")
    others = {
        "systems": partial(beside_linear, SYSTEMS),
        "devices": partial(beside_linear, DEVICES),
        "scale": scale,
    }
    folder = os.environ.get("HWRES_DATA", ".")
    verdicts = [
        others[part]() if part in others else compare(tasks.load(part, folder), args.seeds, not args.no_peers)
        for part in args.parts
    ]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
