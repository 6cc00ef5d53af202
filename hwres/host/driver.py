"""The driver: a running core in the terms of its model."""

import time
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hwres.errors import CheckError, InputError
from hwres.fixed import Program
from hwres.graph.netlist import Integers, Reals
from hwres.link import Link, LinkError, Transport
from hwres.link.client import ATTEMPTS
from hwres.model import Model, retrain
from hwres.model.arrays import Data, has_complex, is_batch
from hwres.model.feedback import SWITCH
from hwres.progress import log, progress
from hwres.schedule import registers
from hwres.schedule.layout import Layouts
from hwres.schedule.registers import WORD_BITS, WORD_BYTES, Command, Control, Register, Trigger

_PIECE_BEATS = 1 << 14
_VERIFIED_SAMPLES = 256
_POLL_SECONDS = 0.01


class Record(NamedTuple):
    """Consecutive samples as the core gave them, time by channel: `settings.delay` samples late."""

    outputs: Reals
    states: Reals | None
    start: int | None = None
    """In a capture: the number of the first sample, as SAMPLES counts them."""


class Counters(NamedTuple):
    samples: int
    saturations: int
    switched_at: int


class Driver:
    """A session with a core that was built from `model`, or from any retraining of it.

    Connecting checks the program hash and loads the model's readout, so that the core computes `model`.
    With `load=False` nothing is written, and a core that holds another readout is refused.
    `attempts` and `packet_bytes` are those of `Link`. The driver owns the transport, and closes it.
    """

    def __init__(
        self,
        model: Model,
        transport: Transport,
        *,
        load: bool = True,
        attempts: int = ATTEMPTS,
        packet_bytes: int | None = None,
    ) -> None:
        self.model, self.clipped_inputs = model, 0
        try:
            self.link = Link(transport, attempts, packet_bytes)
            self._identify()
            if load:
                self._write(registers.CONTROL, Control.CLEAR_ON_LAST * model.frames)
                self.load(model)
            elif self._unlike(model.program):
                raise CheckError("the core holds another readout than the model's")
        except BaseException:
            transport.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.link.transport.close()

    @property
    def shows_states(self) -> bool:
        return bool(self.link.shape.state or self.capture_depth)

    def counters(self) -> Counters:
        return Counters(*self._read(registers.SAMPLES, registers.SATURATIONS, registers.SWITCHED_AT))

    def clear(self) -> None:
        """Return to the zero state."""
        self._write(registers.COMMAND, Command.CLEAR)

    def load(self, model: Model) -> None:
        """Put another readout into use between two samples, once it has been read back. The state stays."""
        if _hardware(model) != _hardware(self.model):
            raise InputError("this model needs other hardware: only a retrained one can be loaded")
        self._commit(model.program)
        self.model = model

    def feed(self, inputs: ArrayLike, *, states: bool = False, last: bool = False) -> Record:
        """The next samples, from the state that earlier ones left. With `last` they end a frame."""
        return self._record(*self.exchange(self._encoded(inputs), states=states, last=last))

    def run(self, inputs: ArrayLike) -> Any:
        """As `Model.run`: each recording starts from the zero state, and row t answers sample t."""
        return self._each(inputs, states=False)

    def states(self, inputs: ArrayLike) -> Any:
        """As `Model.states`, read out of the core."""
        return self._each(inputs, states=True)

    def forecast(self, inputs: ArrayLike, steps: int) -> Reals:
        """As `Model.forecast`. The core closes the loop: the beats that advance it carry no data."""
        program, codes = self.model.program, self._encoded(inputs)
        if SWITCH not in program.parameters:
            raise InputError("this model has no feedback: fit it with --ahead 1 --closed-loop")
        if steps < 1 or not len(codes):
            raise InputError("a forecast needs at least one sample to start from, and at least one step")
        self.clear()
        first = self.exchange(codes)[0][-1:]
        self._commit(program.with_parameters({SWITCH: np.array([-1])}))
        rest = self._padded(np.zeros((steps - 1, codes.shape[1]), np.int64), states=False)[0]
        self._commit(program)
        return self.model.decode(np.vstack([first, rest]))

    def train(self, inputs: Data, targets: ArrayLike | None = None, **split: Any) -> Model:
        """Train a readout on the core's states, load it, verify it, and return its model.

        The keywords are those of `retrain`. States that differ from the model's mean a faulty core, and are
        refused. If the core shows no states, the model's stand in.
        """
        if self.model.settings.fixed_readout:
            raise InputError("this model's readout is fixed in its hardware: fit a new model instead")
        dataset, states = self.model.dataset(inputs, targets), None
        self.model.check_channels(dataset)
        if self.shows_states:
            states = [self._checked(u, states=True)[1] for u in dataset.inputs]
        self.load(retrain(self.model, inputs, targets, states=states, **split))
        self.verify(dataset.inputs[0][:_VERIFIED_SAMPLES], states=False)
        return self.model

    def verify(self, inputs: ArrayLike, *, states: bool = True) -> None:
        """Raise CheckError unless the outputs, and the states if they show, equal the model's bit for bit."""
        self._checked(inputs, states and self.shows_states)

    def arm(self, on_frame: bool = False) -> None:
        """Start recording whatever feeds the core, at once or from the next start of a frame."""
        if not self.capture_depth:
            raise InputError("this core has no capture buffer: build it with --capture")
        self._write(registers.CAPTURE_ARM, Trigger.ARM | Trigger.ON_FRAME * on_frame)

    def fetch(self, beats: int | None = None, timeout: float = 10.0) -> Record:
        """Wait until so many beats have been recorded, by default a full buffer, and read them."""
        beats = self.capture_depth if beats is None else beats
        if not 0 < beats <= self.capture_depth:
            raise InputError(f"the capture buffer holds {self.capture_depth} beats: {beats} cannot be read")
        deadline = time.monotonic() + timeout
        while (count := self._read(registers.CAPTURE_COUNT)[0]) < beats:
            if time.monotonic() > deadline:
                raise CheckError(f"{count} of {beats} beats were captured in {timeout:g} s: is the core fed?")
            time.sleep(_POLL_SECONDS)
        record = self._record(*self._unpacked(self._captured(beats), states=True))
        return record._replace(start=self._read(registers.CAPTURE_START)[0])

    def exchange(
        self, codes: Integers, *, states: bool = False, last: bool = False
    ) -> tuple[Integers, Integers]:
        """`feed` in codes: those of the outputs, and those of the states or none."""
        lanes = self._layouts.inputs.samples
        if len(codes) % lanes:
            raise InputError(f"this core takes {lanes} samples at a time, and {len(codes)} are no multiple")
        if states and not self.shows_states:
            raise InputError("this core does not show its states: build it with --capture or --tap")
        # Every stream gets the same samples, so it does not matter whose turn it is.
        beats = self._layouts.inputs.pack(codes).repeat(self.streams, axis=0)
        shape, buffered = self.link.shape, states and not self.link.shape.state
        step = self.capture_depth if buffered else _PIECE_BEATS
        size = sum(layout.width for layout in self._layouts[1 : 2 + states]) // 8
        answers = np.empty((len(beats), size), np.uint8)
        for start in progress(range(0, len(beats), step), "streaming"):
            piece = beats[start : start + step]
            if buffered:
                self.arm()
            replies = self.link.stream(piece.tobytes(), last and start + step >= len(beats))
            rows = np.frombuffer(replies, np.uint8).reshape(len(piece), shape.output + shape.state)
            answers[start : start + step] = (self._captured(len(piece)) if buffered else rows)[:, :size]
        return self._unpacked(answers[:: self.streams], states)

    def _identify(self) -> None:
        identity = registers.ID, registers.HASH, registers.FORMAT, registers.SHAPE, registers.CAPTURE_DEPTH
        magic, found, formats, shape, self.capture_depth = self._read(*identity)
        if magic != registers.MAGIC:
            raise LinkError(f"this is no hwres core: its ID register reads 0x{magic:08X}")
        if found != (due := registers.hash_word(self.model.program)):
            raise CheckError(
                f"the core runs the program {found:08x} and the model is {due:08x}: "
                "build this model, or use the one that the core was built from"
            )
        if formats != registers.format_word(self.model):
            raise CheckError(
                "the core and the model differ in which ports are offset binary: build this model"
            )
        self.streams, lanes = divmod(shape, 1 << 16)
        self._layouts = Layouts.of(self.model, lanes)

    def _read(self, *chosen: Register) -> list[int]:
        return self.link.read(register.address for register in chosen)

    def _write(self, register: Register, word: int) -> None:
        self.link.write([(register.address, word)])

    def _unlike(self, program: Program) -> list[tuple[int, int]]:
        """The writes that would make the staged parameters the program's."""
        staging = registers.parameter_writes(program)[:-1]
        staged = self.link.read(address for address, _ in staging)
        return [write for write, word in zip(staging, staged, strict=True) if write[1] != word]

    def _commit(self, program: Program) -> None:
        *staging, commit = registers.parameter_writes(program)
        self.link.write(staging)
        for address, _ in self._unlike(program):
            raise CheckError(
                f"the parameter at 0x{address:03X} reads back wrong: the old readout stays in use"
            )
        self.link.write([commit])

    def _encoded(self, inputs: ArrayLike) -> Integers:
        codes, clipped = self.model.converter(self.model.checked(inputs))
        self.clipped_inputs += clipped
        return codes

    def _padded(self, codes: Integers, states: bool) -> tuple[Integers, Integers]:
        spare = codes[-1:].repeat(-len(codes) % self._layouts.inputs.samples, axis=0)
        outputs, shown = self.exchange(np.vstack([codes, spare]), states=states)
        return outputs[: len(codes)], shown[: len(codes)]

    def _from_zero(self, codes: Integers, states: bool) -> tuple[Integers, Integers]:
        self.clear()
        return self._padded(codes, states)

    def _checked(self, inputs: ArrayLike, states: bool) -> tuple[Integers, Integers]:
        program, codes = self.model.program, self.model.encode(inputs)
        wires = np.append(program.outputs, program.states) if states else program.outputs
        answers = self._from_zero(codes, states)
        found, due = np.hstack(answers), self.model.runner.run(codes, wires).values
        for sample, k in np.argwhere(found != due)[:1]:
            raise CheckError(
                f"the core differs from the model at sample {sample}: {program.name_of(wires[k])} is "
                f"{found[sample, k]}, not {due[sample, k]}"
            )
        return answers

    def _each(self, inputs: Any, states: bool) -> Any:
        model, delay, results = self.model, self.model.settings.delay, []
        clipped, saturated = self.clipped_inputs, self.counters().saturations
        paired = model.expected.complex and has_complex(inputs) and not (states or model.classes)
        for part in inputs if is_batch(inputs) else [inputs]:
            codes = self._encoded(part)
            record = self._record(*self._from_zero(np.vstack([codes, codes[-1:].repeat(delay, 0)]), states))
            values = (record.outputs if record.states is None else record.states)[delay:]
            results.append(values.view(complex) if paired else values)
        clipped = self.clipped_inputs - clipped
        saturated = (self.counters().saturations - saturated) % (1 << WORD_BITS)
        if clipped or saturated:
            log.warning("%d input values were clipped, and signals saturated in %d beats", clipped, saturated)
        if not is_batch(inputs):
            return results[0]
        return np.array(results) if isinstance(inputs, np.ndarray) else results

    def _captured(self, beats: int) -> NDArray[np.uint8]:
        words = -(-(self._layouts.outputs.width + self._layouts.states.width) // WORD_BITS)
        self._write(registers.CAPTURE_SEEK, 0)
        data = self.link.drain(registers.CAPTURE_DATA.address, beats * words)
        return np.frombuffer(data, np.uint8).reshape(beats, words * WORD_BYTES)

    def _unpacked(self, answers: NDArray[np.uint8], states: bool) -> tuple[Integers, Integers]:
        _, outputs, shown = self._layouts
        split = outputs.width // 8
        codes = outputs.unpack(answers[:, :split])
        return codes, shown.unpack(answers[:, split : split + shown.width // 8]) if states else codes[:, :0]

    def _record(self, outputs: Integers, states: Integers) -> Record:
        program = self.model.program
        return Record(
            self.model.decode(outputs), states * program.lsb[program.states] if states.shape[1] else None
        )


def _hardware(model: Model) -> tuple[str, int]:
    return model.program.digest, registers.format_word(model)
