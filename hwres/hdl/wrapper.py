"""A core on three pins, so that a chip with few of them can place it."""

from collections.abc import Mapping

from amaranth.back import rtlil
from amaranth.hdl import Cat, ClockDomain, Instance, Module, Signal

WRAPPER = "hwres_pins"


def wrapped(top: str, clock: str, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> str:
    """RTLIL of a module `WRAPPER` round the module `top`, whose ports have these names and widths.

    A shift register drives every input and a signature register reads every output, so no logic of the core
    is idle, and every port is timed against a flip-flop. That costs one for each bit, and a LUT per output.
    """
    m = Module()
    m.domains.sync = domain = ClockDomain(reset_less=True)
    serial_in, serial_out = Signal(name="serial_in"), Signal(name="serial_out")
    driven = {name: Signal(width, name=name) for name, width in inputs.items()}
    read = {name: Signal(width, name=name) for name, width in outputs.items()}
    stimulus, response = Cat(*driven.values()), Cat(*read.values())
    signature = Signal(len(response))
    m.d.sync += [stimulus.eq(Cat(serial_in, stimulus)), signature.eq(Cat(stimulus[-1], signature) ^ response)]
    m.d.comb += serial_out.eq(signature[-1])
    ports = [("i", name, signal) for name, signal in {clock: domain.clk, **driven}.items()]
    m.submodules.core = Instance(top, *ports, *(("o", name, signal) for name, signal in read.items()))
    return str(rtlil.convert(m, name=WRAPPER, ports=[domain.clk, serial_in, serial_out], emit_src=False))
