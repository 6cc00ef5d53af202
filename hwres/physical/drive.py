"""The waveform that drives a physical reservoir, one virtual node after another.

    idle | opening marker | idle | masked steps | ... once for each repeat ... | closing marker | idle

Levels are shares of the DAC's full scale. The masking is a program, so a generator and the exported
core give the same codes.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from hwres.data import Expected
from hwres.errors import InputError
from hwres.families.settings import CUSTOM, Settings
from hwres.files import PathName
from hwres.fixed import Port, quantize
from hwres.graph import Builder
from hwres.graph.netlist import MAX_TABLE, Integers, Reals
from hwres.graph.validity import ensure
from hwres.model import Model
from hwres.model.arrays import recording

Mask = Literal["binary", "uniform"]

FORMAT_VERSION = 1
MARKER_CHIPS = 512
MARKER_LEVEL = 0.75  # against idle, not against its negative, which an even nonlinearity would hide
INPUT_BITS = 16
MAX_SAMPLES = 1 << 28
_GRANULE = 64  # many generators take only lengths that are a multiple of a power of two
_TABLE_STEPS = 256


@dataclass(frozen=True)
class Drive:
    """All that capture needs to know of a waveform: its manifest.

    `mask` has a row for each node and a column for each input. `parts` are the ranges of steps that are
    played apart, because of the generator's memory; each but the first starts `overlap` steps early.
    """

    rate: float
    hold: int
    mask: tuple[tuple[float, ...], ...]
    ranges: tuple[tuple[float, float], ...]
    parts: tuple[tuple[int, int], ...]
    bits: int = 14
    offset_binary: bool = False
    repeats: int = 1
    overlap: int = 0
    table: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        ensure(0 < self.rate < np.inf, "the rate must be positive")
        counts = (self.hold, self.repeats, self.bits, self.overlap, *np.ravel(self.parts))
        ensure(
            all(isinstance(n, int | np.integer) and n >= 0 for n in counts), "counts must be whole numbers"
        )
        ensure(self.parts and all(first < last for first, last in self.parts), "a part has no steps")
        ensure(self.hold >= 1 and self.repeats >= 1, "hold and repeats must be at least 1")
        ensure(1 <= self.nodes <= MAX_TABLE, f"a drive has 1 to {MAX_TABLE:,} nodes, not {self.nodes:,}")
        ensure(2 <= self.bits <= 24, f"a DAC has 2 to 24 bits, not {self.bits}")
        ensure(np.shape(self.mask)[1:] == (len(self.ranges),), "the mask needs one column for each input")
        ensure(
            np.abs(self.mask).sum(axis=1).max() <= 1 + 1e-9, "the mask would drive the DAC past full scale"
        )

    @property
    def nodes(self) -> int:
        return len(self.mask)

    @property
    def steps(self) -> int:
        return self.parts[-1][1]

    @property
    def ports(self) -> tuple[Port, ...]:
        return tuple(Port.spanning(f"u{k + 1}", INPUT_BITS, *ends) for k, ends in enumerate(self.ranges))

    @property
    def dac(self) -> Port:
        return Port.spanning("dac", self.bits, -1, 1, self.offset_binary)

    @property
    def guard(self) -> int:
        """Idle nodes on each side of a marker."""
        return 2 * self.nodes + 16

    @property
    def preamble(self) -> int:
        """Nodes before the first step."""
        return MARKER_CHIPS + 2 * self.guard

    def period(self, part: int) -> int:
        """Nodes from one marker to the next."""
        first, last = self.parts[part]
        return self.preamble + (last - first) * self.nodes

    def samples(self, part: int) -> int:
        """The length of a part's waveform."""
        played = (self.repeats * self.period(part) + self.preamble) * self.hold
        return played + -played % _GRANULE

    def marker(self, part: int, closing: bool) -> Reals:
        """Chips of 0 or 1, one for each node: the same on every machine, and different in each part."""
        noise = hashlib.shake_128(f"hwres {part} {closing}".encode()).digest(MARKER_CHIPS // 8)
        return np.unpackbits(np.frombuffer(noise, np.uint8)).astype(float)

    @cached_property
    def masking(self) -> Model:
        """From a step's input codes and a node's number to that node's DAC code. It has no readout."""
        g = Builder()
        inputs = g.input("u", len(self.ranges), bits=INPUT_BITS)
        number = Port("node", max(self.nodes - 1, 1).bit_length() + 1, 1.0)
        node = g.input("node", 1, peak=number.full_scale, bits=number.width)
        weights = [g.table("mask", node, column) for column in np.transpose(self.mask)]
        level = sum((weight * inputs[k] for k, weight in enumerate(weights[1:], 1)), weights[0] * inputs[0])
        if self.table:
            wanted = g.sum("wanted", level, peak=2)
            index = (wanted + 1) * ((len(self.table) - 1) / 2) - 0.5
            grid = np.linspace(-1, 1, len(self.table))
            slopes = np.diff(self.table) / np.diff(grid)
            intercepts = self.table[:-1] - slopes * grid[:-1]
            level = g.table("slope", index, slopes) * wanted + g.table("intercept", index, intercepts)
        code = g.sum("dac", level, peak=1, bits=self.bits, clip=True)
        graph, ports = g.build(states=code, outputs=code), (*self.ports, number)
        ranges, expected = np.array([*self.ranges, (0, self.nodes)]), Expected(inputs=len(ports), targets=1)
        settings, no_weights = Settings(family=CUSTOM), np.zeros((1, 1), bool)
        return Model(graph, quantize(graph), ports, (self.dac,), ranges, expected, settings, no_weights)

    def encode(self, inputs: ArrayLike) -> Integers:
        values = recording(inputs, "inputs")
        ensure(values.shape[1] == len(self.ranges), f"the drive has {len(self.ranges)} inputs")
        low, high = np.transpose(self.ranges)
        outside = np.count_nonzero((values < low) | (values > high))
        ensure(not outside, f"{outside:,} input values lie outside the drive's range: widen --input-range")
        return np.column_stack([port.encode(u) for port, u in zip(self.ports, values.T, strict=True)])

    def masked(self, input_codes: Integers) -> Integers:
        """The DAC's code for each step and node."""
        nodes = np.tile(np.arange(self.nodes), len(input_codes))
        beats = np.column_stack([np.repeat(input_codes, self.nodes, axis=0), nodes])
        return self.masking.runner.run(beats).values.reshape(-1, self.nodes)

    def codes(self, inputs: ArrayLike, part: int = 0) -> Integers:
        """The waveform of one part, as two's-complement DAC codes."""
        steps = self.encode(inputs)
        ensure(len(steps) == self.steps, f"the drive was made for {self.steps:,} steps, not {len(steps):,}")
        table = self.table or (-1.0, 1.0)
        levels = self.dac.encode(np.interp([0, MARKER_LEVEL], np.linspace(-1, 1, len(table)), table))
        opening, closing = (
            levels[np.pad(self.marker(part, end).astype(int), self.guard)] for end in (False, True)
        )
        body = self.masked(steps[slice(*self.parts[part])]).ravel()
        samples = np.repeat(np.concatenate([*[opening, body] * self.repeats, closing]), self.hold)
        return np.pad(samples, (0, self.samples(part) - len(samples)), "edge")

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}) + "\n"

    @classmethod
    def load(cls, path: PathName) -> "Drive":
        try:
            fields = json.loads(Path(path).read_text(encoding="utf-8"))
            ensure(fields.pop("format_version") == FORMAT_VERSION, "it is of another version")
            nested = {key: tuple(map(tuple, fields[key])) for key in ("mask", "ranges", "parts")}
            return cls(**fields | nested | {"table": tuple(fields["table"])})
        except (OSError, ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"{path} cannot be read as a drive's manifest: {error}") from error


