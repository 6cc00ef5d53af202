"""Running a graph (the float reference) or a program (the bit-exact model)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hwres.engine import kernel
from hwres.engine.layout import lay_out
from hwres.engine.plan import aligned, lower
from hwres.errors import InputError
from hwres.fixed.program import Program
from hwres.fixed.rounding import limits
from hwres.graph.netlist import ONE, Graph, Integers


class Trace(NamedTuple):
    """The watched wires, time by wire, and how many wires saturated at each sample."""

    values: NDArray[Any]
    saturations: NDArray[np.int32]


class Runner:
    """Runs one netlist: on codes (int64) for a `Program`, on reals for a `Graph`.

    A runner holds no state. Each run starts from zero, unless it is given a `state` from `start()`,
    which it then advances in place: running in chunks equals running whole. The parameters live in
    the state, so `write` changes them between two samples, as a reload does.
    """

    def __init__(self, netlist: Graph | Program) -> None:
        if isinstance(netlist, Program):
            netlist.check_sums()
        self.netlist = netlist
        self._layout = layout = lay_out(netlist)
        self._plan = lower(netlist, layout)
        self._input_at = np.stack([layout.address, layout.stride], axis=1)[netlist.inputs]
        self._outputs_at = self._runs(netlist.outputs)
        self._blank = np.zeros(layout.words, netlist.terms.coefficient.dtype)
        self._blank[layout.address[ONE] : layout.address[ONE] + layout.block] = 1
        self._limits = limits(netlist.width[netlist.inputs]) if isinstance(netlist, Program) else None
        for name, values in netlist.parameters.items():
            self.write(self._blank, name, values)

    def start(self) -> NDArray[Any]:
        """The state before the first sample."""
        return aligned(self._blank)

    def write(self, state: NDArray[Any], name: str, values: ArrayLike) -> None:
        """Set a parameter node in a state."""
        state[self._layout.address[self.netlist.node(name).span]] = values

    def run(
        self, inputs: ArrayLike, watch: ArrayLike | None = None, state: NDArray[Any] | None = None
    ) -> Trace:
        """Run `inputs`, time by channel, and return the wires in `watch` (by default the outputs)."""
        samples = np.asarray(inputs)
        if samples.ndim != 2 or samples.shape[1] != len(self._input_at):
            raise InputError(f"expected inputs of shape (time, {len(self._input_at)}), not {samples.shape}")
        if self._limits is not None and len(samples):
            low, high = self._limits
            if samples.dtype.kind not in "iu" or (samples < low).any() or (samples > high).any():
                raise InputError("a program takes integer codes within its inputs' widths")
        if state is None:
            state = self.start()
        elif (state.shape, state.dtype) != (self._blank.shape, self._blank.dtype):
            raise InputError("this state belongs to another model")
        watch_at = (
            self._outputs_at if watch is None else self._runs(np.atleast_1d(np.asarray(watch, np.int64)))
        )
        trace = Trace(
            np.empty((len(samples), watch_at[:, 2].sum()), state.dtype), np.empty(len(samples), np.int32)
        )
        samples = np.require(samples, state.dtype, ["C", "W"])  # one array type, so one compilation
        layout = self._layout
        kernel.run(self._plan, layout.history, layout.block, state, samples, self._input_at, watch_at, *trace)
        return trace

    def _runs(self, wires: Integers) -> Integers:
        """(address, stride, count) of each run of wires that lie side by side."""
        address, stride = self._layout.address[wires], self._layout.stride[wires]
        starts = np.flatnonzero((np.diff(address, prepend=-2) != 1) | (np.diff(stride, prepend=-1) != 0))
        return np.stack([address[starts], stride[starts], np.diff(starts, append=len(wires))], axis=1)
