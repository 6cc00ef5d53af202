"""A program as jobs: runs of multiply-accumulate steps on operands no wider than one multiplier.

A wider value is cut into limbs: the low ones unsigned and a bit shorter than the word, the top one signed.
Integer sums are exact in any order, so neither limbs nor partial sums change a bit.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import count, product
from typing import NamedTuple

import numpy as np

from hwres.fixed import Program, bounds
from hwres.fixed.rounding import width_for
from hwres.graph.netlist import ONE, Op, Term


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
    table: tuple[int, ...] = ()
    """If given, the clamped sum is an index, with all negative ones standing for 0."""

    def __len__(self) -> int:
        return len(self.steps) + (self.amount is not None)

    @cached_property
    def reads(self) -> tuple[Operand, ...]:
        """The distinct stored operands."""
        steps = self.steps if self.amount is None else (self.amount, *self.steps)
        return tuple(dict.fromkeys(x for step in steps for x in step[:2] if x.source is Source.STORED))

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


def signed_width(code: int) -> int:
    return (code if code >= 0 else ~code).bit_length() + 1


def lower(program: Program, word: int, constant_parameters: bool) -> list[Job]:
    """Jobs for all that the outputs and states need, each after those that it reads without lag."""
    return list(_Lowering(program, word, constant_parameters).jobs())


def split(jobs: list[Job], longest: int, word: int) -> list[Job] | None:
    """Move steps into exact partial sums until no job has more than `longest`; None if they never get fewer."""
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
            partial = _exact_job(
                next(numbers), [step._replace(shift=step.shift - base) for step in taken], word
            )
            if partial.limbs >= size:
                return None
            pieces.append(partial)
            limbs_of = _limbs(Operand(Source.STORED, partial.result), partial.width, word)
            steps += [Step(limb, _constant(1), base + place, 0, bound) for limb, place, bound in limbs_of]
        pieces.append(replace(job, steps=tuple(steps)))
    return pieces


def _constant(code: int) -> Operand:
    return Operand(Source.CONSTANT, code)


def _exact_job(result: int, steps: list[Step], word: int) -> Job:
    width = signed_width(sum(step.bound << step.shift for step in steps))
    return Job(result, tuple(steps), width, 0, width, limb_count(width, word))


def _limbs(operand: Operand, width: int, word: int) -> list[tuple[Operand, int, int]]:
    """Each limb with its place and a bound on its magnitude."""
    places = range(0, limb_count(width, word) * (word - 1), word - 1)
    bounds_ = [1 << min(word - 1, width - 1 - place) for place in places]
    if operand.source is not Source.CONSTANT:
        return [(operand._replace(limb=k), places[k], bounds_[k]) for k in range(len(places))]
    codes = [(operand.number >> place) % (1 << (word - 1)) for place in places[:-1]]
    codes.append(operand.number >> places[-1])
    return [(_constant(code), place, abs(code)) for code, place in zip(codes, places, strict=True) if code]


def _zeros(code: int) -> int:
    return (code & -code).bit_length() - 1


class _Lowering:
    def __init__(self, program: Program, word: int, constant_parameters: bool) -> None:
        self.program, self.word = program, word
        self.proved = bounds(program)
        self.width = dict(enumerate(width_for(*self.proved.codes).tolist()))
        self.sum_bits = width_for(*self.proved.sums).tolist()
        self.numbers = count(program.size)
        wires = program.wires_with(Op.PARAMETER).tolist()
        codes = [code for node in program.nodes for code in program.parameters.get(node.name, [])]
        self.leaves = {ONE: _constant(1)} | {
            wire: _constant(int(code)) if constant_parameters else Operand(Source.PARAMETER, position)
            for position, (wire, code) in enumerate(zip(wires, codes, strict=True))
        }
        self.seen = set(np.concatenate([program.outputs, program.states]).tolist())
        self.inlined = self._exact_sums_under_shifts()

    def jobs(self) -> Iterator[Job]:
        program = self.program
        wanted = self.proved.saturates & ~program.clip  # these show in the count of saturations
        wanted[program.wires_with(Op.TABLE)] = False
        wanted[list(self.seen)] = True
        for wire in np.flatnonzero(program.feeding(np.flatnonzero(wanted))).tolist():
            node = program.node_of(wire)
            terms = list(program.terms_of(wire))
            if node.op is Op.INPUT:
                yield self._copy(wire, Operand(Source.INPUT, int(np.searchsorted(program.inputs, wire))))
            elif wire in self.leaves and wire in self.seen:
                yield self._copy(wire, self.leaves[wire])
            elif node.op is Op.SELECT:
                yield from self._select(wire, *terms)
            elif node.op is Op.SHIFT:
                yield self._shift(wire, *terms)
            elif node.op is Op.TABLE:
                yield self._table(wire, terms, program.tables[node.name].tolist())
            elif node.op is Op.SUM and wire not in self.inlined:
                yield self._sum(wire, terms, self.sum_bits[wire])

    def _exact_sums_under_shifts(self) -> set[int]:
        """Wide sums that only a SHIFT reads, as in a readout: it can add them up itself."""
        program, terms = self.program, self.program.terms
        readers = np.bincount(np.concatenate([terms.left, terms.right]), minlength=program.size)
        return {
            term.left
            for term in program.terms_of(program.wires_with(Op.SHIFT))[::2]
            if (term.left_lag, abs(term.coefficient).bit_count(), readers[term.left]) == (0, 1, 1)
            and program.node_of(term.left).op is Op.SUM
            and not (program.shift[term.left] or self.proved.saturates[term.left] or term.left in self.seen)
        }

    def _copy(self, wire: int, operand: Operand) -> Job:
        limbs = _limbs(operand, self.width[wire], self.word) or [(operand, 0, 0)]
        steps = tuple(Step(limb, _constant(1), place, 0, bound) for limb, place, bound in limbs)
        return Job(
            wire, steps, self.width[wire], 0, self.width[wire], limb_count(self.width[wire], self.word)
        )

    def _sum(self, wire: int, terms: list[Term], sum_bits: int, least_drop: int | None = None) -> Job:
        """The low zeros that all terms share are left out, as far as the rounding would drop them."""
        drop, width = int(self.program.shift[wire]), self.width[wire]
        terms = [term for term in terms if term.coefficient]
        base = min(
            [drop if least_drop is None else least_drop, *(_zeros(term.coefficient) for term in terms)]
        )
        steps = self._steps([term._replace(coefficient=term.coefficient >> base) for term in terms])
        clamps = bool(self.proved.saturates[wire])
        width = int(self.program.width[wire]) if clamps else width
        counted = clamps and not self.program.clip[wire]
        limbs = limb_count(self.width[wire], self.word)
        return Job(wire, steps, max(sum_bits - base, 1), drop - base, width, limbs, clamps, counted)

    def _steps(self, terms: list[Term]) -> tuple[Step, ...]:
        """Constants carry as much of their alignment as they can, so that a lane needs few shifts."""
        factored = [self._factors(term) for term in terms]
        shifts = {0} | {_zeros(scale) for scale, variables, _ in factored if len(variables) == 2}
        steps = []
        for scale, variables, lag in sorted((f for f in factored if f[0]), key=lambda f: len(f[1]) == 0):
            if len(variables) == 2:  # the scale is a signed power of two
                steps += self._product(*variables, _zeros(scale), lag, negative=scale < 0)
                continue
            least, most = max(signed_width(scale) - self.word, 0), _zeros(scale)
            shift = max((s for s in shifts if least <= s <= most), default=most)
            shifts.add(shift)
            left = variables[0] if variables else (_constant(1), 2)
            steps += self._product(
                left, (_constant(scale >> shift), signed_width(scale >> shift)), shift, lag
            )
        return tuple(steps) or (Step(_constant(0), _constant(0)),)

    def _factors(self, term: Term) -> tuple[int, list[tuple[Operand, int]], int]:
        """A term's constant factor, its other operands with their widths, and its longest lag."""
        scale, variables = term.coefficient, []
        for wire, lag in ((term.left, term.left_lag), (term.right, term.right_lag)):
            operand = self.leaves.get(wire) or Operand(Source.STORED, wire, 0, lag)
            if operand.source is Source.CONSTANT:
                scale *= operand.number
            else:
                variables.append((operand, self.width[wire]))
        return scale, variables, max(term.left_lag, term.right_lag)

    def _product(
        self,
        left: tuple[Operand, int],
        right: tuple[Operand, int],
        shift: int,
        lag: int,
        negative: bool = False,
    ) -> list[Step]:
        pairs = product(_limbs(*left, self.word), _limbs(*right, self.word))
        return [Step(a, b, shift + i + j, lag, m * n, negative) for (a, i, m), (b, j, n) in pairs]

    def _select(self, wire: int, test: Term, negative: Term, otherwise: Term) -> Iterator[Job]:
        """otherwise + sign * (otherwise - negative), where sign is the test clamped to one bit: -1 or 0."""
        sign = next(self.numbers)
        self.width[sign] = 1
        yield replace(_exact_job(sign, list(self._steps([test])), self.word), width=1, limbs=1, clamps=True)
        change = [otherwise, negative._replace(coefficient=-negative.coefficient)]
        if otherwise[2:] == negative[2:] and not otherwise.is_product:
            change = [otherwise._replace(coefficient=otherwise.coefficient - negative.coefficient)]
        change = [term for term in change if term.coefficient]
        if any(t.is_product or (t.left != ONE and abs(t.coefficient).bit_count() > 1) for t in change):
            difference = _exact_job(next(self.numbers), list(self._steps(change)), self.word)
            self.width[difference.result] = difference.width
            yield difference
            change = [Term(wire, 1, difference.result, 0, ONE, 0)]
        signed = [term._replace(right=sign) for term in change]
        yield self._sum(wire, [otherwise, *signed], self.sum_bits[wire])

    def _shift(self, wire: int, value: Term, amount: Term) -> Job:
        terms = [value]
        if value.left in self.inlined:
            inner = self.program.terms_of(value.left)
            terms = [term._replace(coefficient=term.coefficient * value.coefficient) for term in inner]
        bits = int(self.program.width[amount.left])
        job = self._sum(wire, terms, self.sum_bits[wire], int(self.program.shift[wire]) - (1 << bits >> 1))
        (step,) = self._steps([amount])
        if step.left.source is step.right.source is Source.CONSTANT and not step.lag:
            return replace(job, drop=job.drop + (step.left.number * step.right.number << step.shift))
        return replace(job, amount=step, amount_bits=bits)

    def _table(self, wire: int, terms: list[Term], entries: list[int]) -> Job:
        """The last entry is repeated up to a power of two, so that the index clamps like any other value."""
        padded = entries + entries[-1:] * ((1 << (len(entries) - 1).bit_length()) - len(entries))
        job = self._sum(wire, terms, self.sum_bits[wire])
        return replace(job, width=self.width[wire], clamps=True, counted=False, table=tuple(padded))
