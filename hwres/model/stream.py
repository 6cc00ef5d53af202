"""A model running: samples in, samples out, in users' units."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hwres.errors import InputError
from hwres.graph.netlist import Integers, Reals
from hwres.model.arrays import recording
from hwres.model.feedback import SWITCH
from hwres.model.scaling import encode

if TYPE_CHECKING:
    from hwres.model.model import Model

_CHUNK_WORDS = 1 << 16


class Stream:
    """One run from the zero state, fed in pieces of any length, as a core is.

    Like the core it answers `settings.delay` samples late. It counts the input values that it had to
    clip and the signals that saturated. The float reference is fed the same clipped, quantised input.
    """

    def __init__(self, model: "Model", reference: bool = False) -> None:
        self.model, self.reference = model, reference
        self.clipped_inputs = self.saturations = 0
        self._runner = model.float_runner if reference else model.runner
        self._state = self._runner.start()
        self._unit = np.ones(model.program.size) if reference else model.program.lsb
        program, ports = model.program, model.outputs
        self._scale = np.array([port.scale for port in ports]) / program.lsb[program.outputs]
        self._offset = np.array([port.offset for port in ports])
        slack = np.array([port.scale / 2 for port in model.inputs])
        self._low, self._high = model.input_range[:, 0] - slack, model.input_range[:, 1] + slack

    def __call__(self, inputs: ArrayLike) -> Reals:
        """The outputs for the next samples, time by channel."""
        return self.decode(self.watch(inputs, self.model.program.outputs))

    def states(self, inputs: ArrayLike) -> Reals:
        return self.watch(inputs, self.model.program.states)

    def decode(self, outputs: Reals) -> Reals:
        """The values of the output wires, in the targets' units. Works in place."""
        outputs *= self._scale
        outputs += self._offset
        return outputs

    def watch(self, inputs: ArrayLike, wires: Integers) -> Reals:
        """The real values of any wires."""
        samples = self.checked(inputs)
        values = np.empty((len(samples), len(wires)))
        for rows in pieces(len(samples), len(wires)):
            np.multiply(self._advance(samples[rows], wires), self._unit[wires], out=values[rows])
        return values

    def forecast(self, steps: int) -> Reals:
        """Feed each output back as the next input, `steps` times."""
        if SWITCH not in self.model.program.parameters:
            raise InputError("this model has no feedback: fit it with --ahead 1 --closed-loop")
        self._runner.write(self._state, SWITCH, -1)
        outputs = self(np.tile(self.model.input_range.mean(axis=1), (steps, 1)))
        self._runner.write(self._state, SWITCH, 0)
        return outputs

    def continue_from(self, inputs: ArrayLike, steps: int) -> Reals:
        """The `steps` samples that follow `inputs`."""
        first = self(inputs)[-1:]
        if steps < 1 or not len(first):
            raise InputError("a forecast needs at least one sample to start from, and at least one step")
        return np.vstack([first, self.forecast(steps - 1)])

    def whole(self, inputs: ArrayLike, *, states: bool = False) -> Reals:
        """A whole recording's outputs or states, with the delay undone."""
        samples, program = self.checked(inputs), self.model.program
        wires = program.states if states else program.outputs
        values = np.empty((len(samples), len(wires)))
        for rows, piece in self.aligned(samples, wires):
            values[rows] = piece if states else self.decode(piece)
        return values

    def checked(self, inputs: ArrayLike) -> Reals:
        samples = recording(inputs, "inputs")
        if samples.shape[1] != len(self._low):
            raise InputError(f"the model takes inputs of shape (time, {len(self._low)}), not {samples.shape}")
        return samples

    def _advance(self, samples: Reals, wires: Integers) -> NDArray[Any]:
        program = self.model.program
        self.clipped_inputs += int(np.count_nonzero((samples < self._low) | (samples > self._high)))
        codes = encode(self.model.inputs, samples)
        trace = self._runner.run(
            codes * program.lsb[program.inputs] if self.reference else codes, wires, self._state
        )
        self.saturations += int(trace.saturations.sum())
        return trace.values

    def aligned(self, inputs: ArrayLike, wires: Integers) -> Iterator[tuple[slice, Reals]]:
        """A whole recording in pieces, with the delay undone by holding its last sample: row t answers t."""
        samples, delay = self.checked(inputs), self.model.settings.delay
        self.watch(samples[:delay], wires)
        for rows in pieces(len(samples), len(wires)):
            ahead = samples[rows.start + delay : rows.stop + delay]
            values, clipped = self.watch(ahead, wires), self.clipped_inputs
            if held := rows.stop - rows.start - len(ahead):
                short = max(delay - len(samples), 0) * (rows.start == 0)
                values = np.vstack([values, self.watch(samples[-1:].repeat(short + held, 0), wires)[short:]])
                self.clipped_inputs = clipped
            yield rows, values


def pieces(length: int, width: int) -> Iterator[slice]:
    """Stretches that stay in the cache, so that memory does not grow with the length."""
    step = max(_CHUNK_WORDS // (width + 3), 1024)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))
