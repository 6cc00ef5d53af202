"""From a placement to the units that carry it out.

A stored value has a ring of 2^k words, addressed by the low bits of its sample's number.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import TypeVar

from hwres.schedule.cells import signed_width
from hwres.schedule.fold.control import ControlStore, Field
from hwres.schedule.fold.jobs import Job, Operand, Source, Step
from hwres.schedule.fold.machine import Machine
from hwres.schedule.fold.place import Bank, Run, Value
from hwres.schedule.fold.units import SMALL_RAM, Address, Finisher, Lane, Memory, Port, Store

T = TypeVar("T")

SHALLOWEST_BLOCK = 256  # words
MOST_FIXED_DROPS = 6  # beyond this, a barrel shifter is smaller than a multiplexer


class Assembler:
    def __init__(
        self, machine: Machine, runs: list[Run], parameter_widths: list[int], word: int, streams: int
    ) -> None:
        self.machine, self.word, self.streams = machine, word, streams
        self.parameter_widths = parameter_widths
        self.control = ControlStore(machine.period)
        self.runs = {run.job.result: run for run in runs}
        self.by_lane: dict[int, list[Run]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: (run.lane, run.end % machine.period)):
            self.by_lane[run.lane].append(run)
        self.finishers = sorted({lane % machine.finishers for lane in self.by_lane})
        self.rings = self._rings()
        self.copies = Counter(value for rings in self.rings.values() for value in rings)

    def finisher_of(self, run: Run) -> int:
        return self.finishers.index(run.lane % self.machine.finishers)

    def _issued(self, lane: int) -> tuple[dict[int, Step], bool]:
        """A lane's steps by the time at which they start, and whether it aligns its products."""
        steps = {time: step for run in self.by_lane[lane] for time, step in enumerate(run.steps, run.start)}
        aligns = len({step.shift for step in steps.values()}) > 1 or any(s.negative for s in steps.values())
        return {time + (not aligns): step for time, step in steps.items()}, aligns

    def _rings(self) -> dict[Bank, dict[Value, int]]:
        """For each bank, the words that each of its values needs so as to outlive its last read."""
        rings: dict[Bank, dict[Value, int]] = defaultdict(dict)
        for lane in self.by_lane:
            for time, step in self._issued(lane)[0].items():
                for side, (source, number, limb, lag) in enumerate(step[:2]):
                    if source is Source.STORED:
                        written = self.runs[number].end + limb + self.machine.write
                        words = lag + 1 + max(0, (time + Machine.READ - written) // self.machine.period)
                        ring = rings[lane, side]
                        ring[number, limb] = max(ring.get((number, limb), 1), _power_of_two(words))
        return rings

    def lane(self, lane: int) -> Lane:
        control, runs = self.control, self.by_lane[lane]
        steps, aligns = self._issued(lane)
        with_amount = [run for run in runs if run.job.amount]
        firsts = [run.start + 6 for run in runs] + [run.start + 7 for run in with_amount]
        return Lane(
            stage=control.choice({time: time // self.machine.period for time in steps}),
            lag=control.field({time + 1: step.lag // self.streams for time, step in steps.items()}),
            ports=(self._port(lane, 0, steps), self._port(lane, 1, steps)),
            shift=control.choice({time + 5: step.shift for time, step in steps.items()}),
            negative=control.field({time + 5: step.negative for time, step in steps.items()}),
            aligns=aligns,
            first=control.field(
                {t + 6: 0 for run in runs for t in range(run.start, run.end + 1)} | dict.fromkeys(firsts, 1)
            ),
            keeps_amount=control.flag([run.start + Machine.SUM for run in with_amount]),
            amount_bits=max(run.job.amount_bits for run in runs),
            sum_bits=max(max(run.job.sum_bits, run.job.amount_bits) for run in runs),
        )

    def _port(self, lane: int, side: int, steps: dict[int, Step]) -> Port:
        operands: dict[Source, dict[int, Operand]] = {source: {} for source in Source}
        options = {}
        for time, step in steps.items():
            operand = step.right if side else step.left
            source, number, limb, _ = operands[operand.source][time] = operand
            top = (
                source is Source.PARAMETER
                and self.parameter_widths[number] <= (limb + 1) * (self.word - 1) + 1
            )
            options[time + 3] = source, number if source is Source.INPUT else int(top), limb * (source > 0)
        constants = {time + 3: operand.number for time, operand in operands[Source.CONSTANT].items()}
        return Port(
            self.control.choice(options),
            self.control.field(constants, max(map(signed_width, constants.values()), default=0)),
            self._memory((lane, side), operands[Source.STORED]) if operands[Source.STORED] else None,
            self._store(operands[Source.PARAMETER]) if operands[Source.PARAMETER] else None,
        )

    def _memory(self, bank: Bank, reads: dict[int, Operand]) -> Memory:
        rings = self.rings[bank]
        needed = sum(rings.values())
        depth = max(2 if needed <= SMALL_RAM else SHALLOWEST_BLOCK, _power_of_two(needed))
        # Rings of one size need no mask, so spare words go to the small ones.
        least = max(r for r in {1, *rings.values()} if sum(max(r, ring) for ring in rings.values()) <= depth)
        size = {value: max(least, ring) for value, ring in rings.items()}
        base, free = {}, 0
        # Banks that hold the same values then get the same addresses, and share the columns that write them.
        for value in sorted(size, key=lambda value: (-size[value], self.copies[value] == 1, value)):
            base[value], free = free, free + size[value]

        def address(accesses: dict[int, tuple[Value, int]]) -> Address:
            offsets = {time: base[value] + -lag % size[value] for time, (value, lag) in accesses.items()}
            masks = {time: size[value] - 1 for time, (value, _) in accesses.items()}
            return Address(self.control.field(offsets, depth.bit_length() - 1), self.control.field(masks))

        writes = {self.runs[value[0]].end + value[1] + self.machine.result: value for value in size}
        return Memory(
            depth,
            read=address({time + 1: ((x.number, x.limb), x.lag) for time, x in reads.items()}),
            write=address({time: (value, 0) for time, value in writes.items()}),
            enable=self.control.flag(list(writes)),
            finisher=self.control.choice(
                {t: self.finisher_of(self.runs[value[0]]) for t, value in writes.items()}
            ),
        )

    def _store(self, reads: dict[int, Operand]) -> Store:
        numbers = [operand.number for operand in reads.values()]
        first, last = min(numbers), max(numbers)
        if len(self.parameter_widths) <= SHALLOWEST_BLOCK // 2:  # all fit a block, with no test of the range
            first, last = 0, len(self.parameter_widths) - 1
        depth = _power_of_two(last - first + 1)
        address = self.control.field(
            {t + Machine.READ: x.number for t, x in reads.items()}, depth.bit_length() - 1
        )
        return Store(first, last, depth, max(self.parameter_widths[number] for number in numbers), address)

    def finisher(self, number: int) -> Finisher:
        machine, control = self.machine, self.control
        lanes = [lane for lane in self.by_lane if lane % machine.finishers == number]
        runs = [run for lane in lanes for run in self.by_lane[lane]]
        jobs = [run.job for run in runs]

        def at(delay: int, value: Callable[[Job], T]) -> dict[int, T]:
            return {run.end + delay: value(run.job) for run in runs}

        shifting = Machine.SUM + machine.pick_stages
        clamping, loading = shifting + 2, machine.result - 1
        least, most = min(job.drops[0] for job in jobs), max(job.drops[-1] for job in jobs)
        fixed = len({job.drop for job in jobs}) <= MOST_FIXED_DROPS and not any(job.amount for job in jobs)
        bits = max(job.rounded_bits for job in jobs)
        bases, table = _tables(jobs)
        counted = [run.end + clamping + 1 for run in runs if run.job.counted]
        limbs = {run.end + loading + limb: (run, limb) for run in runs for limb in range(run.job.limbs)}
        return Finisher(
            lanes=tuple(list(self.by_lane).index(lane) for lane in lanes),
            picks=tuple(
                control.field({run.end + Machine.SUM + k: lanes.index(run.lane) >> 2 * k & 3 for run in runs})
                for k in range(machine.pick_stages)
            ),
            drops=control.choice(at(shifting, lambda job: job.drop)) if fixed else None,
            least_drop=least,
            most_drop=most,
            more_drop=() if fixed else control.field(at(shifting - 1, lambda job: job.drop - least)),
            adds_amount=control.field(at(shifting - 1, lambda job: job.amount is not None)),
            rounded_bits=bits,
            guard=self._guard({run.end + clamping: run.job for run in runs}, bits),
            rectifies=control.field(at(clamping, lambda job: job.rectifies)),
            blame=tuple(
                control.flag([time for time in counted if time // machine.period == stage])
                for stage in range(max(counted, default=-1) // machine.period + 1)
            ),
            table=table,
            table_base=control.field({r.end + clamping: bases[r.job.table] for r in runs if r.job.table}),
            looks_up=control.field(at(loading, lambda job: bool(job.table))),
            width=max(job.width for job in jobs),
            loads=control.field({time: limb == 0 for time, (_, limb) in limbs.items()}),
            top_limb=control.field(
                {time + 1: limb == run.job.limbs - 1 for time, (run, limb) in limbs.items()}
            ),
            stage=control.choice({time: (time // machine.period) for time in limbs}),
        )

    def _guard(self, jobs: dict[int, Job], bits: int) -> Field:
        """A job that cannot overflow may be guarded from its own width up, or not at all."""
        if not any(job.clamps for job in jobs.values()):
            return ()
        guard: Field = ()
        for place in range(bits - 1):
            levels = {
                t: place >= job.clamp_bits - 1
                for t, job in jobs.items()
                if job.clamps or place < job.width - 1
            }
            guard += self.control.field(levels, 1)
        return guard


def _tables(jobs: list[Job]) -> tuple[dict[tuple[int, ...], int], tuple[int, ...]]:
    """The tables in one memory, largest first so that each is aligned, and where each starts."""
    bases = {}
    entries: list[int] = []
    for table in sorted({job.table for job in jobs if job.table}, key=lambda table: (-len(table), table)):
        bases[table] = len(entries)
        entries += table
    words = max(2, _power_of_two(len(entries))) if entries else 0
    return bases, tuple(entries + [0] * (words - len(entries)))


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
