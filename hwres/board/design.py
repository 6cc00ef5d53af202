"""All that a board runs: a core, the UART bridge, and a reset."""

from typing import Any

from amaranth.hdl import ClockDomain, ClockSignal, DomainRenamer, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from hwres.board.boards import Board
from hwres.errors import InputError
from hwres.hdl.bridge import Bridge
from hwres.hdl.core import Core
from hwres.hdl.uart import LEAST_DIVISOR
from hwres.link.packets import BAUD

LEAST_BAUD = 115_200  # below it, simulating the netlist at its pins takes longer than anyone waits
_BAUD_TOLERANCE = 0.02
_RESET_BITS = 10  # 2^10 clocks outlast the microseconds in which an iCE40's block RAM wakes up


class Design(wiring.Component):  # type: ignore[misc]
    """A core behind the serial pins `rx` and `tx`, clocked by the board's oscillator. `led` shows a session.

    It resets itself at power-up. The domain's reset may come from a button, for it is synchronised.
    """

    def __init__(self, core: Core, board: Board, baud: int = BAUD) -> None:
        if core.options.bare or core.options.tap:
            raise InputError("a board's core has buses and no tap: its states leave through --capture")
        self.core, self.board, self.baud = core, board, baud
        widths = len(core.s_axis.tdata), len(core.m_axis.tdata), len(core.s_axil.awaddr)
        self.bridge = Bridge(*widths, divisor(board.hertz, baud))
        held = {port: Out(1) for _, port in board.held_high}
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "led": Out(1)} | held)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.running = running = ClockDomain(local=True)
        pressed, age = Signal(), Signal(_RESET_BITS + 1, reset_less=True)
        m.submodules.button = FFSynchronizer(ResetSignal(), pressed)
        with m.If(pressed):
            m.d.sync += age.eq(0)
        with m.Elif(~age[-1]):
            m.d.sync += age.eq(age + 1)
        m.d.comb += [running.clk.eq(ClockSignal()), running.rst.eq(~age[-1])]

        m.submodules.core = DomainRenamer("running")(self.core)
        m.submodules.bridge = DomainRenamer("running")(self.bridge)
        wiring.connect(m, self.bridge.registers, self.core.s_axil)
        self.connect_streams(m)
        m.d.comb += [
            self.bridge.rx.eq(self.rx),
            self.tx.eq(self.bridge.tx),
            self.led.eq(self.bridge.linked ^ self.board.led_is_inverted),
            *(getattr(self, port).eq(1) for _, port in self.board.held_high),
        ]
        return m

    def connect_streams(self, m: Module) -> None:
        """Samples come from the host. Override this to feed the core from a converter, and capture it."""
        wiring.connect(m, self.bridge.samples, self.core.s_axis)
        wiring.connect(m, self.core.m_axis, self.bridge.results)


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
