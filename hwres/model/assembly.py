"""Putting a model together: front end, reservoir, readout and, for a classifier, the decision."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from hwres.data import Expected
from hwres.families.settings import Settings
from hwres.fixed import Port, Program, quantize
from hwres.graph import Builder, Graph
from hwres.graph.netlist import Flags, Reals
from hwres.model.decision import SCORE_HEADROOM_BITS, Coding
from hwres.model.feedback import with_feedback
from hwres.model.limiter import add_limiter
from hwres.model.model import Model
from hwres.model.scaling import FrontEnd
from hwres.readout import Grid, layer


@dataclass(frozen=True, eq=False)
class Surroundings:
    """All of a model but its reservoir and its weights."""

    front: FrontEnd
    outputs: tuple[Port, ...]
    expected: Expected
    settings: Settings
    coding: Coding | None = None

    @property
    def grid(self) -> Grid:
        return Grid(self.settings.bits, cheap=self.settings.fixed_readout)

    def quantized(self, reservoir: Graph) -> Program:
        """The reservoir alone, with the very bits that it will have behind the front end."""
        bits, peak = reservoir.bits.copy(), reservoir.peak.copy()
        bits[reservoir.inputs], peak[reservoir.inputs] = self.front.widths, 1
        return quantize(replace(reservoir, bits=bits, peak=peak), self.settings.bits)

    def around(
        self, reservoir: Graph, scales: Reals, mask: Flags, rounded: Reals, ideal: Reals, grid: Grid
    ) -> Model:
        """`scales` are the full scales of the states; the readouts are as in `Model.with_shares`."""
        settings, g = self.settings, Builder()
        states, _ = g.include(reservoir, self.front.add_to(g))
        widths, peak = np.array([port.width for port in self.outputs]), 1
        if self.coding:
            widths, peak = np.array([settings.bits + SCORE_HEADROOM_BITS]), 2**SCORE_HEADROOM_BITS
        if settings.fixed_readout:
            outputs = layer.add_fixed(g, states, scales, rounded[:, :-1], rounded[:, -1], widths, peak)
        else:
            outputs = layer.add_reloadable(g, states, scales, mask, grid.bits, widths, peak)
        if self.coding:
            summed = self.expected.frames and settings.pooling == "mean"
            outputs = self.coding.add_to(g, outputs, settings.bits, summed)
        if settings.peak:
            outputs = add_limiter(g, outputs, self.outputs, settings.peak, self.expected.complex)
        graph = g.build(states=states, outputs=outputs)
        program = quantize(graph, settings.bits)
        if settings.closed_loop:
            graph, program = with_feedback(graph), with_feedback(program)
            program.validate()
        front = self.front
        model = Model(
            graph,
            program,
            front.ports,
            self.outputs,
            front.ranges,
            self.expected,
            settings,
            mask,
            self.coding,
        )
        return model if settings.fixed_readout else model.with_shares(rounded, ideal)


def from_graph(
    reservoir: Graph,
    inputs: tuple[Port, ...],
    weights: ArrayLike,
    bias: ArrayLike,
    outputs: tuple[Port, ...],
    settings: Settings,
) -> Model:
    """A model with no training: y = weights @ states + bias, in the units of the output ports.

    The reservoir's inputs are the input ports' values, as shares of their full scales.
    """
    front = FrontEnd.direct(inputs)
    settings = replace(settings, washout=settings.washout or 0, fixed_readout=False)
    surroundings = Surroundings(front, outputs, Expected(inputs=len(inputs), targets=len(outputs)), settings)
    scales = layer.state_scales(surroundings.quantized(reservoir))
    blank = np.zeros((len(outputs), len(scales) + 1))
    model = surroundings.around(reservoir, scales, blank[:, 1:] == 0, blank, blank, surroundings.grid)
    return model.with_readout(weights, bias)
