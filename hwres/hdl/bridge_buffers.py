"""The bridge's two packet buffers, which take off and put on the framing of `hwres.link.packets`."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.crc.catalog import CRC32_ISO_HDLC
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from hwres.link.packets import CHECKSUM_BYTES, ESCAPE, ESCAPE_FLIP, FLAG, OVERHEAD


class Inbox(wiring.Component):  # type: ignore[misc]
    """Collects a request from `byte` and `arrived`, and is `full` only once its checksum holds.

    It then shows the first of the `unread` bytes as `data`, moves on with `take`, and ignores the line
    until `release`. Nothing of a damaged or overlong packet is ever shown.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        line = {"byte": In(8), "arrived": In(1)}
        packet = {"full": Out(1), "unread": Out(range(size + 1)), "data": Out(8)}
        super().__init__(line | packet | {"take": In(1), "release": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.packet = packet = Memory(shape=8, depth=self.size, init=[])
        m.submodules.checksum = checksum = CRC32_ISO_HDLC(data_width=8).create()
        write, read = packet.write_port(), packet.read_port()
        length, position, escaped = Signal(range(self.size + 2)), Signal(range(self.size)), Signal()
        m.d.comb += [
            write.addr.eq(length),
            write.data.eq(self.byte ^ Mux(escaped, ESCAPE_FLIP, 0)),
            checksum.data.eq(write.data),
            checksum.valid.eq(write.en),
            read.addr.eq(position + self.take),
            self.data.eq(read.data),
        ]
        with m.If(self.arrived & ~self.full):
            m.d.sync += escaped.eq(self.byte == ESCAPE)
            with m.If(self.byte == FLAG):
                whole = checksum.match_detected & (length >= OVERHEAD) & (length <= self.size)
                m.d.sync += [self.full.eq(whole), self.unread.eq(length - CHECKSUM_BYTES), length.eq(0)]
                m.d.comb += checksum.start.eq(1)
            with m.Elif((self.byte != ESCAPE) & (length <= self.size)):
                m.d.comb += write.en.eq(1)
                m.d.sync += length.eq(length + 1)
        with m.If(self.take):
            m.d.sync += [position.eq(position + 1), self.unread.eq(self.unread - 1)]
        with m.If(self.release):
            m.d.sync += [self.full.eq(0), position.eq(0)]
        return m


class Outbox(wiring.Component):  # type: ignore[misc]
    """Holds a reply: `erase` it, `put` its `data`, then `send` it as often as it is asked for.

    While `busy`, it offers the frame as `byte` and `offered`, and moves on when the line has `taken` one.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        packet = {"erase": In(1), "data": In(8), "put": In(1), "send": In(1), "busy": Out(1)}
        super().__init__(packet | {"byte": Out(8), "offered": Out(1), "taken": In(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.packet = packet = Memory(shape=8, depth=self.size, init=[])
        m.submodules.checksum = checksum = CRC32_ISO_HDLC(data_width=8).create()
        write, read = packet.write_port(), packet.read_port()
        length, position = Signal(range(self.size + 1)), Signal(range(self.size + 1))
        trailing, current = Signal(range(CHECKSUM_BYTES + 1)), Signal(8)
        m.d.comb += [write.addr.eq(length), write.data.eq(self.data), write.en.eq(self.put)]
        m.d.comb += [checksum.start.eq(self.erase), checksum.data.eq(self.data), checksum.valid.eq(self.put)]
        m.d.comb += read.addr.eq(position)
        m.d.sync += length.eq(Mux(self.erase, 0, length + self.put))

        def offer(byte: Any, then: str) -> None:
            m.d.comb += [self.byte.eq(byte), self.offered.eq(1)]
            with m.If(self.taken):
                m.next = then

        with m.FSM() as sending:
            with m.State("idle"), m.If(self.send):
                m.d.sync += [position.eq(0), trailing.eq(0)]
                m.next = "open"
            with m.State("open"):
                offer(FLAG, "fetch")
            with m.State("fetch"):
                m.next = "inspect"
                with m.If(position != length):
                    m.d.sync += [current.eq(read.data), position.eq(position + 1)]
                with m.Elif(trailing != CHECKSUM_BYTES):
                    m.d.sync += [current.eq(checksum.crc.word_select(trailing, 8)), trailing.eq(trailing + 1)]
                with m.Else():
                    m.next = "close"
            with m.State("inspect"):
                with m.If(current.matches(FLAG, ESCAPE)):
                    offer(ESCAPE, "escaped")
                with m.Else():
                    offer(current, "fetch")
            with m.State("escaped"):
                offer(current ^ ESCAPE_FLIP, "fetch")
            with m.State("close"):
                offer(FLAG, "idle")
        m.d.comb += self.busy.eq(~sending.ongoing("idle"))
        return m
