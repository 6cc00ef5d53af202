"""A model running: samples in, samples out, in users' units."""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from hwres.engine import Converter
from hwres.errors import InputError
from hwres.graph.netlist import Integers, Reals
from hwres.model.feedback import SWITCH

if TYPE_CHECKING:
    from hwres.model.model import Model

_CHUNK_WORDS = 1 << 16


class _Setup:
    """What all streams of a model share, since making it takes longer than running a short one."""

    def __init__(self, model: "Model", reference: bool) -> None:
        program, ports = model.program, model.outputs
        self.runner = model.float_runner if reference else model.runner
        steps = program.lsb[program.inputs] if reference else None
        self.convert = Converter(model.inputs, model.input_range, steps)
        self.unit = np.ones(program.size) if reference else program.lsb
        self.scale = np.array([port.scale for port in ports]) / program.lsb[program.outputs]
        self.offset = np.array([port.offset for port in ports])


_setups: WeakKeyDictionary["Model", dict[bool, _Setup]] = WeakKeyDictionary()


class Stream:
    """One run from the zero state, fed in pieces of any length, as a core is.

    Like the core it answers `settings.delay` samples late. It counts the input values that it had to
    clip and the signals that saturated. The float reference is fed the same clipped, quantised input.
    """

    def __init__(self, model: "Model", reference: bool = False) -> None:
        self.model, self.reference = model, reference
        self.clipped_inputs = self.saturations = 0
        setups = _setups.setdefault(model, {})
        if reference not in setups:
            setups[reference] = _Setup(model, reference)
        self._setup = setups[reference]
        self._runner = self._setup.runner
        self._state = self._runner.start()

    def __call__(self, inputs: ArrayLike) -> Reals:
        """The outputs for the next samples, time by channel."""
        return self.decode(self.watch(inputs, self.model.program.outputs))

    def states(self, inputs: ArrayLike) -> Reals:
        return self.watch(inputs, self.model.program.states)

    def decode(self, outputs: Reals) -> Reals:
        """The values of the output wires, in the targets' units. Works in place."""
        outputs *= self._setup.scale
        outputs += self._setup.offset
        return outputs

    def watch(self, inputs: ArrayLike, wires: Integers) -> Reals:
        """The real values of any wires."""
        return self._watch(self.model.checked(inputs), wires)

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
        samples, program = self.model.checked(inputs), self.model.program
        wires = program.states if states else program.outputs
        values = np.empty((len(samples), len(wires)))
        for rows, piece in self._aligned(samples, wires):
            values[rows] = piece if states else self.decode(piece)
        return values

    def aligned(self, inputs: ArrayLike, wires: Integers) -> Iterator[tuple[slice, Reals]]:
        """A whole recording in pieces, with the delay undone by holding its last sample: row t answers t."""
        return self._aligned(self.model.checked(inputs), wires)

    def _aligned(self, samples: Reals, wires: Integers) -> Iterator[tuple[slice, Reals]]:
        if delay := self.model.settings.delay:
            self._watch(samples[:delay], wires)
        for rows in pieces(len(samples), len(wires)):
            ahead = samples[rows.start + delay : rows.stop + delay]
            values, clipped = self._watch(ahead, wires), self.clipped_inputs
            if held := rows.stop - rows.start - len(ahead):
                short = max(delay - len(samples), 0) * (rows.start == 0)
                values = np.vstack([values, self._watch(samples[-1:].repeat(short + held, 0), wires)[short:]])
                self.clipped_inputs = clipped
            yield rows, values

    def _watch(self, samples: Reals, wires: Integers) -> Reals:
        if len(samples) > _piece_length(len(wires)):
            values = np.empty((len(samples), len(wires)))
            for rows in pieces(len(samples), len(wires)):
                values[rows] = self._watch(samples[rows], wires)
            return values
        codes, clipped = self._setup.convert(samples)
        trace = self._runner.advance(codes, self._runner.watching(wires), self._state)
        self.clipped_inputs += clipped
        if np.count_nonzero(trace.saturations):
            self.saturations += int(trace.saturations.sum())
        return np.asarray(trace.values * self._setup.unit[wires])


def _piece_length(width: int) -> int:
    return max(_CHUNK_WORDS // (width + 3), 1024)


def pieces(length: int, width: int) -> Iterator[slice]:
    """Stretches that stay in the cache, so that memory does not grow with the length."""
    step = _piece_length(width)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))
