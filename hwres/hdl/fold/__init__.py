"""The folded datapath: lanes, banks and finishers. `schedule.fold.machine` gives their timing."""

from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib.memory import Memory as Rom

from hwres.hdl.datapath import Datapath, Probe
from hwres.hdl.fold.control import Control, named, register
from hwres.hdl.fold.parameters import Parameters, ram
from hwres.hdl.operations import choose
from hwres.schedule.fold import Folded
from hwres.schedule.fold.jobs import Source, limb_count
from hwres.schedule.fold.units import Finisher, Lane, Memory, Port


class FoldedDatapath(Datapath):
    """Takes a beat every `cycles_per_beat` clocks, or at once when idle. No beat waits for a later one."""

    schedule: Folded

    def __init__(self, schedule: Folded) -> None:
        super().__init__(schedule)
        widths = schedule.program.width[schedule.program.states].tolist()
        self.probes = [
            state and Probe(Signal(signed(width), name=f"state_{k}"), Signal(name=f"state_{k}_strobe"))
            for k, (state, width) in enumerate(zip(schedule.states, widths, strict=True))
        ]

    def elaborate(self, platform: Any) -> Module:
        return _Machine(self).m


class _Bus:
    """A finisher's result: whole in its first clock, then limb by limb."""

    def __init__(self, name: str, finisher: Finisher, schedule: Folded) -> None:
        self.result = Signal(
            signed(max(finisher.width, schedule.word)), name=f"{name}_result", reset_less=True
        )
        self.limb = Signal(schedule.word, name=f"{name}_limb")
        self.count = Signal(schedule.count_bits, name=f"{name}_count", reset_less=True)
        self.real = Signal(name=f"{name}_real", reset_less=True)


