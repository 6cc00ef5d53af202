"""All that a board runs: a core, the UART bridge, and a reset."""

from typing import Any

from amaranth.back import verilog
from amaranth.hdl import ClockDomain, Instance, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from hwres.board.boards import Board
from hwres.errors import InputError
from hwres.hdl.bridge import Bridge
from hwres.hdl.core import Core
from hwres.hdl.uart import LEAST_DIVISOR
from hwres.hdl.verilog import convert
from hwres.link.packets import BAUD

TOP, INNER = "hwres_board", "hwres_bridged"
LEAST_BAUD = 115_200  # below it, simulating the netlist at its pins takes longer than anyone waits
_BAUD_TOLERANCE = 0.02
RESET_CLOCKS = 1 << 10  # outlasts the microseconds in which an iCE40's block RAM wakes up


class Design(wiring.Component):  # type: ignore[misc]
    """A core behind the serial pins `rx` and `tx`, on the board's oscillator. `linked` shows a session."""

    def __init__(self, core: Core, board: Board, baud: int = BAUD) -> None:
        if core.options.bare or core.options.tap:
            raise InputError("a board's core has buses and no tap: its states leave through --capture")
        self.core, self.board, self.baud = core, board, baud
        widths = len(core.s_axis.tdata), len(core.m_axis.tdata), len(core.s_axil.awaddr)
        self.bridge = Bridge(*widths, divisor(board.hertz, baud))
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "linked": Out(1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.core, m.submodules.bridge = self.core, self.bridge
        wiring.connect(m, self.bridge.registers, self.core.s_axil)
        self.connect_streams(m)
        m.d.comb += [
            self.bridge.rx.eq(self.rx),
            self.tx.eq(self.bridge.tx),
            self.linked.eq(self.bridge.linked),
        ]
        return m

    def connect_streams(self, m: Module) -> None:
        """Samples come from the host. Override this to feed the core from a converter, and capture it."""
        m.d.comb += self.bridge.feeds.eq(1)
        wiring.connect(m, self.bridge.samples, self.core.s_axis)
        wiring.connect(m, self.core.m_axis, self.bridge.results)

    def verilog(self) -> str:
        """The module INNER, which is this design, and TOP, which sets it on the board's pins."""
        return convert(self, INNER) + _top(self.board)


def _top(board: Board) -> str:
    """Holds the design in reset after power-up, and after the button is let go."""
    m, pins = Module(), {name: Signal(name=name) for name in board.pins}
    m.domains.sync = domain = ClockDomain(reset_less=True)
    released, linked, age = Signal(), Signal(), Signal(RESET_CLOCKS.bit_length())
    m.submodules.button = FFSynchronizer(pins["button"], released)
    with m.If(~released):
        m.d.sync += age.eq(0)
    with m.Elif(~age[-1]):
        m.d.sync += age.eq(age + 1)
    m.submodules.bridged = Instance(
        INNER, i_aclk=pins["clock"], i_aresetn=age[-1], i_rx=pins["rx"], o_tx=pins["tx"], o_linked=linked
    )
    m.d.comb += [domain.clk.eq(pins["clock"]), pins["led"].eq(linked ^ board.led_is_inverted)]
    m.d.comb += [pins[port].eq(1) for _, port in board.held_high]
    return str(verilog.convert(m, name=TOP, ports=list(pins.values()), emit_src=False))


def divisor(hertz: int, baud: int) -> int:
    """The clocks in a bit."""
    if not LEAST_BAUD <= baud <= hertz / LEAST_DIVISOR:
        raise InputError(f"--baud must lie between {LEAST_BAUD} and {hertz // LEAST_DIVISOR}, not {baud}")
    clocks = round(hertz / baud)
    if abs(hertz / clocks / baud - 1) > _BAUD_TOLERANCE:
        raise InputError(
            f"a clock of {hertz / 1e6:g} MHz cannot make {baud} baud: {hertz // clocks} is nearest"
        )
    return clocks
