"""How time and memory grow with the length of a recording and with the number of units.

    python -m benchmarks.scaling [PART...]

Memory is the peak of what Python and NumPy allocate during the call, less the array that it returns.
"""

import tracemalloc
from functools import partial

import numpy as np

import hwres
from benchmarks import timing
from benchmarks.timing import FIXED_SAS, fastest, recording
from hwres.export import export
from hwres.export.c import export_c


def megabytes(work):
    tracemalloc.start()
    result = work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - (result.nbytes if isinstance(result, np.ndarray) else 0)) / 1e6


def length():
    """A sparse SAS of 200 units, at ten times the length."""
    model = hwres.fit(*recording(5000), units=200, **FIXED_SAS)
    jobs = {
        "run": (300_000, lambda u, y: model.run(u)),
        "score": (300_000, model.score),
        "fit, gains given": (100_000, partial(hwres.fit, units=200, **FIXED_SAS)),
        "fit, gains searched": (100_000, partial(hwres.fit, family="sas", units=200)),
    }
    for name, (samples, job) in jobs.items():
        works = [partial(job, *recording(count)) for count in (samples, 10 * samples)]
        short, long = fastest(*works, rounds=2)
        small, large = map(megabytes, works)
        yield {
            "work": name,
            "samples": samples,
            "seconds": short,
            "at 10x": long,
            "growth": long / short,
            "MB": small,
            "MB at 10x": large,
        }


def units():
    """A sparse SAS, at ten times the units."""
    u, y = recording(100_000)
    models = [hwres.fit(u[:4000], y[:4000], units=count, **FIXED_SAS) for count in (100, 1000)]
    jobs = {
        "run 100,000 samples": lambda model: model.run(u),
        "export Verilog": lambda model: export(model, "rtl"),
        "export C": lambda model: export_c(model, "c"),
    }
    for name, job in jobs.items():
        few, many = fastest(*(partial(job, model) for model in models), rounds=3, patience=10)
        yield {"work": name, "100 units, seconds": few, "1,000 units": many, "growth": many / few}


if __name__ == "__main__":
    timing.main(__doc__, {"length": length, "units": units})