class _Machine:
    def __init__(self, ports: FoldedDatapath) -> None:
        self.m = m = Module()
        self.schedule, self.word = schedule, _ = ports.schedule, ports.schedule.word
        self.control = Control(m, schedule)
        self.parameters = Parameters(m, schedule, ports)
        self.control.sequence(ports.valid, ports.last, ports.clear, self.parameters.page)
        m.d.comb += ports.ready.eq(self.control.ready)
        self.inputs = [self._latched(port, self.control.ready, f"held_{port.name}") for port in ports.inputs]
        self.buses = [
            _Bus(f"finisher_{k}", finisher, schedule) for k, finisher in enumerate(schedule.finishers)
        ]
        sums = [self._lane(f"lane_{k}", lane) for k, lane in enumerate(schedule.lanes)]
        clamped = [
            self._finisher(f"finisher_{k}", finisher, [sums[lane] for lane in finisher.lanes], bus)
            for k, (finisher, bus) in enumerate(zip(schedule.finishers, self.buses, strict=True))
        ]
        self._hand_over(ports, clamped)

    def _latched(self, value: Value, enable: Value, name: str) -> Signal:
        held = Signal(value.shape(), name=name, reset_less=True)
        with self.m.If(enable):
            self.m.d.sync += held.eq(value)
        return held

    def _lane(self, name: str, lane: Lane) -> tuple[Signal, Signal]:
        """The lane's accumulator, and the amount by which a finisher is to shift it."""
        m, control = self.m, self.control
        contexts = [control.contexts[stage].as_value() for stage in lane.stage.options]
        context = register(m, choose(control[lane.stage.select], contexts), f"{name}_context", control.layout)
        page = register(m, context.page, f"{name}_page")
        left, right = (
            self._operand(f"{name}_{side}", port, context.count, page)
            for side, port in zip(("left", "right"), lane.ports, strict=True)
        )
        if lane.lag:
            # An AND, since a multiplexer would become a reset, which the registers of some DSP blocks lack.
            begun = register(m, register(m, context.age >= control[lane.lag], f"{name}_old"), f"{name}_begun")
            right &= begun.replicate(self.word)
        left, right = (
            register(m, operand, f"{name}_{side}", signed(self.word))
            for side, operand in (("left", left), ("right", right))
        )
        product = register(m, left * right, f"{name}_product")
        term = choose(control[lane.shift.select], [product.shift_left(shift) for shift in lane.shift.options])
        carry = Const(0, 1)
        if lane.negative:  # -x is ~x + 1
            term = Mux(control[lane.negative], ~term, term)
            carry = register(m, control[lane.negative], f"{name}_carry")
        term = (register if lane.aligns else named)(m, term, f"{name}_term", signed(lane.sum_bits))

        total = Signal(signed(lane.sum_bits), name=f"{name}_sum", reset_less=True)
        first = control[lane.first]
        if lane.negative:
            m.d.sync += total.eq((Cat(carry, Mux(first, 0, total)) + Cat(carry, term))[1:])
        else:
            m.d.sync += total.eq(Mux(first, term, total + term))
        return total, self._latched(total[: lane.amount_bits], control[lane.keeps_amount], f"{name}_amount")

    def _operand(self, name: str, port: Port, count: Value, page: Value) -> Value:
        control = self.control
        stored = port.memory and self._bank(f"{name}_bank", port.memory, count)
        parameter = port.store and self.parameters.read(
            f"{name}_store", port.store, control[port.store.address], page
        )
        options = []
        for source, which, limb in port.source.options:
            if source is Source.STORED:
                options.append(stored)
            elif source is Source.CONSTANT:
                options.append(control[port.constant].as_signed())
            elif source is Source.PARAMETER:
                options.append(self._limb(parameter, limb, top=bool(which)))
            else:
                held = self.inputs[which]
                options.append(self._limb(held, limb, top=limb == limb_count(len(held), self.word) - 1))
        return named(
            self.m, choose(control[port.source.select], options), f"{name}_chosen", signed(self.word)
        )

    def _limb(self, value: Value, limb: int, top: bool) -> Value:
        rest = value.shift_right(limb * (self.word - 1))
        return rest if top else rest[: self.word - 1]

    def _bank(self, name: str, bank: Memory, count: Value) -> Value:
        m, control = self.m, self.control
        memory = ram(m, name, self.word, [0] * bank.depth)
        reader, writer = memory.read_port(), memory.write_port()
        offset, mask = control[bank.read.offset], control[bank.read.mask]
        ring = (offset[: len(mask)] + count) & mask | offset[: len(mask)] & ~mask
        m.d.comb += reader.addr.eq(
            register(m, Cat(ring[: len(mask)], offset[len(mask) :]), f"{name}_address")
        )

        buses = [Cat(bus.limb, bus.count, bus.real) for bus in (self.buses[k] for k in bank.finisher.options)]
        bus = named(m, choose(control[bank.finisher.select], buses), f"{name}_bus")
        address = control[bank.write.offset] | bus[self.word : -1] & control[bank.write.mask]
        write = Cat(bus[-1] & control[bank.enable], bus[: self.word], address)
        machine = self.schedule.machine
        if machine.write > machine.result:
            write = register(m, write, f"{name}_write")
        m.d.comb += Cat(writer.en, writer.data, writer.addr).eq(write)
        return reader.data

    def _finisher(
        self, name: str, finisher: Finisher, lanes: list[tuple[Signal, Signal]], bus: _Bus
    ) -> Value:
        """Drive the bus. Returns whether the last clock's value was clamped."""
        m, control = self.m, self.control
        rounded = self._rounded(name, finisher, lanes)
        value, overflow = rounded, Const(0, 1)
        if finisher.guard:
            guard, sign = control[finisher.guard], rounded[-1]
            overflow = named(
                m, ((rounded[:-1] ^ sign.replicate(len(guard))) & guard).any(), f"{name}_overflow"
            )
            value = Mux(overflow, Cat(Mux(sign, guard, ~guard), sign).as_signed(), rounded)
        if finisher.rectifies:
            value = Mux(control[finisher.rectifies] & rounded[-1], 0, value)
        if self.schedule.machine.tables:
            value = self._looked_up(name, finisher, named(m, value, f"{name}_clamped"))
        select = control[finisher.stage.select]
        m.d.sync += [
            bus.result.eq(Mux(control[finisher.loads], value, bus.result.shift_right(self.word - 1))),
            bus.count.eq(choose(select, [control.contexts[stage].count for stage in finisher.stage.options])),
            bus.real.eq(choose(select, [control.real[stage] for stage in finisher.stage.options])),
        ]
        top = bus.result[self.word - 1] & control[finisher.top_limb]
        m.d.comb += bus.limb.eq(Cat(bus.result[: self.word - 1], top))
        return register(m, overflow, f"{name}_saturated")

    def _rounded(self, name: str, finisher: Finisher, lanes: list[tuple[Signal, Signal]]) -> Signal:
        m, control = self.m, self.control
        sums = [total for total, _ in lanes]
        amounts = [amount.as_signed() if len(amount) else Const(0, signed(1)) for _, amount in lanes]
        for level, pick in enumerate(finisher.picks):
            if level:
                amounts = [register(m, x, f"{name}_amount_{level}_{k}") for k, x in enumerate(amounts)]
            fours = range(0, len(sums), 4)
            amounts = [choose(control[pick], amounts[k : k + 4]) for k in fours]
            sums = [
                register(m, choose(control[pick], sums[k : k + 4]), f"{name}_pick_{level}_{k}") for k in fours
            ]
        doubled = sums[0].shift_left(1)  # one more bit, which decides the rounding
        if finisher.drops:
            shifted = choose(
                control[finisher.drops.select], [doubled.shift_right(drop) for drop in finisher.drops.options]
            )
        else:
            more = control[finisher.more_drop] + Mux(control[finisher.adds_amount], amounts[0], 0)
            more = register(m, more, f"{name}_drop", range(finisher.most_drop - finisher.least_drop + 1))
            shifted = doubled.shift_right(finisher.least_drop)
            for place in reversed(range(len(more))):  # far first, so that the later stages are narrow
                shifted = Mux(more[place], shifted.shift_right(1 << place), shifted)
        shifted = register(m, shifted, f"{name}_shifted", signed(finisher.rounded_bits + 1))
        return register(m, shifted[1:] + shifted[0], f"{name}_rounded", signed(finisher.rounded_bits))

    def _looked_up(self, name: str, finisher: Finisher, value: Value) -> Value:
        """A clock later: the entry of a table, or else the value itself."""
        m = self.m
        plain = register(m, value, f"{name}_plain", signed(finisher.width))
        if not finisher.table:
            return plain
        table = finisher.table
        rom = m.submodules[f"{name}_table"] = Rom(shape=signed(finisher.width), depth=len(table), init=table)
        port = rom.read_port()
        m.d.comb += port.addr.eq(self.control[finisher.table_base] | value)
        return Mux(self.control[finisher.looks_up], port.data, plain)

    def _hand_over(self, ports: FoldedDatapath, clamped: list[Value]) -> None:
        m, control, schedule = self.m, self.control, self.schedule
        period, done = schedule.cycles_per_beat, schedule.done
        m.d.sync += ports.done.eq(control[schedule.finishing] & control.real[(done - 1) // period])
        for probe, state in zip(ports.probes, schedule.states, strict=True):
            if probe and state:
                m.d.comb += probe.value.eq(self.buses[state.finisher].result[: state.width].as_signed())
                m.d.comb += probe.strobe.eq(control.strobe(state.time))
        for port, (output, take) in zip(ports.outputs, schedule.outputs, strict=True):
            bus = self.buses[output.finisher]
            held = self._latched(
                bus.result[: output.width].as_signed(), control[take] & bus.real, f"{port.name}_0"
            )
            for k in range((done - output.time - 1) // period):  # later beats must not overtake it
                held = self._latched(held, control[take], f"{port.name}_{k + 1}")
            m.d.comb += port.eq(held)

        marked = Signal(schedule.stages, name="marked", reset_less=True)
        hits = Const(0, schedule.stages)
        for finisher, overflow in zip(schedule.finishers, clamped, strict=True):
            hits |= Cat(control[blame] & overflow for blame in finisher.blame) & control.real
        m.d.sync += marked.eq(Mux(control.advance, Cat(0, marked | hits), marked | hits))
        m.d.comb += ports.saturated.eq(marked[-1])
