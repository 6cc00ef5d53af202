"""Any graph as a model, so that it can be exported and co-simulated."""

import numpy as np

from hwres.data import Expected
from hwres.families.settings import Settings
from hwres.fixed import Port, quantize
from hwres.model import Model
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
