"""A serial line of eight data bits, no parity and one stop bit. `divisor` is the clocks in a bit."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

FRAME_BITS = 10
LEAST_DIVISOR = 8  # the start is found to within a clock, which then costs an eighth of a bit at most


class Receiver(wiring.Component):  # type: ignore[misc]
    """`valid` is high for one clock with each byte. A byte without its stop bit is dropped."""

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"line": In(1, init=1), "data": Out(8), "valid": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level, before = Signal(init=1), Signal(init=1)
        m.submodules.synchroniser = FFSynchronizer(self.line, level, init=1)
        clocks, bits = Signal(range(self.divisor)), Signal(range(FRAME_BITS + 1))
        m.d.sync += [before.eq(level), self.valid.eq(0), clocks.eq(clocks - 1)]
        with m.If(bits == 0), m.If(before & ~level):
            m.d.sync += [bits.eq(FRAME_BITS), clocks.eq(self.divisor // 2 - 1)]
        with m.Elif(clocks == 0):  # the middle of a bit
            m.d.sync += [bits.eq(bits - 1), clocks.eq(self.divisor - 1)]
            with m.If(bits == 1):
                m.d.sync += self.valid.eq(level)
            with m.Elif((bits == FRAME_BITS) & level):  # a glitch, not a start bit
                m.d.sync += bits.eq(0)
            with m.Else():
                m.d.sync += self.data.eq(Cat(self.data[1:], level))
        return m


class Transmitter(wiring.Component):  # type: ignore[misc]
    """Takes a byte in each clock in which `valid` and `ready` are high."""

    def __init__(self, divisor: int) -> None:
        self.divisor = divisor
        super().__init__({"data": In(8), "valid": In(1), "ready": Out(1), "line": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        clocks, bits, unsent = Signal(range(self.divisor)), Signal(range(FRAME_BITS + 1)), Signal(8)
        m.d.comb += self.ready.eq(bits == 0)
        m.d.sync += clocks.eq(clocks - 1)
        with m.If(self.ready), m.If(self.valid):
            m.d.sync += [self.line.eq(0), unsent.eq(self.data)]
            m.d.sync += [bits.eq(FRAME_BITS), clocks.eq(self.divisor - 1)]
        with m.Elif(clocks == 0):
            m.d.sync += Cat(self.line, unsent).eq(Cat(unsent, 1))
            m.d.sync += [bits.eq(bits - 1), clocks.eq(self.divisor - 1)]
        return m
