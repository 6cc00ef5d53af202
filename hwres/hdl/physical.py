"""The logic round a physical reservoir: a core that masks, a core that reads out, and the timing between.

s_axis -> mask -> dac_data ... the device ... adc_data -> gather -> readout -> m_axis
"""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import fifo, wiring
from amaranth.lib.wiring import In, Out

from hwres.hdl import axi
from hwres.hdl.beats import packed
from hwres.hdl.core import Core
from hwres.model import Model
from hwres.schedule import CoreOptions
from hwres.schedule.layout import Layout
from hwres.schedule.physical import Gathering


class _Readout(Core):
    """An ordinary core with one more register."""

    def __init__(self, model: Model, options: CoreOptions, gathering: Gathering) -> None:
        super().__init__(model, options)
        self._register = gathering.register
        self.register_list.append(self._register)
        self.adc_delay = Signal(gathering.delay_bits, init=gathering.delay)

    def elaborate(self, platform: object) -> Module:
        m, register = super().elaborate(platform), self._register
        m.d.comb += self.registers.values[register].eq(self.adc_delay)
        with m.If(self.registers.written[register]):
            m.d.sync += self.adc_delay.eq(self.registers.write_data)
        return m


class PhysicalCore(wiring.Component):  # type: ignore[misc]
    """One converter sample in every clock. One beat in gives one step of drive and one beat out.

    The device cannot wait, so steps follow each other on a fixed grid. A step for which no input is there,
    or whose result would find no room, idles at the middle of the input range and gives no output.
    A new ADC_DELAY holds the input back until the steps under way have left.
    """

    def __init__(self, mask: Model, readout: Model, gathering: Gathering, options: CoreOptions) -> None:
        self.gathering = gathering
        self.mask = Core(mask, CoreOptions(bare=True, clock=options.clock))
        self.readout = _Readout(readout, options, gathering)
        self.inputs = Layout.of_ports(mask.inputs[:-1])
        self._dac_bits = mask.outputs[0].width
        self._streams = ["m_axis", *(["m_axis_state"] if options.tap else [])]
        members = self.readout.signature.members
        super().__init__(
            {
                "s_axis": In(axi.stream(self.inputs.width)),
                **{name: members[name] for name in (*self._streams, "s_axil")},
                "dac_data": Out(self._dac_bits),
                "adc_data": In(gathering.adc.width),
            }
        )
        longest = self.latency + (1 << gathering.delay_bits) + self.readout.schedule.cycles_per_beat
        self._capacity = longest // gathering.period + 2

    @property
    def dac_latency(self) -> int:
        """Clocks from an accepted beat to its first code on `dac_data`."""
        return self.mask.schedule.latency + 1

    @property
    def latency(self) -> int:
        """Clocks from an accepted beat to its output, without ADC_DELAY."""
        return self.dac_latency + self.gathering.period + self.readout.schedule.latency + 3

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.mask, m.submodules.readout = self.mask, self.readout
        wiring.connect(m, wiring.flipped(self.s_axil), self.readout.s_axil)
        taken = Signal(name="taken")
        m.d.comb += taken.eq(self.s_axis.tvalid & self.s_axis.tready)
        room, empty = zip(*(self._buffer(m, name, taken) for name in self._streams), strict=True)
        delay = Signal.like(self.readout.adc_delay, name="delay_in_use")
        with m.If(Cat(empty).all() & ~taken):
            m.d.sync += delay.eq(self.readout.adc_delay)
        step_ends = self._drive(m, taken)
        m.d.comb += self.s_axis.tready.eq(step_ends & Cat(room).all() & (delay == self.readout.adc_delay))
        self._gather(m, *self._wait(m, taken, delay))
        return m

    def _count(self, m: Module, name: str, restart: Value) -> tuple[Signal, Signal, Value, Value]:
        """The clock within a node, the node, and whether a node and a step end in this clock."""
        hold, nodes = self.gathering.hold, self.gathering.nodes
        phase, node = (
            Signal(range(max(hold, 2)), name=f"{name}_phase"),
            Signal(range(nodes), name=f"{name}_node"),
        )
        node_ends = phase == hold - 1
        step_ends = node_ends & (node == nodes - 1)
        m.d.sync += [
            phase.eq(Mux(node_ends | restart, 0, phase + 1)),
            node.eq(Mux(step_ends | restart, 0, node + node_ends)),
        ]
        return phase, node, node_ends, step_ends

    def _drive(self, m: Module, taken: Signal) -> Value:
        _, node, _, step_ends = self._count(m, "dac", Const(0))
        sample = Signal(self.inputs.width)
        with m.If(step_ends):
            m.d.sync += sample.eq(Mux(taken, self.s_axis.tdata, 0))
        # Until the first code is through the pipeline, the DAC rests at its middle.
        rest = self.mask.layouts.outputs.fields[0].offset_binary << self._dac_bits - 1
        m.d.comb += [
            self.mask.enable.eq(1),
            self.mask.data_in.eq(Cat(sample, node)),
            self.dac_data.eq(Mux(self.mask.valid, self.mask.data_out, rest)),
        ]
        return step_ends

    def _wait(self, m: Module, taken: Signal, delay: Signal) -> tuple[Signal, Value]:
        """A strobe in the clock in which a step's first sample is on `adc_data`, and that step's TLAST."""
        now = Signal(range(self.dac_latency + (1 << len(delay)) + 1))
        m.submodules.waiting = waiting = fifo.SyncFIFO(width=len(now) + 1, depth=self._capacity)
        due, arrives = Signal.like(now, name="due"), Signal(name="arrives")
        m.d.sync += now.eq(now + 1)
        m.d.comb += [
            due.eq(now + delay + self.dac_latency),
            waiting.w_data.eq(Cat(due, self.s_axis.tlast)),
            waiting.w_en.eq(taken),
            arrives.eq(waiting.r_rdy & (waiting.r_data[:-1] == now)),
            waiting.r_en.eq(arrives),
        ]
        return arrives, waiting.r_data[-1]

    def _gather(self, m: Module, arrives: Signal, last: Value) -> None:
        gathering, port = self.gathering, self.readout.s_axis
        phase, _, node_ends, step_ends = self._count(m, "adc", arrives)
        sample, live, live_last = Signal(signed(gathering.adc.width), name="adc_sample"), Signal(), Signal()
        m.d.sync += [
            sample.eq(self.adc_data ^ (gathering.adc.offset_binary << gathering.adc.width - 1)),
            live.eq(arrives | (live & ~step_ends)),
            live_last.eq(Mux(arrives, last, live_last)),
        ]
        window = gathering.window
        before, total = (Signal(signed(gathering.sum_bits), name=name) for name in ("sum_before", "node_sum"))
        inside = Cat(Const(0, window.start), Const(-1, len(window))).bit_select(phase, 1)
        m.d.comb += total.eq(before + Mux(inside, sample, 0))
        m.d.sync += before.eq(Mux(node_ends | arrives, 0, total))
        mean = Cat(Const(0, gathering.width), total)[-gathering.width :]
        earlier = [
            Signal(gathering.width, name=f"node_{k}", reset_less=True) for k in range(gathering.nodes - 1)
        ]
        with m.If(node_ends):
            m.d.sync += Cat(earlier).eq(Cat(*earlier[1:], mean))
        with m.If(port.tready):
            m.d.sync += port.tvalid.eq(0)
        with m.If(live & step_ends):
            beat = packed([code.as_signed() for code in (*earlier, mean)], self.readout.layouts.inputs)
            m.d.sync += [port.tdata.eq(beat), port.tlast.eq(live_last), port.tvalid.eq(1)]

    def _buffer(self, m: Module, name: str, taken: Signal) -> tuple[Value, Value]:
        """Queue an output stream. Returns whether one more step would fit, and whether none is under way."""
        inner, outer = getattr(self.readout, name), getattr(self, name)
        m.submodules[f"{name}_queue"] = queue = fifo.SyncFIFOBuffered(
            width=len(inner.tdata) + 1, depth=self._capacity
        )
        owed = Signal(range(self._capacity + 1), name=f"{name}_owed")
        m.d.sync += owed.eq(owed + taken - (outer.tvalid & outer.tready))
        m.d.comb += [
            queue.w_data.eq(Cat(inner.tdata, inner.tlast)),
            queue.w_en.eq(inner.tvalid),
            inner.tready.eq(1),
            Cat(outer.tdata, outer.tlast).eq(queue.r_data),
            outer.tvalid.eq(queue.r_rdy),
            queue.r_en.eq(outer.tready),
        ]
        return owed < self._capacity, owed == 0
