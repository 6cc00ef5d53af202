"""Write the reference cores into this folder: python rtl/generate.py

Their model is a state-affine system of four units with given coefficients, so that they are the same
on every machine.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from hwres import CoreOptions, Settings
from hwres.export import export
from hwres.fixed import Port
from hwres.graph import Builder
from hwres.model import from_graph

CORES = {
    "sas_parallel": CoreOptions(),
    "sas_folded": CoreOptions(multipliers=1),
    "sas_wide": CoreOptions(samples_per_clock=2),
    "sas_bare": CoreOptions(bare=True),
}


def reference_model():
    """x[t] = A x[t-1] + z[t] B x[t-3] + c z[t], where A is a ring and B a permutation; y = w x."""
    g = Builder()
    z, x = g.input("z", 1), g.declare("x", 4, peak=1)
    ring, mixed = x[np.array([3, 0, 1, 2])].delayed(1), x[np.array([2, 3, 1, 0])].delayed(3)
    gains, drive = np.array([0.5, -0.375, 0.5, 0.375]), np.array([0.125, -0.25, 0.125, 0.1875])
    g.define(x, gains * ring + 0.25 * z * mixed + drive * z)
    ports = (Port.parse("z", "s12:1"),), (Port.parse("y", "s12:1"),)
    weights = [[0.9, -0.4, 0.7, 0.2]]
    return from_graph(g.build(states=x), ports[0], weights, [0.05], ports[1], Settings("custom", bits=12))


def generate(folder):
    """The Verilog and the manifest of each core, without the other files of an export."""
    for name, options in CORES.items():
        with tempfile.TemporaryDirectory() as scratch:
            for path in export(reference_model(), scratch, options, name).files[:2]:
                shutil.copy(path, folder)


if __name__ == "__main__":
    generate(Path(__file__).parent)
