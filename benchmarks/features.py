"""Every feature through the Python API and through the command line, on a small and a large input.

    python -m benchmarks.features [PART...]

Times are seconds. The API is timed warm, on arrays in memory. A command is a new process that reads and
writes files, with numba's cache filled. Threads are limited only for short pieces.
"""

import shutil
import sys
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas
from threadpoolctl import threadpool_limits

import hwres
from benchmarks import speed_peers, timing
from benchmarks.timing import FIXED_SAS, command, fastest, process, recording, seconds
from hwres.cosim import cosim
from hwres.data.writing import write
from hwres.export import export
from hwres.export.c import export_c
from hwres.physical.capacity import characterise, probe
from hwres.report import report
from hwres.schedule import CoreOptions
from hwres.sweep import sweep
from hwres.synth import estimate, synth

FAMILIES = {
    "grown": {"budget": 32},
    "sas": {"family": "sas", "units": 100},
    "dense sas": {"family": "sas", "law": "paper", "units": 50},
    "sigsas": {"family": "sigsas"},
    "signature": {"family": "signature"},
    "rsig": {"family": "rsig"},
    "esn": {"family": "esn", "units": 50},
}
SHORT, LONG = 3000, 1_000_000


class Stored(NamedTuple):
    """A model, or a pair of inputs and targets, and the file that holds it."""

    value: object
    path: str


@cache
def data(samples, suffix="csv"):
    u, y = recording(samples, seed=samples)
    write(path := f"data{samples}.{suffix}", np.hstack([u, y]), ["u", "y"])
    return Stored((u, y), path)


@cache
def model(family, units=None):
    settings = FAMILIES[family] if units is None else FIXED_SAS | {"units": units}
    fitted = hwres.fit(*data(SHORT).value, **settings)
    fitted.save(path := f"{family.replace(' ', '-')}{units or ''}.hwres")
    return Stored(fitted, path)


def both(api, words):
    """The least of three runs each, or of as many as start within a second."""

    def afresh(work):
        shutil.rmtree("swept", ignore_errors=True)  # a sweep would resume
        work()

    works = api, partial(command, words)
    return [fastest(partial(afresh, work), rounds=3, patience=1)[0] for work in works]


def row(work, small, large):
    names = "small, API", "small, command", "large, API", "large, command"
    return {"work": work, **dict(zip(names, [*small, *large], strict=True))}


def start():
    """Start-up: a new process."""
    words = f"run {model('sas').path} {data(SHORT).path} -o out.csv"
    command(words)
    works = {
        "import hwres": partial(process, sys.executable, "-c", "import hwres"),
        "from hwres import fit": partial(process, sys.executable, "-c", "from hwres import fit"),
        "import reservoirpy.nodes": partial(process, sys.executable, "-c", "import reservoirpy.nodes"),
        "import rclib": partial(process, sys.executable, "-c", "import rclib"),
        "hwres fit --help": partial(command, "fit --help"),
        "hwres info MODEL": partial(command, f"info {model('sas').path}"),
    }
    for name, taken in zip(works, fastest(*works.values(), rounds=3), strict=True):
        yield {"work": f"`{name}`", "seconds": taken}
    for name, first in (("run", words), ("fit", f"fit {data(SHORT).path} -o first.hwres --budget 32")):
        cold = partial(command, first, NUMBA_CACHE_DIR=str(Path(f"cache-{name}").resolve()))
        yield {"work": f"the first `hwres {name}` after installing, which compiles", "seconds": seconds(cold)}


def read():
    """Reading two channels: 3,000 and 1,000,000 samples."""
    for suffix, peer_name, peer in (
        ("csv", "pandas.read_csv", pandas.read_csv),
        ("npy", "numpy.load", np.load),
    ):
        paths = [data(samples, suffix).path for samples in (SHORT, LONG)]
        yield row(suffix.upper(), *(both(partial(hwres.read, path), f"info {path}") for path in paths))
        yield row(f"`{peer_name}`", *([*fastest(partial(peer, path)), "-"] for path in paths))


def fit():
    """Fitting, with each family's search: 3,000 and 50,000 samples."""
    sizes = data(SHORT), data(50_000)
    for family, settings in FAMILIES.items():
        model(family)  # compiles what the family needs
        options = " ".join(f"--{name} {value}" for name, value in settings.items())
        times = (
            both(partial(hwres.fit, *d.value, **settings), f"fit {d.path} -o new.hwres {options}")
            for d in sizes
        )
        yield row(
            " ".join(
                [family, *(f"({name} {settings[name]})" for name in ("budget", "units") if name in settings)]
            ),
            *times,
        )
    sas = model("sas")
    yield row(
        "retrain the sas",
        *(
            both(partial(hwres.retrain, sas.value, *d.value), f"retrain {sas.path} {d.path} -o new.hwres")
            for d in sizes
        ),
    )


