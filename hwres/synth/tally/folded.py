"""The parts of a folded datapath."""

import numpy as np

from hwres.schedule.fold import Folded
from hwres.schedule.fold.control import HIGH
from hwres.schedule.fold.units import SMALL_RAM, Finisher, Lane
from hwres.synth.tally import Tally, bits_of


def tally_folded(tally: Tally, plan: Folded) -> None:
    _control(tally, plan)
    for lane in plan.lanes:
        _lane(tally, plan, lane)
    for finisher in plan.finishers:
        _finisher(tally, plan, finisher)
    program = plan.program
    tally.add(ffs=int(program.width[program.inputs].sum() + program.width[program.outputs].sum()))
    if widths := plan.parameter_widths:
        bits = (len(widths) - 1).bit_length()
        _memory(tally, 1 << bits, max(widths))
        tally.add(ffs=max(widths) + 3 * bits + 8, mux=2 * max(widths) + 2 * bits, control=20, adder=bits + 4)


def _memory(tally: Tally, depth: int, width: int) -> None:
    (tally.blocks if depth > SMALL_RAM else tally.ram)(depth, width)


def _control(tally: Tally, plan: Folded) -> None:
    period, groups = plan.cycles_per_beat, plan.groups
    stored, context = sum(group.bits for group in groups), plan.count_bits + plan.age_bits + 2
    if plan.machine.in_block_ram:
        tally.blocks(period, stored)
        decoded = sum(len(group.columns) for group in groups if len(group.columns) > 1)
        pages, counters = -(-period // plan.machine.page), -(-stored // 72) * period.bit_length()
        tally.add(ffs=stored * (1 + pages * (pages > 1)) + len(plan.control) + counters)
        tally.add(gate=decoded, adder=counters)
    else:
        tally.logic(np.array([group.codes for group in groups]).reshape(-1, period))
        tally.add(ffs=stored)
    tally.add(ffs=(plan.stages + 2) * context + plan.options.streams * plan.age_bits + period.bit_length())
    tally.add(control=6 + plan.stages + 2 * context + 2 * period.bit_length())


def _lane(tally: Tally, plan: Folded, lane: Lane) -> None:
    word, bits = plan.word, lane.sum_bits
    context = plan.count_bits + plan.age_bits + 1
    tally.multiplier(word, word)
    tally.add(ffs=context + 3, mux=context * (len(lane.stage.options) - 1))
    tally.add(
        ffs=2 * word * (2 - sum(tally.held_registers(word))) + bits * (1 + lane.aligns) + lane.amount_bits
    )
    tally.add(
        adder=bits, gate=bits * (0.5 + bool(lane.negative)) + (word / 2 + len(lane.lag)) * bool(lane.lag)
    )
    tally.add(mux=min(2 * word, bits) * (len(lane.shift.options) - 1))
    for port in lane.ports:
        tally.add(mux=word * (len(port.source.options) - 1))
        if memory := port.memory:
            _memory(tally, memory.depth, word)
            address, ring = len(memory.read.offset), len(memory.read.mask)
            written = (word + address + 1) * (plan.machine.write - plan.machine.result)
            tally.add(ffs=address + written / 2, adder=ring, gate=2 * ring + 1)
            tally.add(mux=(word + ring + 1) * (len(memory.finisher.options) - 1) / 2)
        if store := port.store:
            _memory(tally, 2 * store.depth, store.width)


def _finisher(tally: Tally, plan: Folded, finisher: Finisher) -> None:
    bits, sums = finisher.rounded_bits, max(plan.lanes[lane].sum_bits for lane in finisher.lanes)
    picked = min(sums - finisher.least_drop + 1, bits + finisher.most_drop - finisher.least_drop + 1)
    registers = sum(-(-len(finisher.lanes) // 4 ** (level + 1)) for level in range(len(finisher.picks)))
    tally.add(mux=picked * (len(finisher.lanes) - 1), ffs=picked * registers)
    if finisher.drops:
        tally.add(mux=bits * (len(finisher.drops.options) - 1))
    else:
        levels = (finisher.most_drop - finisher.least_drop).bit_length()
        tally.add(mux=levels * (picked + bits) / 2, adder=levels, ffs=levels)
    tally.add(ffs=2 * bits + max(finisher.width, plan.word) + plan.count_bits + 2, adder=bits)
    tally.add(
        gate=(bits + finisher.width) * bool(finisher.guard) + finisher.width * (finisher.loads != (HIGH,))
    )
    if plan.machine.tables:
        tally.add(ffs=finisher.width)
    if finisher.table:
        tally.rom(bits_of(finisher.table, finisher.width))
        tally.add(mux=finisher.width)
