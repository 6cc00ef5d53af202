"""Jobs: runs of multiply-accumulate steps on operands no wider than one multiplier.

A wider value is cut into limbs: the low ones unsigned and a bit shorter than the word, the top one signed.
Integer sums are exact in any order, so neither limbs nor partial sums change a bit.
"""

from collections import deque
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import count
from typing import NamedTuple

from hwres.schedule.cells import signed_width


class Source(IntEnum):
    STORED = 0
    INPUT = 1
    PARAMETER = 2
    CONSTANT = 3


class Operand(NamedTuple):
    source: Source
    number: int
    """The job's result, the position among the inputs or the parameters, or the constant itself."""
    limb: int = 0
    lag: int = 0


class Step(NamedTuple):
    """Add left * right << shift, unless the stream is younger than `lag` samples."""

    left: Operand
    right: Operand
    shift: int = 0
    lag: int = 0
    bound: int = 0
    """No product, before its shift, is larger in magnitude."""
    negative: bool = False
    """Subtract instead."""


@dataclass(frozen=True, eq=False)
class Job:
    """Sum the steps, round away `drop` bits, and clamp to `width` bits if the result can exceed them."""

    result: int
    """A wire of the program, or a higher number for a value that only the folded core has."""
    steps: tuple[Step, ...]
    sum_bits: int
    drop: int
    width: int
    limbs: int
    clamps: bool = False
    counted: bool = False
    """Whether clamping counts as saturation."""
    amount: Step | None = None
    """Fetches a number of further bits to drop, which has `amount_bits` bits."""
    amount_bits: int = 0
    rectifies: bool = False
    """After clamping, replace a negative value by zero."""
    table: tuple[int, ...] = ()
    """If given, the value is an index into this."""

    def __len__(self) -> int:
        return len(self.steps) + (self.amount is not None)

    @property
    def all_steps(self) -> tuple[Step, ...]:
        return self.steps if self.amount is None else (self.amount, *self.steps)

    @cached_property
    def reads(self) -> tuple[Operand, ...]:
        """The distinct stored operands."""
        operands = (operand for step in self.all_steps for operand in step[:2])
        return tuple(dict.fromkeys(operand for operand in operands if operand.source is Source.STORED))

    @property
    def clamp_bits(self) -> int:
        return len(self.table).bit_length() if self.table else self.width

    @property
    def drops(self) -> range:
        """All that the number of dropped bits can be."""
        reach = 1 << self.amount_bits >> 1
        return range(self.drop - reach, self.drop + max(reach, 1))

    @property
    def rounded_bits(self) -> int:
        """The bits of the rounded sum that matter."""
        return max(self.sum_bits - self.drops[0] + 1, self.clamp_bits) if self.clamps else self.clamp_bits


def limb_count(width: int, word: int) -> int:
    return max(1, -(-(width - 1) // (word - 1)))


def split(jobs: list[Job], longest: int, word: int) -> list[Job] | None:
    """Move steps into exact partial sums until no job has more than `longest`; None if that cannot be."""
    numbers = count(max(job.result for job in jobs) + 1)
    pieces = []
    for job in jobs:
        if len(job) <= longest:
            pieces.append(job)
            continue
        steps, room = deque(job.steps), longest - (job.amount is not None)
        while len(steps) > room:
            limbs = limb_count(job.sum_bits, word)
            parts = -(-(len(steps) - room) // max(longest - limbs, 1))
            size = min(longest, len(steps), -(-(len(steps) - room) // parts) + limbs)
            taken = [steps.popleft() for _ in range(size)]
            base = min(step.shift for step in taken)
            partial = exact_job(
                next(numbers), [step._replace(shift=step.shift - base) for step in taken], word
            )
            if partial.limbs >= size:
                return None
            pieces.append(partial)
            stored = limbs_of(Operand(Source.STORED, partial.result), partial.width, word)
            steps += [Step(limb, constant(1), base + place, 0, bound) for limb, place, bound in stored]
        pieces.append(replace(job, steps=tuple(steps)))
    return pieces


def constant(code: int) -> Operand:
    return Operand(Source.CONSTANT, code)


def exact_job(result: int, steps: list[Step], word: int) -> Job:
    width = signed_width(sum(step.bound << step.shift for step in steps))
    return Job(result, tuple(steps), width, 0, width, limb_count(width, word))


def limbs_of(operand: Operand, width: int, word: int) -> list[tuple[Operand, int, int]]:
    """Each limb with its place and a bound on its magnitude."""
    places = range(0, limb_count(width, word) * (word - 1), word - 1)
    bounds_ = [1 << min(word - 1, width - 1 - place) for place in places]
    if operand.source is not Source.CONSTANT:
        return [(operand._replace(limb=k), places[k], bounds_[k]) for k in range(len(places))]
    codes = [(operand.number >> place) % (1 << (word - 1)) for place in places[:-1]]
    codes.append(operand.number >> places[-1])
    return [(constant(code), place, abs(code)) for code, place in zip(codes, places, strict=True) if code]
