"""The folded core's control: the program counter, its words, and the context of each sample under way."""

from typing import Any

import numpy as np
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data
from amaranth.lib.memory import Memory

from hwres.hdl.operations import choose
from hwres.schedule.fold import Folded
from hwres.schedule.fold.control import HIGH, LOW, Field

_ROM_BITS = 72  # a multiple of every width that a block RAM has


def register(m: Module, value: Any, name: str, shape: Any = None) -> Signal:
    """The value of the clock before. Only what marks a sample as real needs a reset."""
    held = Signal(Value.cast(value).shape() if shape is None else shape, name=name, reset_less=True)
    m.d.sync += held.eq(value)
    return held


def named(m: Module, value: Any, name: str, shape: Any = None) -> Signal:
    wire = Signal(Value.cast(value).shape() if shape is None else shape, name=name)
    m.d.comb += wire.eq(value)
    return wire


class Control:
    """A round of `period` clocks starts with each beat, or with a bubble while earlier beats are unfinished.

    The counter runs `lead` clocks ahead of the control words. Stage s works for the beat of s rounds ago.
    A context holds whether that beat is real, its number, its stream's age, and its page of parameters.
    """

    def __init__(self, m: Module, schedule: Folded) -> None:
        self.m, self.schedule = m, schedule
        period = schedule.cycles_per_beat
        self.slot = Signal(range(period), name="slot", init=period - 1)
        self.ready = Signal(name="round_ends", init=1)
        self.advance = Signal(name="advance")
        self.layout = data.StructLayout({"count": schedule.count_bits, "age": schedule.age_bits, "page": 1})
        self.contexts = [
            Signal(self.layout, name=f"context_{s}", reset_less=True) for s in range(schedule.stages)
        ]
        self.real = Signal(schedule.stages, name="real")
        self._columns: dict[int, Value] = {LOW: Const(0, 1), HIGH: Const(1, 1)}
        # What `slot` did a clock ago. While no beat is under way, it does not matter which word is read.
        self._rewind = Signal(name="control_rewind", reset_less=True)
        self._counting = Signal(name="control_counting")
        self._read_words()

    def __getitem__(self, field: Field) -> Value:
        return Cat(self._columns[column] for column in field)

    def strobe(self, time: int) -> Value:
        """High at this time of every real beat."""
        period = self.schedule.cycles_per_beat
        return (self.slot == (time + self.schedule.machine.lead) % period) & self.real[time // period]

    def sequence(self, valid: Value, last: Value, clear: Value, page: Value) -> None:
        m, period = self.m, self.schedule.cycles_per_beat
        working, entering = Signal(name="working"), Signal(name="entering")
        starts = named(m, self.ready & (valid | working), "round_starts")
        m.d.sync += [
            working.eq(self.real.any()),
            self._rewind.eq(starts),
            self._counting.eq(~self.ready),
            self.slot.eq(Mux(starts, 0, self.slot + ~self.ready)),
            self.ready.eq(Mux(self.ready, ~starts, self.slot == period - 2)),
        ]
        due = Signal(self.schedule.machine.lead, name="advance_due")
        m.d.sync += due.eq(Cat(starts, due))
        m.d.comb += self.advance.eq(due[-1])

        count = Signal(self.schedule.count_bits, name="count", reset_less=True)
        next_context = Signal(self.layout, name="next_context", reset_less=True)
        age = self._age(valid, last, clear)
        with m.If(self.ready):
            m.d.sync += [entering.eq(valid), next_context.eq(Cat(count, age, page)), count.eq(count + valid)]
        with m.If(self.advance):
            m.d.sync += self.real.eq(Cat(entering, self.real))
            m.d.sync += [
                old.eq(new) for old, new in zip(self.contexts, [next_context, *self.contexts], strict=False)
            ]

    def _age(self, valid: Value, last: Value, clear: Value) -> Value:
        """How many beats the next stream has had, up to the longest lag. A clear only resets this."""
        m = self.m
        ages = [Signal(self.schedule.age_bits, name=f"age_{k}") for k in range(self.schedule.options.streams)]
        older = Mux(last, 0, ages[0] + ~ages[0].all())
        with m.If(clear):
            m.d.sync += [age.eq(0) for age in ages]
        with m.Elif(valid):
            m.d.sync += [age.eq(later) for age, later in zip(ages, [*ages[1:], older], strict=True)]
        return ages[0]

    def _read_words(self) -> None:
        m, groups, in_block_ram = self.m, self.schedule.groups, self.schedule.machine.in_block_ram
        stored = np.array(
            [group.codes >> place & 1 for group in groups for place in range(group.bits)], np.uint8
        )
        bits: list[Value] = []
        for first in range(0, len(stored), _ROM_BITS):
            part = stored[first : first + _ROM_BITS]
            rows = [int.from_bytes(row.tobytes(), "little") for row in np.packbits(part.T, 1, "little")]
            read = self._from_block_ram if in_block_ram else self._from_logic
            bits.extend(register(m, read(f"control_{first}", rows, len(part)), f"control_word_{first}"))
        remaining = iter(bits)
        for number, group in enumerate(groups):
            code = Cat(next(remaining) for _ in range(group.bits))
            if len(group.columns) > 1:
                code = choose(code, [Const(pattern, len(group.columns)) for pattern in group.patterns])
            decoded = register(m, code, f"control_group_{number}") if in_block_ram else code
            self._columns.update(zip(group.columns, decoded, strict=True))

    def _from_logic(self, name: str, rows: list[int], width: int) -> Value:
        return self._rom(name, rows, width, self.slot, "logic")

    def _from_block_ram(self, name: str, rows: list[int], width: int) -> Value:
        """Each part follows `slot` with a counter of its own: one would have to reach the whole chip."""
        m, page = self.m, self.schedule.machine.page
        address = Signal.like(self.slot, name=f"{name}_address", reset_less=True)
        m.d.sync += address.eq(Mux(self._rewind, 0, Mux(self._counting, address + 1, address)))
        if page >= len(rows):
            return self._rom(name, rows, width, address, "block")
        words = []
        for start in range(0, len(rows), page):
            contents = (rows[start : start + page] + [0] * page)[:page]
            word = self._rom(f"{name}_from_{start}", contents, width, address, "block")
            words.append(register(m, word, f"{name}_from_{start}_word"))
        number = register(m, address[page.bit_length() - 1 :], f"{name}_page_read")
        return choose(register(m, number, f"{name}_page"), words)

    def _rom(self, name: str, rows: list[int], width: int, address: Value, style: str) -> Value:
        rom = self.m.submodules[name] = Memory(
            shape=width, depth=len(rows), init=rows, attrs={"rom_style": style}
        )
        port = rom.read_port(domain="sync" if style == "block" else "comb")
        self.m.d.comb += port.addr.eq(address)
        return port.data
