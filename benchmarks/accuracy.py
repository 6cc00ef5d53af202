"""The accuracy of grown reservoirs, bit-exact, beside their peers on the same splits.

    HWRES_DATA=FOLDER python -m benchmarks.accuracy [PART...] [--plot docs/accuracy.svg]

A part is a task of `tasks.py`, `systems` (made-up ones, against a linear filter) or `scale` (time and
memory). The exit status is 1 if a floor is missed.
"""

import argparse
import json
import multiprocessing
import os
import resource
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import hwres
from benchmarks import accuracy_peers as peers
from benchmarks import tasks
from benchmarks.accuracy_plot import plot
from benchmarks.accuracy_systems import SYSTEMS, clipping

PARTS = (*tasks.NAMES, "systems", "scale")
SMALL_BUDGETS = (8, 24)  # fitted with one seed, for the plot
SYSTEM_BUDGET = 64
SCALES = {10_000: 20, 100_000: 180, 1_000_000: np.inf}  # samples: seconds allowed
MOST_MEGABYTES = 2000


def measured(task, build):
    """Build a model or a peer, and score it on each of the task's tests."""
    start = time.process_time()
    model = build()
    seconds = time.process_time() - start
    cost = model.cost._asdict() if hasattr(model, "cost") else {"multiplications": model.multiplications}
    return cost | {"seconds": seconds, "scores": [test.score(model.run(test.inputs)) for test in task.tests]}


def grown(task, budget, seed):
    return measured(task, partial(hwres.fit, task.train, budget=budget, seed=seed, test=0, **task.options))


def compare(task, seeds):
    rivals = {"ESN, 200 units": peers.echo_state_network}
    if task.train.complex:
        rivals |= {"GMP": peers.memory_polynomial, "GMP of our budget": peers.budget_polynomial}
    return {
        "budget": task.budget,
        "tests": [
            {"name": test.name, "metric": test.metric.__name__, "floor": test.floor, "goal": test.goal}
            for test in task.tests
        ],
        "seeds": [grown(task, task.budget, seed) for seed in range(seeds)],
        "small": [grown(task, budget, 0) for budget in SMALL_BUDGETS],
        "peers": {name: measured(task, partial(rival, task)) for name, rival in rivals.items()},
    }


def row(*cells):
    print("|", " | ".join(f"{c:.4g}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def report(result):
    """Print a task's rows, and say whether its floors hold."""
    runs, holds = result["seeds"], True
    cost = {key: np.median([run[key] for run in runs]) for key in ("multiplications", "adders", "seconds")}
    for k, test in enumerate(result["tests"]):
        scores = [run["scores"][k] for run in runs]
        median, worst = float(np.median(scores)), max(scores)
        twice = median + 10 * np.log10(2) if test["metric"] == "nmse_db" else 2 * median
        verdict = (
            "goal met" if median <= test["goal"] else "floor met" if median <= test["floor"] else "MISSED"
        )
        spread = "" if worst <= twice else ", worst seed over twice the median"
        row(test["name"], f"grown, budget {result['budget']}", median, *cost.values(), verdict + spread)
        row("", "each seed", ", ".join(f"{score:.4g}" for score in scores), "", "", "", "")
        others = {
            f"grown, budget {budget}": run for budget, run in zip(SMALL_BUDGETS, result["small"], strict=True)
        }
        for name, run in (others | result["peers"]).items():
            row("", name, run["scores"][k], run["multiplications"], run.get("adders", ""), run["seconds"], "")
        holds &= median <= test["floor"]
    return holds


def made_up(name, seed):
    """The first four fifths of a made-up system's recording train, and the rest tests."""
    u, y = (array.reshape(len(array), -1) for array in SYSTEMS[name](np.random.default_rng(seed)))
    split = len(u) * 4 // 5
    test = tasks.Test(name, u, y, slice(split, None), tasks.nmse, np.inf, np.inf)
    return tasks.Task(name, hwres.Dataset((u[:split],), (y[:split],)), (test,), SYSTEM_BUDGET)


def systems():
    row("system", "grown, NMSE", "multiplications", "adders", "linear filter, NMSE", "ratio")
    ratios = []
    for seed, name in enumerate(SYSTEMS):
        task = made_up(name, seed)
        ours, (theirs,) = (
            grown(task, task.budget, 0),
            measured(task, partial(peers.linear_filter, task))["scores"],
        )
        ratios.append(ours["scores"][0] / theirs)
        row(name, ours["scores"][0], ours["multiplications"], ours["adders"], theirs, ratios[-1])
    return max(ratios) < 1.01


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
    parser.add_argument(
        "--results", type=Path, default=Path("build/accuracy"), help="a JSON file for each task"
    )
    parser.add_argument("--plot", type=Path, help="draw every task in the results folder")
    args = parser.parse_args()
    if unknown := set(args.parts).difference(PARTS):
        parser.error(f"no part is called {unknown.pop()}")
    args.results.mkdir(parents=True, exist_ok=True)
    verdicts = []
    row("task", "model", "error", "multiplications", "adders", "fit, CPU seconds", "")
    for part in args.parts:
        if part in tasks.NAMES:
            result = compare(tasks.load(part, os.environ.get("HWRES_DATA", ".")), args.seeds)
            (args.results / f"{part}.json").write_text(json.dumps(result))
            verdicts.append(report(result))
        else:
            verdicts.append({"systems": systems, "scale": scale}[part]())
    if args.plot:
        files = [args.results / f"{name}.json" for name in tasks.NAMES]
        plot([json.loads(file.read_text()) for file in files if file.exists()], args.plot)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
