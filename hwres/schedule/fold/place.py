"""Modulo scheduling: give every job a lane and a time, so that a sample can start every `period` clocks.

Samples overlap, so only a loop limits the period, and a long chain of jobs only adds latency.
A job takes its lane for a run of clocks, then a finisher (which rounds for several lanes) and the write port
of every bank that holds its result for one clock per limb. Sets of clocks in the period are bit masks.
"""

import random
from collections import defaultdict
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hwres.schedule.fold.jobs import Job, Source, Step
from hwres.schedule.fold.machine import Machine

Value = tuple[int, int]  # a job's result, and a limb of it
Bank = tuple[int, int]  # a lane, and 0 for its left operand or 1 for its right
Feature = tuple[str, int]

# Roughly the logic cells that a lane or a finisher gains when it first has to do something.
_CELLS = {
    "lane": 200, "shift": 30, "negative": 35, "pair": 90, "constant": 30, "parameter": 30, "input": 16,
    "sum": 16, "drop": 16, "rounded": 16, "clamp": 50, "amount": 200, "table": 60, "limbs": 30, "stage": 70,
    "finisher": 250,
}  # fmt: skip
_CELLS_PER_CLOCK = 3  # what a clock of latency is worth


class Run(NamedTuple):
    """A job with its steps in order, their operands on the sides from which they are read."""

    job: Job
    lane: int
    end: int
    steps: tuple[Step, ...]

    @property
    def start(self) -> int:
        return self.end - len(self.steps) + 1


class Placement(NamedTuple):
    machine: Machine
    runs: list[Run]
    cells: int
    """A rough size, by which placements of one period are compared."""


class Jobs:
    """Jobs, with what every attempt to place them needs to know."""

    def __init__(self, jobs: list[Job]) -> None:
        self.all = jobs
        self.steps = sum(map(len, jobs))
        self.results = sum(job.limbs for job in jobs)

    @cached_property
    def groups(self) -> list[list[Job]]:
        """The loops and the single jobs, each after all that it reads."""
        position = {job.result: k for k, job in enumerate(self.all)}
        edges = [(k, position[operand.number]) for k, job in enumerate(self.all) for operand in job.reads]
        readers, sources = np.array(edges, np.int64).reshape(-1, 2).T
        reads = coo_array((np.ones(len(edges), bool), (readers, sources)), shape=(len(self.all),) * 2)
        label = connected_components(reads.tocsr(), connection="strong")[1]
        members, needs = defaultdict(list), {group: set[int]() for group in label.tolist()}
        for job, group in zip(self.all, label.tolist(), strict=True):
            members[group].append(job)
        for reader, source in zip(label[readers].tolist(), label[sources].tolist(), strict=True):
            needs[reader].add(source)
        order = TopologicalSorter({group: needed - {group} for group, needed in needs.items()})
        return [members[group] for group in order.static_order()]

    @cached_property
    def features(self) -> dict[int, tuple[set[Feature], set[Feature]]]:
        return {job.result: (_lane_features(job), _finisher_features(job)) for job in self.all}


def _lane_features(job: Job) -> set[Feature]:
    features = {("lane", 0), *(("sum", bits) for bits in range(32, job.sum_bits, 4))}
    features |= {("shift", step.shift) for step in job.steps}
    for left, right, negative in {(s.left.source, s.right.source, s.negative) for s in job.steps}:
        features |= {(source.name.lower(), 0) for source in (left, right) if source is not Source.STORED}
        features |= {(name, 0) for name, used in (("pair", left is right), ("negative", negative)) if used}
    return features


def _finisher_features(job: Job) -> set[Feature]:
    flags = {"clamp": job.clamps, "amount": job.amount, "table": job.table, "limbs": job.limbs > 1}
    widths = {("rounded", bits) for bits in range(16, job.rounded_bits, 4)}
    return {
        ("finisher", 0),
        ("drop", job.drop),
        *widths,
        *((name, 0) for name, used in flags.items() if used),
    }


def _cells(features: set[Feature]) -> int:
    return sum(_CELLS[name] for name, _ in features)


def place(jobs: Jobs, machine: Machine, bulky: int, rng: random.Random) -> Placement | None:
    """One greedy attempt. Jobs of `bulky` steps or more choose first, while there are long gaps."""
    return _Placer(jobs, machine, rng).run(bulky)


