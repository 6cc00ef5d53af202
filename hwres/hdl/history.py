"""Delays in a parallel datapath: registers and memories that move only when a beat passes."""

from dataclasses import dataclass

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import memory

from hwres.schedule.cells import Cell


@dataclass(frozen=True)
class History:
    """The history at one stage, with that stage's flags. A clear wins over the beat that it comes with."""

    m: Module
    name: str
    streams: int
    valid: Signal
    last: Signal
    clear: Signal

    def shift(self, register: Signal, newer: Value, lag: int) -> None:
        """Drive the register that holds `lag`. Those that a beat's own stream moves into obey `last`."""
        own = self.streams > 1 and (lag - 1) % self.streams == 0
        cleared = self.clear | self.last if own else self.clear
        self.m.d.sync += register.eq(Mux(cleared, 0, Mux(self.valid, newer, register)))

    def next_age(self, longest_lag: int) -> Value:
        """The beats that the next beat's stream has had since its clear, counted as far as any lag needs."""
        width = (longest_lag // self.streams).bit_length() + 1
        lags = range(1, self.streams + 1)
        ages = [Signal(width, name=f"age_{self.name}_lag{lag}", reset_less=True) for lag in lags]
        older = Signal(width, name=f"age_{self.name}")
        self.m.d.comb += older.eq(ages[-1] + ~ages[-1][-1])
        for lag, register, newer in zip(lags, ages, [older, *ages], strict=False):
            self.shift(register, newer, lag)
        return [older, *ages][-2]

    def through_memory(self, cell: Cell, newer: Value, next_age: Value) -> Value:
        """What the next beat is to find in a MEMORY cell. Memory cannot be cleared, so age masks it."""
        m = self.m
        stored = cell.length - 2  # the memory's read register and the cell's own hold one beat each
        address = Signal(stored.bit_length(), name=f"{cell.name}_address", reset_less=True)
        # The ports never share an address, which synthesis cannot see and would guard against.
        ring = memory.Memory(shape=newer.shape(), depth=1 << len(address), init=[], attrs={"no_rw_check": 1})
        m.submodules[f"{cell.name}_ring"] = ring
        write, read = ring.write_port(), ring.read_port()
        m.d.sync += address.eq(Mux(self.valid, address + 1, address))
        m.d.comb += [
            write.addr.eq(address),
            write.data.eq(newer),
            write.en.eq(self.valid),
            read.addr.eq(address - stored),
            read.en.eq(self.valid),
        ]
        return Mux(next_age >= cell.value // self.streams, read.data, 0)