def plan(
    inputs: ArrayLike,
    *,
    rate: float,
    nodes: int | None = None,
    hold: int = 8,
    mask: Mask | ArrayLike = "uniform",
    seed: int = 0,
    bits: int = 14,
    offset_binary: bool = False,
    repeats: int = 1,
    memory: int | None = None,
    overlap: int = 50,
    input_range: tuple[float, float] | None = None,
    response: ArrayLike | None = None,
) -> Drive:
    """Plan the drive for a series, at `rate` samples a second and `hold` samples for each node.

    `response` has two columns, drive levels and what the modulator makes of them, and is undone.
    """
    values = recording(inputs, "inputs")
    ensure(len(values), "there is no input")
    low, high = (values.min(axis=0), values.max(axis=0)) if input_range is None else input_range
    ensure(np.all(np.less(low, high)), "the input is constant, or its range is empty")
    ensure(np.all((low <= values) & (values <= high)), "the input leaves the range that was given")
    ranges = np.column_stack([np.broadcast_to(end, values.shape[1]) for end in (low, high)])
    drive = Drive(
        rate=rate,
        hold=hold,
        mask=tuple(map(tuple, _mask(mask, nodes, values.shape[1], seed).tolist())),
        ranges=tuple(map(tuple, ranges.astype(float).tolist())),
        parts=((0, len(values)),),
        bits=bits,
        offset_binary=offset_binary,
        repeats=repeats,
        table=() if response is None else _inverse(recording(response, "response values")),
    )
    needed = drive.samples(0)
    ensure(needed <= MAX_SAMPLES, f"{needed:,} samples are more than the limit of {MAX_SAMPLES:,}")
    usable = needed if memory is None else memory - memory % _GRANULE
    return drive if needed <= usable else _split(drive, usable, overlap)


