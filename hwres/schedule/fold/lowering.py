"""From a program's wires to jobs. Every operation becomes sums of products, and what a finisher does."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product
from math import isqrt

import numpy as np

from hwres.fixed import Program, bounds
from hwres.fixed.rounding import width_for
from hwres.graph.netlist import ONE, Op, Term
from hwres.schedule.cells import signed_width
from hwres.schedule.fold.jobs import (
    Job,
    Operand,
    Source,
    Step,
    constant,
    exact_job,
    limb_count,
    limbs_of,
)
from hwres.schedule.options import CoreOptions
from hwres.schedule.registers import parameter_codes

Factor = tuple[Operand, int]
"""An operand of any width, and that width."""


def lower(program: Program, word: int, options: CoreOptions) -> list[Job]:
    """Jobs for all that shows at the ports, each after those that it reads without lag."""
    return list(_Lowering(program, word, options).jobs())


def _zeros(code: int) -> int:
    return (code & -code).bit_length() - 1


def _two_factors(code: int, word: int) -> tuple[int, int] | None:
    """Two words whose product is this code, if there are any: the first is as small as it can be."""
    limit = 1 << word - 1
    candidates = np.arange(abs(code) // limit + 1, min(isqrt(abs(code)) + 2, limit))
    divisors = candidates[code % candidates == 0]
    return (int(divisors[0]), code // int(divisors[0])) if len(divisors) else None


class _Lowering:
    def __init__(self, program: Program, word: int, options: CoreOptions) -> None:
        self.program, self.word = program, word
        self.proved = bounds(program)
        self.width = dict(enumerate(width_for(*self.proved.codes).tolist()))
        self.sum_bits = width_for(*self.proved.sums).tolist()
        self.numbers = count(program.size)
        self.seen = {*program.outputs.tolist(), *(program.states.tolist() if options.shows_states else ())}
        parameters = zip(program.wires_with(Op.PARAMETER).tolist(), parameter_codes(program), strict=True)
        self.stand_ins = {ONE: constant(1)} | {
            wire: constant(code) if options.bare else Operand(Source.PARAMETER, position)
            for position, (wire, code) in enumerate(parameters)
        }
        """What is read in place of a wire that needs no job."""
        live = program.terms[program.terms.coefficient != 0]
        self.readers = np.bincount(np.concatenate([live.left, live.right]), minlength=program.size)

    def jobs(self) -> Iterator[Job]:
        program = self.program
        wanted = self.proved.saturates & ~program.clip  # these show in the count of saturations
        wanted[program.wires_with(Op.TABLE)] = False
        wanted[list(self.seen)] = True
        wires = np.flatnonzero(program.feeding(np.flatnonzero(wanted))).tolist()
        terms = {wire: list(program.terms_of(wire)) for wire in wires}
        for wire in wires:
            self._forward(wire, terms[wire])
        self.absorbed = {source for wire in wires if (source := self._absorbed_by(wire, terms[wire]))}
        for wire in wires:
            node = program.node_of(wire)
            if wire in self.stand_ins:
                yield from [self._copy(wire, self.stand_ins[wire])] if wire in self.seen else []
            elif node.op is Op.INPUT:
                yield self._copy(wire, Operand(Source.INPUT, int(np.searchsorted(program.inputs, wire))))
            elif node.op is Op.SELECT and (branch := self._hinge_branch(wire, *terms[wire])):
                yield self._hinge(wire, branch)
            elif node.op is Op.SELECT:
                yield from self._select(wire, *terms[wire])
            elif node.op is Op.SHIFT:
                yield self._shift(wire, *terms[wire])
            elif node.op is Op.TABLE:
                yield self._table(wire, terms[wire], program.tables[node.name].tolist())
            elif wire not in self.absorbed:
                yield self._sum(wire, terms[wire])

    def _is_exact(self, wire: int) -> bool:
        return not (self.program.shift[wire] or self.proved.saturates[wire])

    def _is_bias(self, term: Term) -> bool:
        return term.left == ONE and not (term.left_lag or term.is_product)

    def _is_hidden_sum(self, wire: int) -> bool:
        return self.program.node_of(wire).op is Op.SUM and wire not in self.seen

    def _forward(self, wire: int, terms: list[Term]) -> None:
        """A plain or delayed copy of an earlier wire is read from that wire."""
        if len(terms) == 1 and self._is_hidden_sum(wire) and self._is_exact(wire):
            (term,) = terms
            source = self._operand(term.left, term.left_lag)
            if term.coefficient == 1 and not term.is_product and term.left < wire and not source.source:
                self.stand_ins[wire] = source
                self.readers[source.number] += self.readers[wire]

    def _absorbed_by(self, wire: int, terms: list[Term]) -> int | None:
        """The sum that this SHIFT or hinge alone reads, and can therefore add up in its own job."""
        op, term, reads = self.program.node_of(wire).op, None, 1
        if op is Op.SHIFT and abs(terms[0].coefficient).bit_count() == 1 and self._is_exact(terms[0].left):
            term = terms[0]
        elif op is Op.SELECT and self._is_exact(wire) and (term := self._hinge_branch(wire, *terms)):
            term, reads = term if term.coefficient == 1 else None, 2
        if (
            term
            and term.left < wire
            and not (term.left_lag or term.is_product or term.left in self.stand_ins)
        ):
            return term.left if self._is_hidden_sum(term.left) and self.readers[term.left] == reads else None
        return None

    def _operand(self, wire: int, lag: int) -> Operand:
        operand = self.stand_ins.get(wire) or Operand(Source.STORED, wire)
        return operand._replace(lag=operand.lag + lag)

    def _copy(self, wire: int, operand: Operand) -> Job:
        width = self.width[wire]
        limbs = limbs_of(operand, width, self.word) or [(operand, 0, 0)]
        steps = tuple(Step(limb, constant(1), place, 0, bound) for limb, place, bound in limbs)
        return Job(wire, steps, width, 0, width, limb_count(width, self.word))

    def _sum(self, wire: int, terms: list[Term], reach: int = 0) -> Job:
        """Low zeros that all terms share are left out, as far as rounding at `reach` bits less drops them."""
        drop, width = int(self.program.shift[wire]), self.width[wire]
        terms = [term for term in terms if term.coefficient]
        biases = [term for term in terms if self._is_bias(term)]
        terms = [term for term in terms if not self._is_bias(term)]
        bias = sum(term.coefficient for term in biases)
        # Bits of the bias that lie below every other term, and below the half that rounds, change nothing.
        spare = max(drop - reach - 1, _zeros(bias)) if bias else drop
        base = min([drop - reach, spare, *(_zeros(term.coefficient) for term in terms)])
        terms += [term._replace(coefficient=bias) for term in biases[:1]]
        steps = self._steps([term._replace(coefficient=term.coefficient >> base) for term in terms])
        clamps = bool(self.proved.saturates[wire])
        counted = clamps and not self.program.clip[wire]
        sum_bits = max(self.sum_bits[wire] - base, 1)
        return Job(wire, steps, sum_bits, drop - base, width, limb_count(width, self.word), clamps, counted)

    def _steps(self, terms: list[Term]) -> tuple[Step, ...]:
        """Constants carry as much of their alignment as they can, so that a lane needs few shifts."""
        factored = [factors for factors in map(self._factors, terms) if factors[0]]
        shifts = {0} | {_zeros(scale) for scale, variables, _ in factored if len(variables) == 2}
        steps = []
        for scale, variables, lag in sorted(factored, key=lambda factors: not factors[1]):
            if len(variables) == 2:  # the scale is a signed power of two
                steps += self._product(*variables, shift=_zeros(scale), lag=lag, negative=scale < 0)
                continue
            if not variables and (pair := _two_factors(scale, self.word)):
                steps.append(Step(constant(pair[0]), constant(pair[1]), 0, lag, abs(scale)))
                continue
            least, most = max(signed_width(scale) - self.word, 0), _zeros(scale)
            usual = (s for s in (*sorted(shifts), self.word - 1) if least <= s <= most)
            shifts.add(shift := next(usual, most))
            weight = constant(scale >> shift), signed_width(scale >> shift)
            steps += self._product(*(variables or [(constant(1), 2)]), weight, shift=shift, lag=lag)
        return tuple(steps) or (Step(constant(0), constant(0)),)

    def _factors(self, term: Term) -> tuple[int, list[Factor], int]:
        """A term's constant factor, its other factors, and its longest lag."""
        scale, variables = term.coefficient, []
        operands = self._operand(term.left, term.left_lag), self._operand(term.right, term.right_lag)
        for wire, operand in zip((term.left, term.right), operands, strict=True):
            if operand.source is Source.CONSTANT:
                scale *= operand.number
            else:
                variables.append((operand, self.width[wire if operand.source else operand.number]))
        return scale, variables, max(operand.lag for operand in operands)

    def _product(self, *factors: Factor, shift: int, lag: int, negative: bool = False) -> list[Step]:
        pairs = product(*(limbs_of(*factor, self.word) for factor in factors))
        return [Step(a, b, shift + i + j, lag, m * n, negative) for (a, i, m), (b, j, n) in pairs]

    def _hinge_branch(self, wire: int, test: Term, negative: Term, otherwise: Term) -> Term | None:
        """If a SELECT is max(0, branch) and never clamps, that branch."""
        for branch, other, sign in ((otherwise, negative, 1), (negative, otherwise, -1)):
            follows = branch[2:] == test[2:] and sign * branch.coefficient * test.coefficient > 0
            if follows and not other.coefficient and not self.proved.saturates[wire]:
                return branch
        return None

    def _hinge(self, wire: int, branch: Term) -> Job:
        if branch.left in self.absorbed:
            job = self._sum(branch.left, list(self.program.terms_of(branch.left)))
        else:
            job = self._sum(wire, [branch])
            sum_bits = exact_job(wire, list(job.steps), self.word).sum_bits  # negative sums too
            job = replace(job, sum_bits=sum_bits, width=max(sum_bits - job.drop + 1, job.width))
        return replace(job, result=wire, limbs=limb_count(self.width[wire], self.word), rectifies=True)

    def _select(self, wire: int, test: Term, negative: Term, otherwise: Term) -> Iterator[Job]:
        """otherwise + sign * (otherwise - negative), where sign is the test clamped to one bit: -1 or 0."""
        sign = next(self.numbers)
        self.width[sign] = 1
        yield replace(exact_job(sign, list(self._steps([test])), self.word), width=1, limbs=1, clamps=True)
        change = [otherwise, negative._replace(coefficient=-negative.coefficient)]
        if otherwise[2:] == negative[2:] and not otherwise.is_product:
            change = [otherwise._replace(coefficient=otherwise.coefficient - negative.coefficient)]
        if any(t.is_product or (t.left != ONE and abs(t.coefficient).bit_count() > 1) for t in change):
            difference = exact_job(next(self.numbers), list(self._steps(change)), self.word)
            self.width[difference.result] = difference.width
            yield difference
            change = [Term(wire, 1, difference.result, 0, ONE, 0)]
        yield self._sum(wire, [otherwise, *(term._replace(right=sign) for term in change)])

    def _shift(self, wire: int, value: Term, amount: Term) -> Job:
        terms = [value]
        if value.left in self.absorbed:
            inner = self.program.terms_of(value.left)
            terms = [term._replace(coefficient=term.coefficient * value.coefficient) for term in inner]
        bits = int(self.program.width[amount.left])
        job = self._sum(wire, terms, reach=1 << bits >> 1)
        (step,) = self._steps([amount])
        if step.left.source is step.right.source is Source.CONSTANT and not step.lag:
            return replace(job, drop=job.drop + (step.left.number * step.right.number << step.shift))
        return replace(job, amount=step, amount_bits=bits)

    def _table(self, wire: int, terms: list[Term], entries: list[int]) -> Job:
        """The last entry is repeated up to a power of two, so that the index clamps like any other value."""
        padded = entries + entries[-1:] * ((1 << (len(entries) - 1).bit_length()) - len(entries))
        job = self._sum(wire, terms)
        return replace(job, clamps=True, counted=False, rectifies=True, table=tuple(padded))
