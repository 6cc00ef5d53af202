"""The integer program: every bit of a model, and nothing about when it is computed."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hwres.fixed.intervals import MAX_SUM_BITS, refuse_overflow
from hwres.fixed.rounding import limits
from hwres.graph.netlist import ONE, Integers, Netlist, Op, Reals
from hwres.graph.validity import ensure, validate


@dataclass(frozen=True, eq=False)
class Program(Netlist):
    """A netlist over integer codes; a wire's value is code / 2^fraction.

    Coefficients are int64 and include the shifts that align the terms. With s the exact sum (for a
    SELECT the chosen term, for a SHIFT the first term), a wire's code is

        clamp((s + 2^n // 2) >> n, -2^(width - 1), 2^(width - 1) - 1),   n = shift[wire].

    A SHIFT adds its second term, a plain signal, to n; no code of that signal makes n negative.
    A TABLE clamps to its indices instead, and gives that entry. `ONE` has the code 1.
    """

    width: Integers
    fraction: Integers
    shift: Integers

    @cached_property
    def lsb(self) -> Reals:
        """The value of each wire's last bit."""
        return np.ldexp(1.0, -self.fraction)

    @cached_property
    def digest(self) -> str:
        """SHA-256, in hexadecimal, of all but the parameters' values: it names the hardware."""
        digest = hashlib.sha256(repr([(node.name, node.op.value, node.size) for node in self.nodes]).encode())
        tables = [self.tables[name] for name in sorted(self.tables)]
        per_wire = [self.width, self.fraction, self.shift, self.clip]
        for array in [*self.terms.columns.values(), *per_wire, self.outputs, self.states, *tables]:
            digest.update(np.append(array, len(array)).astype("<i8").tobytes())
        return digest.hexdigest()

    def with_parameters(self, codes: Mapping[str, Integers]) -> "Program":
        """The same hardware with other values in some parameter nodes."""
        ensure(codes.keys() <= self.parameters.keys(), f"the parameters are {sorted(self.parameters)}")
        written = {name: np.asarray(values, np.int64) for name, values in codes.items()}
        program = replace(self, parameters={**self.parameters, **written})
        program.check_stored_codes()
        return program

    def check_stored_codes(self) -> None:
        for name, codes in self.parameters.items():
            node = self.node(name)
            ensure(codes.shape == (node.size,), f"{name} needs {node.size} values, not {codes.size}")
        for name, codes in {**self.tables, **self.parameters}.items():
            span = self.node(name).span
            low, high = limits(self.width[span.start if name in self.tables else span])
            ensure(((low <= codes) & (codes <= high)).all(), f"a value of {name} does not fit its width")

    def check_sums(self) -> None:
        """Raise InputError if a partial sum could outgrow int64, with every wire at its full format."""
        terms, largest = self.terms, np.ldexp(1.0, self.width - 1)
        largest[ONE] = 1
        magnitudes = np.abs(terms.coefficient.astype(float)) * largest[terms.left] * largest[terms.right]
        for wire in np.flatnonzero(np.bincount(terms.wire, magnitudes) >= 2.0**MAX_SUM_BITS):
            rows = self.rows_of(wire)
            refuse_overflow(self.node_of(int(wire)), terms[rows], magnitudes[rows])

    def validate(self) -> None:
        """Raise InputError unless the program is well formed and no sum can overflow."""
        validate(self)
        ensure(
            self.width.shape == self.fraction.shape == self.shift.shape == (self.size,),
            "formats are not given for every wire",
        )
        ensure(((self.width >= 1) & (self.width <= 63)).all(), "a width is not between 1 and 63 bits")
        ensure((np.abs(self.fraction) <= 512).all(), "a signal's scale is out of range")
        ensure(((self.shift >= 0) & (self.shift <= 62)).all(), "a shift is not between 0 and 62 bits")
        ensure((self.width[ONE], self.fraction[ONE]) == (2, 0), "the constant one has another format")
        amounts = self.terms_of(self.wires_with(Op.SHIFT))[1::2]
        low, high = limits(self.width[amounts.left])
        base = self.shift[amounts.wire]
        plain = (amounts.coefficient == 1) & ~amounts.is_product
        ensure(
            (plain & (base + low >= 0) & (base + high <= 62)).all(), "a run-time shift can leave its range"
        )
        self.check_stored_codes()
        self.check_sums()
