"""The control store: one bit column for each distinct thing that the machine must be told, clock by clock."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Option = TypeVar("Option", bound=Hashable)
Field = tuple[int, ...]
"""An unsigned number that follows the clock: for each bit, lowest first, a column, or else LOW or HIGH."""

LOW, HIGH = -1, -2
_MOST_PATTERNS = 16  # so that one LUT decodes a bit


class Choice(NamedTuple, Generic[Option]):
    """One of a few options in each clock."""

    options: tuple[Option, ...]
    select: Field


class Group(NamedTuple):
    """Columns that are stored as one number, `codes`: in row r they hold the bits of patterns[codes[r]]."""

    columns: list[int]
    codes: NDArray[np.int64]
    patterns: list[int]

    @property
    def bits(self) -> int:
        return (len(self.patterns) - 1).bit_length()


class ControlStore:
    """Times count from the start of a sample; row r serves every time that is r modulo the period.

    A field says nothing about the clocks in which it is not used, so many can share a column.
    """

    def __init__(self, period: int) -> None:
        self.period = period
        self._ones: list[int] = []
        self._zeros: list[int] = []

    def __len__(self) -> int:
        return len(self._ones)

    def field(
        self, values: Mapping[int, int], bits: int | None = None, otherwise: int | None = None
    ) -> Field:
        """The low `bits` bits of these values at these times, and `otherwise` at all others, if given."""
        rows, numbers = np.fromiter(values, np.int64) % self.period, np.fromiter(values.values(), np.int64)
        matters, column = np.full(self.period, otherwise is not None), np.full(self.period, otherwise or 0)
        matters[rows], column[rows] = True, numbers
        bits = int(column.max()).bit_length() if bits is None else bits
        levels = [(column >> place & 1).astype(bool) for place in range(bits)]
        return tuple(self._column(_mask(level & matters), _mask(~level & matters)) for level in levels)

    def flag(self, times: Sequence[int]) -> Field:
        """High at these times, and low at all others."""
        return self.field(dict.fromkeys(times, 1), 1, otherwise=0)

    def choice(self, values: Mapping[int, Option]) -> Choice[Option]:
        position = {option: k for k, option in enumerate(dict.fromkeys(values.values()))}
        return Choice(
            tuple(position), self.field({time: position[option] for time, option in values.items()})
        )

    def column(self, number: int) -> NDArray[np.int64]:
        octets = np.frombuffer(self._ones[number].to_bytes(-(-self.period // 8), "little"), np.uint8)
        return np.unpackbits(octets, count=self.period, bitorder="little").astype(np.int64)

    def groups(self, compress: bool) -> list[Group]:
        """Every column in one group. Columns that seldom change form few patterns, which take fewer bits."""
        single: list[Group] = []
        merged: list[Group] = []
        for number in range(len(self)):
            column = self.column(number)
            alone = Group([number], column, [0, 1])
            if not compress or np.count_nonzero(np.diff(column)) > self.period / 4:
                single.append(alone)
            elif merged and len((joined := _join(merged[-1], number, column)).patterns) <= _MOST_PATTERNS:
                merged[-1] = joined
            else:
                merged.append(alone)
        return single + merged

    def _column(self, ones: int, zeros: int) -> int:
        if not ones or not zeros:
            return HIGH if ones else LOW
        for number, (its_ones, its_zeros) in enumerate(zip(self._ones, self._zeros, strict=True)):
            if not (ones & its_zeros or zeros & its_ones):
                self._ones[number], self._zeros[number] = ones | its_ones, zeros | its_zeros
                return number
        self._ones.append(ones)
        self._zeros.append(zeros)
        return len(self) - 1


def _mask(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _join(group: Group, number: int, column: NDArray[np.int64]) -> Group:
    pairs, codes = np.unique(group.codes * 2 + column, return_inverse=True)
    patterns = [group.patterns[pair >> 1] | (pair & 1) << len(group.columns) for pair in pairs.tolist()]
    return Group([*group.columns, number], codes, patterns)
