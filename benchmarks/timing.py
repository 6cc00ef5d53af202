"""What the speed benchmarks share: clocks, a recording of any length, fresh processes and tables."""

import argparse
import logging
import os
import platform
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

# With these settings a fit has nothing to search for. They do not change what a sample costs.
FIXED_SAS = {"family": "sas", "degree": 2, "options": {"ring": 0.75, "share": 0.25, "recent": True}}
FIXED_ESN = {"family": "esn", "options": {"radius": 0.9, "input_scale": 0.5, "leak": 0.5, "density": 0.1}}

clock = time.perf_counter


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def main(description, parts):
    """Run the parts that the command line names, in a scratch folder. Each part yields a table's rows."""
    global clock
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(parts)} (default: all)")
    parser.add_argument("--cpu", action="store_true", help="count processor time: for a busy machine")
    args = parser.parse_args()
    if unknown := set(args.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    clock = cpu_seconds if args.cpu else time.perf_counter
    logging.getLogger("hwres").setLevel(logging.ERROR)
    # Commands keep their bytecode, as an installed package does.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.path[:] = [str(Path(path).resolve()) for path in sys.path]
    print(machine(), "Processor time." if args.cpu else "Wall-clock time.")
    with tempfile.TemporaryDirectory(prefix="hwres-") as scratch, chdir(scratch):
        for name in args.parts or parts:
            print(f"\n{parts[name].__doc__.splitlines()[0]}\n")
            for number, row in enumerate(parts[name]()):
                if number == 0:
                    print(f"| {' | '.join(row)} |\n|{'---|' * len(row)}")
                print(f"| {' | '.join(map(shown, row.values()))} |", flush=True)


def machine():
    from llvmlite.binding import get_host_cpu_name

    versions = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba"))
    return f"{os.cpu_count()} cores of {get_host_cpu_name()}; Python {platform.python_version()}, {versions}."


def shown(value):
    """Three significant digits."""
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return f"{value:,}"
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def seconds(work):
    start = clock()
    work()
    return clock() - start


def fastest(*works, rounds=5, patience=float("inf")):
    """The least time of each. They take turns, so that a disturbance meets them all.

    No further round starts after `patience` seconds.
    """
    times = []
    while len(times) < rounds and np.sum(times) < patience:
        times.append([seconds(work) for work in works])
    return np.min(times, axis=0).tolist()


def recording(samples, seed=0):
    """A filter, a soft limiter, a product with memory and another filter, with noise 50 dB down."""
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 1, samples)
    inner = lfilter([0.3, 0.25], [1, -0.9, 0.4], u)
    y = lfilter([0.5, 0.2], [1, -0.5], np.tanh(1.5 * inner) + 0.3 * u * np.roll(inner, 3))
    return u[:, None], (y + rng.normal(0, 0.003 * y.std(), samples))[:, None]


def process(*command, **variables):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | variables)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def command(words, **variables):
    """`hwres WORDS`, in a new process."""
    return process(Path(sys.executable).with_name("hwres"), *words.split(), **variables)
