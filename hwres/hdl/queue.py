"""The output queue, which lets the datapath run without ever being stalled."""

from collections.abc import Callable, Sequence

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from hwres.hdl import axi

Part = tuple[Value, Value]
"""Some bits of a beat's result, and the strobe that is high in the one clock in which they are there."""


def gather(m: Module, parts: Sequence[Part], depth: int, advance: Value) -> list[Value]:
    """Store each part for up to `depth` beats, a power of two. `advance` fetches those of the oldest.

    They are there from the next clock until the next `advance` or, at a depth of 1, the next beat.
    """
    oldest = Signal(range(depth), name="oldest")
    m.d.sync += oldest.eq(Mux(advance, oldest + 1, oldest))
    groups: dict[int, list[int]] = {}
    for k, (_, strobe) in enumerate(parts):
        groups.setdefault(id(strobe), []).append(k)
    stored = {}
    for number, members in enumerate(groups.values()):
        word, strobe = Cat(parts[k][0] for k in members), parts[members[0]][1]
        word = _store(m, f"part{number}", word, strobe, oldest, advance)
        start = 0
        for k in members:
            stored[k] = word[start : start + len(parts[k][0])]
            start += len(stored[k])
    return [stored[k] for k in range(len(parts))]


def _store(m: Module, name: str, word: Value, strobe: Value, oldest: Signal, advance: Value) -> Value:
    if not len(oldest):
        held = Signal(len(word), name=name, reset_less=True)
        m.d.sync += held.eq(Mux(strobe, word, held))
        return held
    # A clocked read, for an iCE40 has only block RAM. It never meets a write at one address.
    store = memory.Memory(shape=len(word), depth=1 << len(oldest), init=[], attrs={"no_rw_check": 1})
    m.submodules[name] = store
    write, read = store.write_port(), store.read_port()
    newest = Signal.like(oldest, name=f"{name}_newest")
    m.d.sync += newest.eq(Mux(strobe, newest + 1, newest))
    m.d.comb += [write.addr.eq(newest), write.data.eq(word), write.en.eq(strobe)]
    m.d.comb += [read.addr.eq(oldest), read.en.eq(advance)]
    return read.data


class Queue(wiring.Component):  # type: ignore[misc]
    """Holds the results of up to `depth` beats, and one more in its read register.

    A beat reserves its place as it enters the core, while `room` is high, so backpressure stops only the
    input: nothing else waits on TREADY. `done` says that the oldest unfinished beat has all its parts; it
    is offered two clocks later. `assemble` turns the stored parts into TDATA and TLAST.
    """

    def __init__(
        self,
        depth: int,
        width: int,
        parts: Sequence[Part],
        assemble: Callable[[list[Value]], tuple[Value, Value]],
    ) -> None:
        self._depth, self._parts, self._assemble = depth, parts, assemble
        super().__init__({"room": Out(1), "reserve": In(1), "done": In(1), "stream": Out(axi.stream(width))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        stream, waiting, advance = self.stream, Signal(name="waiting"), Signal(name="advance")
        reserved, finished = (Signal(range(self._depth + 1), name=name) for name in ("reserved", "finished"))
        m.d.comb += advance.eq(waiting & (stream.tready | ~stream.tvalid))
        for count, up in ((reserved, self.reserve), (finished, self.done)):
            m.d.sync += count.eq(Mux(up != advance, count + Cat(1, advance).as_signed(), count))
        # The flags are registers of their own, so that no comparison lies on a handshake's path.
        full, nearly_full = reserved[-1], reserved[:-1].all()
        m.d.sync += [
            self.room.eq(advance | ~(full | (nearly_full & self.reserve))),
            waiting.eq(self.done | finished[1:].any() | (waiting & ~advance)),
            stream.tvalid.eq(advance | (stream.tvalid & ~stream.tready)),
        ]
        data, last = self._assemble(gather(m, self._parts, self._depth, advance))
        m.d.comb += [stream.tdata.eq(data), stream.tlast.eq(last)]
        return m
