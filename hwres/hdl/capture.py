"""The capture buffer: records a core at full rate, for a host that reads at its own."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

WORD = 32


class Capture(wiring.Component):  # type: ignore[misc]
    """Holds up to `depth` consecutive records of `width` bits. It never stalls what it watches.

    Records come at least `cycles_per_beat` clocks apart. A slow core's are written in that many slices,
    since a small chip has few block RAMs to set side by side.

    Members
    -------
    valid, last, data, index
        A record, whether it ends a frame, and the number of its first sample.
    arm, on_frame
        Empty the buffer and record until it is full: from the next clock, or from the next start of a frame.
    count, start
        The records that can be read, and the `index` of the first.
    seek, beat
        Go to the start of a record.
    word, ready, take
        While `ready`, the next 32 bits, lowest first. `take` moves on, from one record into the next.
    """

    def __init__(self, width: int, depth: int, cycles_per_beat: int = 1) -> None:
        self.depth = depth
        self.words = -(-width // WORD)
        # A power of two makes the address a concatenation.
        self.slices = 1 << (min(cycles_per_beat, self.words).bit_length() - 1)
        self.slice_words = -(-self.words // self.slices)
        watched = {"valid": In(1), "last": In(1), "data": In(width), "index": In(WORD)}
        control = {"arm": In(1), "on_frame": In(1), "count": Out(WORD), "start": Out(WORD)}
        reading = {"seek": In(1), "beat": In(WORD), "word": Out(WORD), "ready": Out(1), "take": In(1)}
        super().__init__(watched | control | reading)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        rows = max(self.depth * self.slices, 2)
        m.submodules.records = records = Memory(shape=WORD * self.slice_words, depth=rows, init=[])
        self._record(m, records.write_port())
        self._read(m, records.read_port())
        return m

    def _record(self, m: Module, port: Any) -> None:
        armed, waiting, in_frame = Signal(), Signal(), Signal()
        taken = Signal(range(self.depth + 1))
        written = Signal(range(self.depth * self.slices + 1))
        unwritten = Signal(range(self.slices + 1))
        held = Signal(len(port.data) * self.slices, reset_less=True)
        m.d.comb += [
            port.addr.eq(written),
            port.data.eq(held),
            port.en.eq(unwritten != 0),
            self.count.eq(written >> (self.slices.bit_length() - 1)),
        ]
        with m.If(port.en):
            m.d.sync += [written.eq(written + 1), unwritten.eq(unwritten - 1)]
        if self.slices > 1:
            m.d.sync += held.eq(held >> len(port.data))
        with m.If(self.valid):
            m.d.sync += [held.eq(self.data), in_frame.eq(~self.last)]
            with m.If(armed & ~(waiting & in_frame)):
                m.d.sync += [unwritten.eq(self.slices), taken.eq(taken + 1), waiting.eq(0)]
                m.d.sync += armed.eq(taken != self.depth - 1)
                with m.If(taken == 0):
                    m.d.sync += self.start.eq(self.index)
        with m.If(self.arm):
            m.d.sync += [armed.eq(1), waiting.eq(self.on_frame), taken.eq(0), written.eq(0), unwritten.eq(0)]

    def _read(self, m: Module, port: Any) -> None:
        record, part = Signal(range(self.depth)), Signal(range(self.slices))
        place = Signal(range(self.slice_words))
        last_part, last_place = divmod(self.words - 1, self.slice_words)
        settling = Signal(2)  # a clock for the memory, and one to choose the word
        m.d.comb += [port.addr.eq(record << len(part) | part), self.ready.eq(settling == 0)]
        m.d.sync += [self.word.eq(port.data.word_select(place, WORD)), settling.eq(settling >> 1)]
        with m.If(self.seek):
            m.d.sync += [record.eq(self.beat), part.eq(0), place.eq(0), settling.eq(0b11)]
        with m.Elif(self.take):
            m.d.sync += [place.eq(place + 1), settling.eq(0b11)]
            with m.If((part == last_part) & (place == last_place)):
                m.d.sync += [record.eq(record + 1), part.eq(0), place.eq(0)]
            with m.Elif(place == self.slice_words - 1):
                m.d.sync += [part.eq(part + 1), place.eq(0)]
