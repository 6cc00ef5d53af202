"""The folded core's parameters: staged in one memory, and copied to two pages beside each reader."""

from itertools import groupby

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib.memory import Memory

from hwres.hdl.datapath import Datapath
from hwres.hdl.fold.control import register
from hwres.schedule.cells import wrapped
from hwres.schedule.fold import Folded
from hwres.schedule.fold.units import SMALL_RAM, Store
from hwres.schedule.registers import parameter_codes


def ram(m: Module, name: str, width: int, init: list[int]) -> Memory:
    """A memory in which no word that matters is read in the clock in which it is written."""
    attrs = {"no_rw_check": 1} | ({"ram_style": "block"} if len(init) > SMALL_RAM else {})
    memory = m.submodules[name] = Memory(shape=signed(width), depth=len(init), init=init, attrs=attrs)
    return memory


class Parameters:
    """Writes go to the staged copy and to the idle page. A commit swaps the pages between two beats.

    Once the beats that use the old page have left, it is brought up to date from the staged copy.
    Nothing here has a reset, so that a reset leaves the parameters alone, even in mid-copy.
    """

    def __init__(self, m: Module, schedule: Folded, ports: Datapath) -> None:
        self.m, widths = m, schedule.parameter_widths
        self.codes = parameter_codes(schedule.program)
        self.page = Signal(name="page", reset_less=True)
        if not widths:
            return
        bits = len(ports.index)
        position = Signal(range(-schedule.depth, 1 << bits), name="copy_position", reset_less=True)
        copying = Signal(name="copying", reset_less=True)
        with m.If(ports.commit & ~ports.busy):  # while busy, nothing new can have been staged
            m.d.sync += [self.page.eq(~self.page), position.eq(-schedule.depth), copying.eq(1)]
        with m.Elif(copying):
            m.d.sync += [position.eq(position + 1), copying.eq(position != len(widths) - 1)]
        fetched = register(m, copying & ~position[-1], "copy_fetched")
        fetched_index = register(m, position[:bits], "copy_index")

        staged = ram(m, "staged", max(widths), (self.codes + [0] * (1 << bits))[: 1 << bits])
        reader, writer = staged.read_port(), staged.write_port()
        self.write = register(m, ports.write | fetched, "parameter_write")
        self.index = register(m, Mux(fetched, fetched_index, ports.index), "parameter_index")
        word = Mux(ports.write, _extended(ports.write_data, ports.index, widths), reader.data)
        self.word = register(m, word, "parameter_word", signed(max(widths)))
        m.d.comb += [
            reader.addr.eq(Mux(copying, position[:bits], ports.index)),
            writer.addr.eq(self.index),
            writer.data.eq(self.word),
            writer.en.eq(self.write),
            ports.read_data.eq(self.word),
            ports.busy.eq(copying | fetched),
        ]

    def read(self, name: str, store: Store, address: Value, page: Value) -> Value:
        """The parameter at this address in this page, a clock later."""
        m, bits = self.m, store.depth.bit_length() - 1
        init = [0] * store.depth
        for number in range(store.first, store.last + 1):
            init[number % store.depth] = self.codes[number]
        memory = ram(m, name, store.width, [wrapped(code, store.width) for code in init] * 2)
        reader, writer = memory.read_port(), memory.write_port()
        whole = store.last - store.first + 1 == len(self.codes)
        m.d.comb += [
            reader.addr.eq(Cat(address, page)),
            writer.addr.eq(Cat(self.index[:bits], ~self.page)),
            writer.data.eq(self.word),
            writer.en.eq(self.write & (whole or (self.index >= store.first) & (self.index <= store.last))),
        ]
        return reader.data


def _extended(word: Value, index: Value, widths: list[int]) -> Value:
    """The low bits of a word, as many as the parameter of this index has, sign-extended."""
    value, first = word[: widths[0]].as_signed(), 0
    for width, same in groupby(widths):
        if first:
            value = Mux(index >= first, word[:width].as_signed(), value)
        first += len(list(same))
    return value