def _mask(mask: Mask | ArrayLike, nodes: int | None, inputs: int, seed: int) -> Reals:
    if not isinstance(mask, str):
        table = recording(mask, "mask values")
        ensure(
            nodes in (None, len(table)), f"the mask has {len(table)} rows, not one for each of {nodes} nodes"
        )
        return table
    nodes = 50 if nodes is None else nodes
    ensure(mask in ("binary", "uniform"), f"a mask is binary, uniform or a table of numbers, not {mask!r}")
    ensure(1 <= nodes <= MAX_TABLE, f"a drive has 1 to {MAX_TABLE:,} nodes, not {nodes:,}")
    drawn = np.random.default_rng(seed).uniform(-1, 1, (nodes, inputs))
    return np.asarray((np.sign(drawn) if mask == "binary" else drawn) / inputs)


def _inverse(response: Reals) -> tuple[float, ...]:
    """The drive levels that give evenly spaced responses."""
    ensure(response.shape[1] == 2 and len(response) > 1, "the response needs two columns: level and response")
    levels, outputs = response[np.argsort(response[:, 0])].T
    ensure(np.abs(levels).max() <= 1, "the response's levels are shares of full scale, from -1 to 1")
    outputs = outputs * np.sign(outputs[-1] - outputs[0])
    ensure(
        np.all(np.diff(outputs) > 0), "the response must rise, or fall, all the way: cut it to where it does"
    )
    return tuple(np.interp(np.linspace(outputs[0], outputs[-1], _TABLE_STEPS + 1), outputs, levels).tolist())


def _split(drive: Drive, memory: int, overlap: int) -> Drive:
    room = ((memory // drive.hold - drive.preamble) // drive.repeats - drive.preamble) // drive.nodes
    ensure(
        0 <= 2 * overlap < room,
        f"{memory:,} samples of memory hold {max(room, 0)} steps, too few to overlap by {overlap}: "
        "use fewer nodes or repeats, or a shorter hold or overlap",
    )
    starts = range(0, drive.steps - overlap, room - overlap)
    return replace(drive, parts=tuple((at, min(at + room, drive.steps)) for at in starts), overlap=overlap)