class _Placer:
    def __init__(self, jobs: Jobs, machine: Machine, rng: random.Random) -> None:
        self.jobs, self.machine, self.rng = jobs, machine, rng
        self.period, self.all_clocks = machine.period, (1 << machine.period) - 1
        self.lane_busy, self.finisher_busy = [0] * machine.lanes, [0] * machine.finishers
        self.lane_has = [set[Feature]() for _ in range(machine.lanes)]
        self.finisher_has = [set[Feature]() for _ in range(machine.finishers)]
        self.bank_busy: dict[Bank, int] = defaultdict(int)
        self.holders: dict[Value, set[Bank]] = defaultdict(set)
        self.runs: dict[int, Run] = {}
        self.timed: dict[int, int] = {}
        """The last step of each job whose round is settled, and not only its place in the period."""
        self.thrift = rng.choice((0.3, 1, 3))

    def run(self, bulky: int) -> Placement | None:
        single = [group[0] for group in self.jobs.groups if len(group) == 1]
        inputs = [job for job in single if job.steps[0].left.source is Source.INPUT]
        early = sorted(
            (job for job in single if len(job) >= bulky and job not in inputs), key=len, reverse=True
        )
        if not all(self._assign(job, len(job) - 1, hurry=job in inputs) for job in inputs + early):
            return None
        # An input is held for one period only.
        if any(self.runs[job.result].end + 5 + self.machine.lead > self.period for job in inputs):
            return None
        for group in self.jobs.groups:
            # A loop that began before all its inputs were there would be stretched by the wait.
            reads = (x for job in group for x in job.reads if x.number in self.timed)
            start = max((self._ready(x.number, x.limb, x.lag) for x in reads), default=0)
            if not all(self._time(job, start if len(group) > 1 else 0) for job in group):
                return None
            if not all(self._in_time(self.runs[job.result]) for job in group):
                return None
        stages = max(self.timed.values()) // self.period
        cells = sum(map(_cells, self.lane_has + self.finisher_has)) + _CELLS["stage"] * stages
        return Placement(self.machine, list(self.runs.values()), cells + 40 * len(self.bank_busy))

    def _ready(self, result: int, limb: int, lag: int) -> int:
        return self.timed[result] + limb + self.machine.turnaround - lag * self.period

    def _time(self, job: Job, not_before: int) -> bool:
        """Settle a job as early as its operands allow."""
        steps = self.runs[job.result].steps if job.result in self.runs else job.all_steps
        earliest = max(not_before, self._ordered(job, steps)[1])
        if job.result not in self.runs and not self._assign(job, earliest):
            return False
        run = self.runs[job.result]
        end = earliest + (run.end - earliest) % self.period
        self.runs[job.result] = run._replace(end=end, steps=self._ordered(job, run.steps)[0])
        self.timed[job.result] = end
        return True

    def _ordered(self, job: Job, steps: tuple[Step, ...]) -> tuple[tuple[Step, ...], int]:
        """The steps in the order in which their operands arrive, and the earliest time of the last."""
        last, keys = 1 << 60, []
        for step in steps:
            known, key = -last, -last
            for source, number, limb, lag in step[:2]:
                if source is not Source.STORED:
                    continue
                if number in self.timed:
                    known = max(known, self._ready(number, limb, lag))
                elif lag * self.period < 2 * (len(job) + self.machine.turnaround):  # round a tight loop
                    key = max(key, last - (lag << 32) + (number << 4) + limb)
                else:
                    key = max(key, number - last)
            keys.append((max(known, key), known))
        fixed = int(job.amount is not None)
        order = [*range(fixed), *sorted(range(fixed, len(steps)), key=keys.__getitem__)]
        start = max(0, *(keys[k][1] - position for position, k in enumerate(order)))
        return tuple(steps[k] for k in order), start + len(steps) - 1

    def _in_time(self, run: Run) -> bool:
        return all(
            self._ready(*operand[1:]) <= time
            for time, step in enumerate(run.steps, run.start)
            for operand in step[:2]
            if operand.source is Source.STORED
        )

    def _assign(self, job: Job, earliest: int, hurry: bool = True) -> bool:
        """Take the best lane and place in the period whose banks can receive the job's operands."""
        on_lane, on_finisher = self.jobs.features[job.result]
        offers = []
        for lane, busy in enumerate(self.lane_busy):
            finisher = lane % self.machine.finishers
            cells = _cells(on_lane - self.lane_has[lane]) + _cells(on_finisher - self.finisher_has[finisher])
            ends = self._ends(job, busy, self.finisher_busy[finisher])
            snug = ends & (self._rotate(busy, len(job)) | self._rotate(busy, -1))
            for clocks, gap in ((snug, 0), (ends, 12 * bool(busy))):
                if clocks:
                    ahead = self._rotate(clocks, -earliest)
                    wait = (ahead & -ahead).bit_length() - 1
                    cost = (
                        self.thrift * cells + gap + _CELLS_PER_CLOCK * wait * hurry + 10 * self.rng.random()
                    )
                    offers.append((cost, lane, earliest + wait))
        return any(self._take(job, lane, end) for _, lane, end in sorted(offers))

    def _ends(self, job: Job, lane_busy: int, finisher_busy: int) -> int:
        """The clocks in which a job could have its last step."""
        blocked, covered = lane_busy, 1
        while covered < len(job):
            more = min(covered, len(job) - covered)
            blocked, covered = blocked | self._rotate(blocked, more), covered + more
        for limb in range(job.limbs):
            taken = finisher_busy
            for bank in self.holders[job.result, limb] if self.machine.finishers > 1 else ():
                taken |= self.bank_busy[bank]
            blocked |= self._rotate(taken, -limb)
        return self.all_clocks & ~blocked

    def _take(self, job: Job, lane: int, end: int) -> bool:
        self.runs[job.result] = Run(job, lane, end, ())
        writes = {bank: self.bank_busy.get(bank, 0) for bank in ((lane, 0), (lane, 1))}
        for limb in range(job.limbs):
            for bank in self.holders[job.result, limb]:
                writes[bank] = writes.get(bank, self.bank_busy[bank]) | 1 << (end + limb) % self.period
        added: set[tuple[Value, Bank]] = set()
        steps = [self._orient(step, lane, writes, added) for step in job.all_steps]
        if None in steps:
            del self.runs[job.result]
            return False
        self.runs[job.result] = Run(job, lane, end, tuple(step for step in steps if step))
        self.bank_busy |= {bank: clocks for bank, clocks in writes.items() if clocks}
        for value, bank in added:
            self.holders[value].add(bank)
        finisher, (on_lane, on_finisher) = lane % self.machine.finishers, self.jobs.features[job.result]
        self.lane_busy[lane] |= self._rotate((1 << len(job)) - 1, end - len(job) + 1)
        self.finisher_busy[finisher] |= self._rotate((1 << job.limbs) - 1, end)
        self.lane_has[lane] |= on_lane
        self.finisher_has[finisher] |= on_finisher
        return True

    def _orient(
        self, step: Step, lane: int, writes: dict[Bank, int], added: set[tuple[Value, Bank]]
    ) -> Step | None:
        """The step with its operands on sides whose banks can receive them, or None."""
        left, right = step[:2]
        if left.source is not Source.STORED and right.source is not Source.STORED:
            return step
        ways = (
            [(left, right), (right, left)] if left.source is Source.STORED else [(right, left), (left, right)]
        )
        options = []
        for way in ways:
            wanted = [
                ((x.number, x.limb), (lane, side)) for side, x in enumerate(way) if x.source is Source.STORED
            ]
            new = [pair for pair in wanted if pair[1] not in self.holders[pair[0]] and pair not in added]
            clocks = [self._clock(value) for value, _ in new]
            if not any(writes[bank] & clock for (_, bank), clock in zip(new, clocks, strict=True)):
                options.append((len(new), way, new, clocks))
                if len(wanted) == 1:  # constants and parameters stay on the right where they can
                    break
        if not options:
            return None
        _, way, new, clocks = min(options, key=lambda option: option[0])
        added.update(new)
        for (_, bank), clock in zip(new, clocks, strict=True):
            writes[bank] |= clock
        return step if way[0] is left else step._replace(left=right, right=left)

    def _clock(self, value: Value) -> int:
        """When a value is written, if that is known yet."""
        run = self.runs.get(value[0])
        return 0 if run is None else 1 << (run.end + value[1]) % self.period

    def _rotate(self, clocks: int, later: int) -> int:
        moved = clocks << later % self.period
        return (moved | moved >> self.period) & self.all_clocks
