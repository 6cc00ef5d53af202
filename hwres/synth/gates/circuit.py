"""What all cells are made of: LUTs, flip-flops, products, and reads and writes of bits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

LOW, HIGH = 0, 1  # the nets of the constants
LUT_INPUTS = 6

Nets = Sequence[int]
Weighted = list[tuple[int, int]]
"""Nets with their weights: the number is the sum of the weights of the nets that are high."""


class Lut(NamedTuple):
    output: int
    inputs: Nets
    table: int


class Flop(NamedTuple):
    output: int
    data: int
    enable: int
    reset: int
    reset_value: int


class Word(NamedTuple):
    """A product, each output being the bit of its weight; or, with no `right`, a read at `left` + weight."""

    outputs: Weighted
    left: Weighted
    right: Weighted


class Write(NamedTuple):
    data: Weighted
    address: Weighted
    enable: int


@dataclass
class Circuit:
    nets: int
    luts: list[Lut] = field(default_factory=list)
    flops: list[Flop] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    memory: bytearray = field(default_factory=bytearray)
    """A byte for each bit."""
    high_at_start: list[int] = field(default_factory=lambda: [HIGH])

    def net(self) -> int:
        self.nets += 1
        return self.nets - 1

    def new(self, count: int) -> list[int]:
        return [self.net() for _ in range(count)]

    def lut(self, table: int, inputs: Nets, output: int | None = None) -> int:
        self.luts.append(Lut(output or self.net(), inputs, table))
        return self.luts[-1].output

    def gate(self, function: Callable[..., int], inputs: Nets, output: int | None = None) -> int:
        return self.lut(_table(function, len(inputs)), inputs, output)

    def both(self, a: int, b: int) -> int:
        return self.gate(_and, (a, b))

    def inverse(self, a: int) -> int:
        return self.lut(0b01, (a,))

    def choose(self, index: Nets, options: Nets, output: int | None = None) -> int:
        for bit in index:
            options = [self.gate(_mux, (bit, *options[k : k + 2])) for k in range(0, len(options), 2)]
        return self.lut(0b10, options, output) if output else options[0]

    def flop(
        self,
        data: int,
        enable: int = HIGH,
        reset: int = LOW,
        reset_value: int = 0,
        start: int = 0,
        output: int | None = None,
    ) -> int:
        """The reset is synchronous, and wins over the enable."""
        output = output or self.net()
        self.flops.append(Flop(output, data, enable, reset, reset_value))
        self.high_at_start += [output] * start
        return output

    def before_flops(self, outputs: Nets, enable: int) -> list[int]:
        """New nets, which these follow a clock later."""
        nets = self.new(len(outputs))
        for net, output in zip(nets, outputs, strict=True):
            self.flop(net, enable, output=output)
        return nets

    def multiply(self, left: Weighted, right: Weighted, outputs: Nets) -> None:
        self.words.append(Word([(net, k) for k, net in enumerate(outputs)], left, right))

    def store(self, contents: int, bits: int) -> tuple[int, int]:
        """Make room for so many bits. Returns the term that their addresses start with."""
        start = len(self.memory)
        self.memory += format(contents, f"0{bits}b")[::-1].encode().translate(_DIGITS)
        return HIGH, start

    def read(self, address: Weighted, outputs: Weighted) -> None:
        self.words.append(Word(outputs, address, []))

    def write(self, address: Weighted, data: Weighted, enable: int) -> None:
        self.writes.append(Write(data, address, enable))


def binary(nets: Nets, unit: int = 1, signed: bool = False) -> Weighted:
    return [(net, unit * (-1 if signed and k == len(nets) - 1 else 1) << k) for k, net in enumerate(nets)]


def in_row(nets: Nets, first: int = 0, step: int = 1) -> Weighted:
    return [(net, first + step * k) for k, net in enumerate(nets)]


_DIGITS = bytes.maketrans(b"01", b"\0\1")


def _and(a: int, b: int) -> int:
    return a & b


def _mux(select: int, a: int, b: int) -> int:
    return b if select else a


@cache
def _table(function: Callable[..., int], inputs: int) -> int:
    return sum((function(*(row >> k & 1 for k in range(inputs))) & 1) << row for row in range(1 << inputs))
