"""Adder trees and multipliers, placed in time as they are made."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from hwres.fixed.cost import TILE_BITS
from hwres.schedule import timing
from hwres.schedule.cells import ADDER_DELAY, Cell, Kind, Operand, constant, signed_range, signed_width

GATED_BITS = 2  # a factor this narrow is not worth a multiplier


class Circuit:
    """Cells in the order made, which puts each after those that it reads without lag."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.cells: list[Cell] = []
        self.prefix = ""
        """What new cells are named after."""
        self._names: Counter[str] = Counter()
        self._lateness: dict[Cell, int] = {}
        """For the cells of the loop being made, which have no stage yet: a guess at their time."""
        self._recalls: dict[tuple[Cell, int], Cell] = {}

    @contextmanager
    def loop(self, wires: Sequence[Cell]) -> Iterator[None]:
        """Within this block these cells may be read, with a lag, before they are added."""
        self._lateness = dict.fromkeys(wires, 0)
        first = len(self.cells)
        yield
        timing.place_loop([cell for cell in self.cells[first:] if cell in self._lateness], self.budget)
        self._lateness, self._recalls = {}, {}

    def append(self, cell: Cell) -> Operand:
        self.cells.append(cell)
        waits = [self._wait(operand) for operand in cell.operands if operand.cell in self._lateness]
        if waits or cell in self._lateness:
            self._lateness[cell] = max(waits, default=0) + cell.delay
        else:
            timing.place(cell, self.budget)
        return Operand(cell)

    def make(self, kind: Kind, span: tuple[int, int], *operands: Operand, value: int = 0) -> Operand:
        stem = f"{self.prefix}_{kind.value}"
        self._names[stem] += 1
        return self.append(Cell(kind, f"{stem}{self._names[stem]}", *span, list(operands), value))

    def read(self, cell: Cell, lag: int) -> Operand:
        """A cell's value `lag` beats ago."""
        if lag < 2 or cell not in self._lateness:
            return Operand(cell, lag)
        if (cell, lag) not in self._recalls:
            name = f"{cell.name}_recall{lag}"
            self._recalls[cell, lag] = Cell(Kind.RECALL, name, cell.low, cell.high, [Operand(cell, lag)])
            self.append(self._recalls[cell, lag])
        return Operand(self._recalls[cell, lag])

    def total(self, operands: Sequence[Operand], offset: int = 0, width: int | None = None) -> Operand:
        """The sum of the operands and an offset, with no sign left over. The earliest are added first.

        If the sum is known to fit `width` bits, no adder is wider: the partial sums may wrap.
        """
        summands = _with_offset(list(operands), offset)
        if all(operand.negated for operand in summands):
            summands.append(constant(0).scaled(min((operand.shift for operand in summands), default=0)))
        if width is not None:
            width = max(width, *(operand.shift + 1 for operand in summands))
        order = count()
        queue = sorted((self._priority(operand), next(order), operand) for operand in summands)
        while len(queue) > 1:
            partial = self.add(heapq.heappop(queue)[-1], heapq.heappop(queue)[-1], width)
            heapq.heappush(queue, (self._priority(partial), next(order), partial))
        return queue[0][-1]

    def add(self, a: Operand, b: Operand, width: int | None = None) -> Operand:
        shift, negated = min(a.shift, b.shift), a.negated and b.negated
        a, b = a.scaled(-shift, negated), b.scaled(-shift, negated)
        ends = [(-o.span[1], -o.span[0]) if o.negated else o.span for o in (a, b)]
        span = ends[0][0] + ends[1][0], ends[0][1] + ends[1][1]
        if width is not None and signed_width(*span) > width - shift:
            span = signed_range(width - shift)
        return self.make(Kind.ADD, span, a, b).scaled(shift, negated)

    def product(self, a: Operand, b: Operand) -> list[Operand]:
        """Operands that sum to a * b: one for each multiplier block, so that their sum is pipelined too."""
        a, b = sorted((a, b), key=lambda factor: factor.width, reverse=True)
        if b.width <= GATED_BITS:
            return self._gated(a, b)
        summands = []
        for left, left_place in _tiles(a):
            for right, right_place in _tiles(b):
                summands += [part.scaled(left_place + right_place) for part in self._tile(left, right)]
        return summands

    def _tile(self, a: Operand, b: Operand) -> list[Operand]:
        for wide, narrow in ((a, b), (b, a)):
            if (narrow.keep or narrow.width) <= GATED_BITS:
                return self._gated(wide, narrow)
        corners = [x * y for x in a.span for y in b.span]
        return [self.make(Kind.MULTIPLY, (0 if a == b else min(corners), max(corners)), a, b)]

    def _gated(self, wide: Operand, narrow: Operand) -> list[Operand]:
        signed = narrow.span[0] < 0
        bits = max(narrow.width - (not signed), 1)
        return [
            self.make(Kind.GATE, wide.span, wide, narrow._replace(drop=narrow.drop + bit, keep=1)).scaled(
                bit, signed and bit == bits - 1
            )
            for bit in range(bits)
        ]

    def _wait(self, operand: Operand) -> int:
        return -(operand.lag - 1) * self.budget if operand.lag else self._lateness[operand.cell]

    def _priority(self, operand: Operand) -> tuple[bool, int, int, int]:
        """What comes from outside a loop is summed outside it. Among equals, small goes with small."""
        if operand.cell in self._lateness:
            return True, 0, self._wait(operand) // ADDER_DELAY, operand.width
        stage, finish = timing.arrival(operand)
        return False, stage, finish // (ADDER_DELAY * 3 // 2), operand.width


def _with_offset(operands: list[Operand], offset: int) -> list[Operand]:
    """An offset that fits the zeros below a shifted operand needs no adder."""
    if not offset:
        return operands
    hosts = [
        k for k, operand in enumerate(operands) if not operand.negated and 0 < offset < 1 << operand.shift
    ]
    if not hosts or len(operands) == 1:
        return [constant(offset), *operands]
    k, digits = min(hosts, key=lambda k: operands[k].shift), constant(offset)
    tail = format(digits.cell.value, f"0{operands[k].shift - digits.shift}b")
    operands[k] = operands[k]._replace(tail=tail, shift=digits.shift)
    return operands


def _tiles(factor: Operand) -> Iterator[tuple[Operand, int]]:
    """A factor's signed top part and its unsigned lower parts, each with its place."""
    place = max(factor.width - TILE_BITS, 0)
    yield factor._replace(drop=place), place
    while place:
        bits = min(place, TILE_BITS - 1)
        place -= bits
        yield factor._replace(drop=place, keep=bits), place
