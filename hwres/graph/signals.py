"""Vectors of wires and of sums, with the operators to write equations in.

    0.75 * x.delayed(1)[ring] + z * x.delayed(3) + drive @ z - 0.5

Operands of size one broadcast. Nothing here rounds or costs anything until a `Builder` names it.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array

from hwres.graph.netlist import ONE, Integers, Terms, runs

Operand: TypeAlias = "Expression | ArrayLike"


class Expression:
    """`size` sums of terms; a term's `wire` is the row that it belongs to."""

    __array_ufunc__ = None  # NumPy then leaves `array * expression` to us

    def __init__(self, size: int, terms: Terms) -> None:
        self.size = size
        self.terms = terms.sorted()

    def __getitem__(self, index: Any) -> "Expression":
        rows = np.atleast_1d(np.arange(self.size)[index])
        first = np.searchsorted(self.terms.wire, np.arange(self.size + 1))
        starts, stops = first[rows], first[rows + 1]
        wire = np.repeat(np.arange(len(rows)), stops - starts)
        return Expression(len(rows), replace(self.terms[runs(starts, stops)], wire=wire))

    def broadcast(self, size: int) -> "Expression":
        if self.size not in (1, size):
            raise ValueError(f"cannot combine vectors of size {self.size} and {size}")
        return self if self.size == size else self[np.zeros(size, np.int64)]

    def sum(self, rows: ArrayLike | None = None, size: int = 1) -> "Expression":
        """The sum of all rows, or `size` sums where row i goes to sum `rows[i]`."""
        target = np.zeros(self.size, np.int64) if rows is None else np.asarray(rows, np.int64)
        return Expression(size, replace(self.terms, wire=target[self.terms.wire]))

    def __add__(self, other: Operand) -> "Expression":
        first, second = _paired(self, other)
        return Expression(first.size, Terms.join([first.terms, second.terms]))

    def __mul__(self, other: Operand) -> "Expression":
        if isinstance(other, Expression):
            return _product(*_paired(self, other))
        factor = np.atleast_1d(np.asarray(other, float))
        rows = self.broadcast(len(factor)) if len(factor) != 1 else self
        scaled = rows.terms.coefficient * np.broadcast_to(factor, rows.size)[rows.terms.wire]
        return Expression(rows.size, replace(rows.terms, coefficient=scaled))

    def __rmatmul__(self, matrix: Any) -> "Expression":
        entries = coo_array(np.atleast_2d(matrix) if isinstance(matrix, np.ndarray | list) else matrix)
        if entries.shape[1] != self.size:
            raise ValueError(f"a matrix of shape {entries.shape} cannot multiply a vector of {self.size}")
        scaled: Expression = Expression.__getitem__(self, entries.col) * entries.data
        return scaled.sum(entries.row, entries.shape[0])

    def __neg__(self) -> "Expression":
        return self * -1.0

    def __sub__(self, other: Operand) -> "Expression":
        return self + -as_expression(other)

    def __rsub__(self, other: Operand) -> "Expression":
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__


class Signal(Expression):
    """A vector of wires, each read some samples back. Indexing and delaying are free wiring."""

    def __init__(self, wires: ArrayLike, lags: ArrayLike = 0) -> None:
        self.wires: Integers = np.atleast_1d(np.asarray(wires, np.int64))
        self.lags: Integers = np.zeros_like(self.wires) + np.asarray(lags, np.int64)
        if (self.lags < 0).any():
            raise ValueError("a signal cannot be read before it is computed: a lag is negative")
        self.size = len(self.wires)

    @cached_property
    def terms(self) -> Terms:  # type: ignore[override]
        zeros = np.zeros_like(self.wires)
        return Terms(np.arange(self.size), np.ones(self.size), self.wires, self.lags, zeros, zeros)

    def __getitem__(self, index: Any) -> "Signal":
        return Signal(self.wires[index], self.lags[index])

    def delayed(self, samples: ArrayLike) -> "Signal":
        """This signal `samples` ago: zero until then. One wire and many delays give a tapped line."""
        wires, lags = np.broadcast_arrays(self.wires, self.lags + np.asarray(samples, np.int64))
        return Signal(wires, lags)


def constant(values: ArrayLike) -> Expression:
    scaled = Signal(ONE) * values
    return Expression(scaled.size, scaled.terms[scaled.terms.coefficient != 0])


def as_expression(value: Operand) -> Expression:
    return value if isinstance(value, Expression) else constant(value)


def concatenate(signals: Iterable[Signal]) -> Signal:
    wires, lags = zip(*((signal.wires, signal.lags) for signal in signals), strict=True)
    return Signal(np.concatenate(wires), np.concatenate(lags))


def stack(parts: Iterable[Operand]) -> Expression:
    """Concatenate expressions."""
    size, tables = 0, []
    for part in map(as_expression, parts):
        tables.append(replace(part.terms, wire=part.terms.wire + size))
        size += part.size
    return Expression(size, Terms.join(tables))


def _paired(first: Expression, other: Operand) -> tuple[Expression, Expression]:
    second = as_expression(other)
    size = second.size if first.size == 1 else first.size
    return first.broadcast(size), second.broadcast(size)


def _product(first: Expression, second: Expression) -> Expression:
    left, right = first.terms, second.terms
    if any(not np.array_equal(t.wire, np.arange(first.size)) or t.is_product.any() for t in (left, right)):
        raise ValueError("only scaled signals can be multiplied: name a sum or a product first")
    # A linear term keeps its wire on the left.
    swap = (left.left == ONE) & (left.left_lag == 0)
    operands = np.array([left.left, left.left_lag, right.left, right.left_lag])
    operands = np.where(swap, operands[[2, 3, 0, 1]], operands)
    return Expression(first.size, Terms(left.wire, left.coefficient * right.coefficient, *operands))
