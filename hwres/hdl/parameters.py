"""The staged parameters of a parallel datapath."""

from itertools import groupby

from amaranth.hdl import Module, Mux, Signal, signed
from amaranth.lib import memory

from hwres.graph import Op
from hwres.hdl.datapath import Datapath
from hwres.schedule.registers import parameter_codes


def staged_parameters(m: Module, datapath: Datapath, used: set[int]) -> dict[int, Signal]:
    """Serve the parameter port. Returns a register for each parameter whose number is in `used`."""
    program = datapath.schedule.program
    wires, codes = program.wires_with(Op.PARAMETER).tolist(), parameter_codes(program)
    if not wires or datapath.schedule.options.bare:
        return {}
    widths = program.width[wires].tolist()
    staged = {}
    for k in sorted(used):
        name = f"{program.name_of(wires[k])}_staged"
        staged[k] = Signal(signed(widths[k]), init=codes[k], name=name, reset_less=True)
        with m.If(datapath.write & (datapath.index == k)):
            m.d.sync += staged[k].eq(datapath.write_data)
    _read_back(m, datapath, widths, codes)
    return staged


def _read_back(m: Module, datapath: Datapath, widths: list[int], codes: list[int]) -> None:
    """Reads come from a copy in memory, which costs far less than a multiplexer over the registers."""
    copy = memory.Memory(shape=signed(max(widths)), depth=1 << len(datapath.index), init=codes)
    m.submodules.parameter_copy = copy
    write, read = copy.write_port(), copy.read_port()
    m.d.comb += [
        write.addr.eq(datapath.index),
        write.data.eq(datapath.write_data),
        write.en.eq(datapath.write),
        read.addr.eq(datapath.index),
        read.en.eq(~datapath.write),
    ]
    word = Signal.like(read.data, name="parameter_word", reset_less=True)
    m.d.sync += word.eq(read.data)
    value, first = word[: widths[0]].as_signed(), 0
    for width, run in groupby(widths):
        if first:
            reached = Signal(name=f"parameter_from_{first}", reset_less=True)
            m.d.sync += reached.eq(datapath.index >= first)
            value = Mux(reached, word[:width].as_signed(), value)
        first += len(list(run))
    m.d.comb += datapath.read_data.eq(value)
