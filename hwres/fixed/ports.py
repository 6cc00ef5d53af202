"""Ports: how a channel's values become the codes of a bus, and back."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hwres.errors import InputError
from hwres.fixed.rounding import limits, to_codes
from hwres.graph.netlist import Integers, Reals

MAX_PORT_BITS = 32


@dataclass(frozen=True)
class Port:
    """A channel whose value is offset + scale * code, with a two's-complement code of `width` bits.

    With `offset_binary` the bus carries code + 2^(width - 1) instead. Programs always see the code.
    """

    name: str
    width: int
    scale: float
    offset: float = 0.0
    offset_binary: bool = False

    def __post_init__(self) -> None:
        if not 2 <= self.width <= MAX_PORT_BITS:
            raise InputError(f"a port has 2 to {MAX_PORT_BITS} bits, not {self.width}")
        if not (0 < self.full_scale < math.inf and math.isfinite(self.offset)):
            raise InputError(f"the range of port {self.name!r} must be finite and not empty")

    @classmethod
    def spanning(cls, name: str, width: int, low: float, high: float, offset_binary: bool = False) -> "Port":
        """The port whose least code is `low`, and whose greatest is one step below `high`."""
        return cls(name, width, math.ldexp(high - low, -width), (low + high) / 2, offset_binary)

    @classmethod
    def parse(cls, name: str, text: str) -> "Port":
        """A converter's format: s (two's complement) or u (offset binary), the width, then the range.

        `s14:2.5` spans -2.5 to 2.5, `u12:0:3.3` spans 0 to 3.3, and a bare `s16` or `u12` takes raw codes.
        """
        match = re.fullmatch(r"([su])(\d\d?)((?::[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?){0,2})", text.lower())
        if match is None:
            raise InputError(f"{text!r} is not a port format; examples: s16, s14:2.5, u12:0:3.3")
        unsigned, width = match[1] == "u", int(match[2])
        ends = [float(end) for end in match[3].split(":")[1:]]
        if unsigned and len(ends) == 1:
            end = match[3][1:]
            raise InputError(f"{text!r} could mean u{width}:0:{end} or u{width}:-{end}:{end}: give both ends")
        if not ends:
            ends = [0.0, 2.0**width] if unsigned else [2.0 ** (width - 1)]
        low, high = ends if len(ends) == 2 else (-ends[0], ends[0])
        return cls.spanning(name, width, low, high, unsigned)

    @property
    def full_scale(self) -> float:
        """Half the range: what a program's value of 1 stands for."""
        return math.ldexp(self.scale, self.width - 1)

    def encode(self, values: ArrayLike) -> Integers:
        with np.errstate(over="ignore"):
            return to_codes((np.asarray(values, float) - self.offset) / self.scale, self.width, 0)

    def decode(self, codes: ArrayLike) -> Reals:
        return np.asarray(self.offset + self.scale * np.asarray(codes, float))

    def to_bus(self, codes: ArrayLike) -> Integers:
        """Codes as the unsigned bit fields of the bus."""
        return (np.asarray(codes, np.int64) & ((1 << self.width) - 1)) ^ self._inverted_bit

    def from_bus(self, fields: ArrayLike) -> Integers:
        low, _ = limits(self.width)
        return np.asarray(
            ((np.asarray(fields, np.int64) ^ self._inverted_bit) - low & (1 << self.width) - 1) + low
        )

    @property
    def _inverted_bit(self) -> int:
        return self.offset_binary << (self.width - 1)