def run():
    """Running one stream: 3,000 and 1,000,000 samples, from and to NPY files."""
    sizes = data(SHORT, "npy"), data(LONG, "npy")
    for family in FAMILIES:
        stored = model(family)
        for kind, flag in (("bit-exact", ""), ("float", "--float")):
            call = partial(stored.value.run, reference=bool(flag))
            times = (
                both(partial(call, d.value[0]), f"run {stored.path} {d.path} -o out.npy {flag}")
                for d in sizes
            )
            yield row(f"{family}, {kind}", *times)
    sas = model("sas")
    yield row(
        "sas, score", *(both(partial(sas.value.score, *d.value), f"score {sas.path} {d.path}") for d in sizes)
    )
    batches = (d.value[0].reshape(10, -1, 1) for d in sizes)
    yield row(
        "sas, cut into ten streams", *([*fastest(partial(sas.value.run, batch)), "-"] for batch in batches)
    )
    files = (data(samples).path for samples in (SHORT, LONG))
    texts = (fastest(partial(command, f"run {sas.path} {path} -o out.csv"), rounds=2) for path in files)
    yield row("sas, from and to CSV", *(["-", *taken] for taken in texts))


def streams():
    """Short pieces through the API, at 50 units (microseconds for each piece)."""
    ours, (u, y) = model("sas", 50).value, data(SHORT).value
    python, native, stream = speed_peers.reservoirpy_esn(50), speed_peers.rclib_esn(50), ours.stream()
    for peer in (python, native):
        peer.fit(u, y)
    batch, single = data(50_000).value[0].reshape(-1, 50, 1), u[:1000, None]
    works = {
        "a stream of 50 samples, one of 1,000": (
            lambda: ours.run(batch),
            lambda: [native.predict(piece) for piece in batch],
            lambda: python.run(batch),
        ),
        "one sample at a time": (
            lambda: [stream(sample) for sample in single],
            lambda: [native.predict_online(sample) for sample in single],
            lambda: [python.step(sample[0]) for sample in single],
        ),
    }
    for name, calls in works.items():
        with threadpool_limits(1):  # waking its threads would cost rclib more than the work
            times = 1000 * np.array(fastest(*calls, rounds=3))
        yield {"work": name, **dict(zip(("hwres", "rclib", "reservoirpy"), times, strict=True))}


def hardware():
    """Hardware for a sparse SAS: 8 and 200 units."""
    sizes = model("sas", 8), model("sas", 200)
    jobs = {
        "export Verilog": (lambda m: export(m, "rtl"), "export {} -o rtl"),
        "export, folded on 4 multipliers": (
            lambda m: export(m, "rtl", CoreOptions(4)),
            "export {} -o rtl --multipliers 4",
        ),
        "export C": (lambda m: export_c(m, "c"), "export {} -o c --language c"),
        "estimate": (estimate, "info {}"),
        "cosim, random samples": (cosim, "cosim {}"),
    }
    for name, (api, words) in jobs.items():
        yield row(name, *(both(partial(api, m.value), words.format(m.path)) for m in sizes))


def synthesis():
    """Synthesis for an ECP5-25, with the netlist's simulation: a folded sparse SAS of 8 and 200 units."""
    sizes, words = (model("sas", 8), model("sas", 200)), "--device ecp5-25 --multipliers 4"
    api = partial(synth, device="ecp5-25", options=CoreOptions(4), route=False)
    yield row(
        "synth --no-route",
        *(both(partial(api, m.value), f"synth {m.path} {words} --no-route") for m in sizes),
    )
    yield row("synth", *(["-", seconds(partial(command, f"synth {m.path} {words}"))] for m in sizes))


def analysis():
    """Analysis: a sparse SAS of 8 units on 3,000 samples, and of 200 on 50,000."""
    sizes = (model("sas", 8), data(SHORT)), (model("sas", 200), data(50_000))

    def capacity(fitted, u, y):
        return characterise(*probe(fitted, len(u)), washout=100)

    def search(fitted, u, y):
        sweep(u, y, folder="swept", family="sas", units=fitted.units, seed=range(4), multipliers=4)

    jobs = {
        "capacity": (capacity, "physical capacity {model} --samples {samples}"),
        "report, without cosim": (
            partial(report, path="report.html", cosim=False),
            "report {model} {data} -o report.html --no-cosim",
        ),
        "sweep of 4 seeds": (
            search,
            "sweep {data} -o swept --family sas --units {units} --seed 0:4 --multipliers 4",
        ),
    }
    for name, (api, words) in jobs.items():
        times = []
        for m, d in sizes:
            filled = words.format(model=m.path, data=d.path, samples=len(d.value[0]), units=m.value.units)
            times.append(both(partial(api, m.value, *d.value), filled))
        yield row(name, *times)


if __name__ == "__main__":
    parts = start, read, fit, run, streams, hardware, analysis, synthesis
    timing.main(__doc__, {part.__name__: part for part in parts})
