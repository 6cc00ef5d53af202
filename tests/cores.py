"""Any graph as a model, so that it can be exported and co-simulated."""

from functools import cache

import numpy as np
from scipy.signal import lfilter

from hwres.cosim import cosim
from hwres.data import Expected
from hwres.families.settings import Settings
from hwres.fixed import Port, quantize
from hwres.model import Model, fit
from hwres.schedule import CoreOptions
from tests.graphs import random_graph


def model_of(graph, bits=18, program=None, offset_binary=False, frames=False):
    """Its ports carry the codes of the graph's inputs and outputs as they are."""
    program = program or quantize(graph, bits)

    def ports(letter, wires):
        widths = program.width[wires].tolist()
        return tuple(Port(f"{letter}{k}", max(w, 2), 1.0, 0.0, offset_binary) for k, w in enumerate(widths))

    inputs, outputs = ports("u", program.inputs), ports("y", program.outputs)
    ranges = np.array([(-port.full_scale, port.full_scale) for port in inputs])
    expected = Expected(inputs=len(inputs), targets=len(outputs), frames=frames)
    return Model(graph, program, inputs, outputs, ranges, expected, Settings(), np.ones((1, 1), bool))


def random_model(seed, nodes=7, bits=12, **ports):
    return model_of(random_graph(seed, nodes, bits=bits), bits, **ports)


def conforms(model, inputs=None, simulator="icarus", **options):
    """Assert that the core with these options passes co-simulation, and return the verdict."""
    verdict = cosim(model, inputs, CoreOptions(**options), simulator=simulator)
    assert verdict.passed, verdict.message
    return verdict


def recording(samples=500):
    """A small nonlinear system with memory: its input and its output."""
    u = np.random.default_rng(0).uniform(-1, 1, samples)
    return u, lfilter([0.3], [1, -1.2, 0.5], u * np.roll(u, 2) + np.abs(u))


FAMILIES = {
    "sas": {"family": "sas", "units": 7},
    "paper": {"family": "sas", "law": "paper", "units": 4, "degree": 1},
    "grown": {"budget": 12},
    "sigsas": {"family": "sigsas", "units": 5},
    "signature": {"family": "signature", "units": 5},
    "rsig": {"family": "rsig", "units": 4},
    "esn": {"family": "esn", "units": 5},
    "fixed": {"family": "sas", "units": 7, "fixed_readout": True},
}


@cache
def fitted(family):
    return fit(*recording(), **FAMILIES[family])
