"""The folded schedule: any program on a given number of multipliers, out of memory, with the same bits.

`lowering` turns wires into `jobs`, `place` gives each a lane and a time on a `machine`, and `assembly` makes
the `units` and their `control` words.
"""

import random
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np

from hwres.errors import InputError
from hwres.fixed import Program
from hwres.graph.netlist import Op
from hwres.schedule.base import Schedule
from hwres.schedule.fold.assembly import Assembler
from hwres.schedule.fold.control import ControlStore, Field, Group
from hwres.schedule.fold.jobs import Job, split
from hwres.schedule.fold.lowering import lower
from hwres.schedule.fold.machine import Machine
from hwres.schedule.fold.place import Jobs, Placement, place
from hwres.schedule.fold.units import Finisher, Lane
from hwres.schedule.options import CoreOptions

MAX_TERMS = 1_000_000  # their control words would fill the largest FPGAs
WORDS = (16, 18)  # the operand widths of the iCE40's multipliers, and of most others
_FINISHER_LOAD = 0.85


class Result(NamedTuple):
    """Where a wire's value appears, and when, counted from the first control word of its sample."""

    finisher: int
    time: int
    width: int


@dataclass(frozen=True, eq=False)
class Folded(Schedule):
    machine: Machine
    word: int
    steps: int
    """Multiply-accumulates for each sample."""
    control: ControlStore
    lanes: tuple[Lane, ...]
    finishers: tuple[Finisher, ...]
    states: tuple[Result | None, ...]
    """None for a state that has no job, since no port shows it."""
    outputs: tuple[tuple[Result, Field], ...]
    """Each with the field that says when to take it from its finisher."""
    finishing: Field
    """High in the clock before a sample is done."""

    @property
    def busy(self) -> float:
        """The share of clocks in which a multiplier takes a step, at full rate."""
        return self.steps / (self.multipliers * self.cycles_per_beat)

    @property
    def done(self) -> int:
        """The time at which a sample's outputs are handed over."""
        return self.depth - 1 - self.machine.lead

    @property
    def stages(self) -> int:
        """The samples that can be under way at once."""
        return self.done // self.cycles_per_beat + 1

    @cached_property
    def count_bits(self) -> int:
        """The low bits of a sample's number that address the longest ring."""
        memories = [port.memory for lane in self.lanes for port in lane.ports if port.memory]
        return max((len(memory.read.mask) for memory in memories), default=0)

    @property
    def age_bits(self) -> int:
        return max(len(lane.lag) for lane in self.lanes)

    @cached_property
    def groups(self) -> list[Group]:
        return self.control.groups(compress=self.machine.in_block_ram)

    @property
    def parameter_widths(self) -> list[int]:
        return [] if self.options.bare else _parameter_widths(self.program)


@lru_cache(maxsize=4)  # a plan, an estimate and an export ask for the same one
def fold(program: Program, options: CoreOptions) -> Folded:
    """Schedule a program on at most `options.multipliers` multipliers, in as few clocks as found."""
    assert options.multipliers is not None
    if (terms := np.count_nonzero(program.terms.coefficient)) > MAX_TERMS:
        raise InputError(
            f"a folded core runs at most {MAX_TERMS:,} terms per sample, and this model has {terms:,}"
        )
    word, jobs = _narrowest(program, options)
    machine, runs, _ = _Search(jobs, word, options.multipliers).best()
    assembler = Assembler(machine, runs, _parameter_widths(program), word, options.streams)
    lanes = tuple(assembler.lane(lane) for lane in assembler.by_lane)
    finishers = tuple(assembler.finisher(number) for number in assembler.finishers)

    def result(wire: int) -> Result:
        run = assembler.runs[wire]
        return Result(assembler.finisher_of(run), run.end + machine.result, run.job.width)

    outputs = [result(wire) for wire in program.outputs.tolist()]
    done = max(run.end + run.job.limbs for run in runs) + machine.result
    return Folded(
        program=program,
        options=options,
        depth=done + 1 + machine.lead,
        cycles_per_beat=machine.period,
        multipliers=len(lanes),
        machine=machine,
        word=word,
        steps=sum(len(run.steps) for run in runs),
        control=assembler.control,
        lanes=lanes,
        finishers=finishers,
        states=tuple(result(wire) if wire in assembler.runs else None for wire in program.states.tolist()),
        outputs=tuple((output, assembler.control.flag([output.time])) for output in outputs),
        finishing=assembler.control.flag([done - 1]),
    )


def _parameter_widths(program: Program) -> list[int]:
    return list(program.width[program.wires_with(Op.PARAMETER)].tolist())


def _narrowest(program: Program, options: CoreOptions) -> tuple[int, list[Job]]:
    """16-bit multipliers if the program was made for them, which shows in the few steps that they add."""
    narrow, wide = WORDS
    jobs = lower(program, wide, options)
    widths = program.width[np.concatenate([program.terms.left, program.terms.right])]
    if np.mean((narrow < widths) & (widths <= wide)) < 0.1:
        narrower = lower(program, narrow, options)
        if sum(map(len, narrower)) <= 1.1 * sum(map(len, jobs)):
            return narrow, narrower
    return wide, jobs


class _Search:
    """Lengthen the period until a few attempts succeed, then shorten it for as long as many do.

    A long enough period always succeeds: it needs one finisher, so no two writes meet, and no loop is late.
    """

    def __init__(self, jobs: list[Job], word: int, lanes: int) -> None:
        self.whole, self.lanes = Jobs(jobs), min(lanes, sum(map(len, jobs)))
        self.tables = any(job.table for job in jobs)
        self.longest = max(map(len, jobs))
        self.rng = random.Random(0)

        @cache
        def pieces(longest: int) -> Jobs | None:
            cut = split(jobs, longest, word)
            return None if cut is None else Jobs(cut)

        self.pieces = pieces

    def best(self) -> Placement:
        shortest = period = max(-(-self.whole.steps // self.lanes), 6)
        effort = min(60, 12_000 // (self.whole.steps + 2 * len(self.whole.all) * self.lanes // 8))
        while not (found := self._attempts(period, 1 + effort // 12)):
            period += 1 + (period // 100 if period < 1.1 * shortest else period // 12)
        failures = 0
        while effort and period >= shortest and failures < 2:
            better = self._attempts(period, effort)
            found, failures = (found + better, 0) if better else (found, failures + 1)
            period -= 1 + period // 100
        return min(found, key=lambda placement: (placement.machine.period, placement.cells))

    def _attempts(self, period: int, number: int) -> list[Placement]:
        attempts = (self._attempt(period, plain=k == 0) for k in range(number))
        return [placement for placement in attempts if placement]

    def _attempt(self, period: int, plain: bool) -> Placement | None:
        share = 1 if plain else self.rng.choice((1, 1, 0.8, 0.65, 0.55, 0.38))
        longest = ceil(share * min(period, self.longest))
        jobs = self.whole if longest >= self.longest else self.pieces(longest)
        if jobs is None or jobs.steps > period * self.lanes or max(job.limbs for job in jobs.all) > period:
            return None
        finishers = (
            int(jobs.results / (_FINISHER_LOAD * period)) + 1 + (not plain and self.rng.random() < 0.3)
        )
        bulky = period // 3 if plain else self.rng.choice((3, 4, period // 4, period // 2))
        machine = Machine(period, self.lanes, min(finishers, self.lanes), self.tables)
        return place(jobs, machine, max(bulky, 2), self.rng)
