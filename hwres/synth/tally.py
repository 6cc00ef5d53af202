"""Adding up the parts of a core, at the prices of one family of devices."""

from collections import Counter
from math import ceil
from typing import NamedTuple

from hwres.synth.devices import Resources


class Fabric(NamedTuple):
    """What Yosys makes of the parts. The LUTs per bit are fitted: see benchmarks/hardware_estimates.py."""

    adder: float
    """LUTs for a bit of an adder."""
    mux: float
    """For a bit of each input of a multiplexer, after the first."""
    gate: float
    """For a bit that is masked, inverted or compared."""
    control: float
    """For a LUT of irregular logic on an ECP5."""
    lut_words: int
    """The words of a read-only memory that one LUT holds a bit of."""
    small_ram: tuple[int, float] | None
    """The words of distributed RAM, and its LUTs per bit."""
    block_shapes: tuple[tuple[int, int], ...]
    """The depths and widths of a block RAM."""
    block_luts: int
    """Yosys takes a block RAM once that saves this many LUTs."""


_18K = (512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1)
FABRICS = {
    "ecp5": Fabric(1.05, 0.9, 1.0, 1.0, 16, (16, 1.5), _18K, 190),
    "ice40": Fabric(1.05, 0.9, 1.0, 1.0, 16, None, ((256, 16), (512, 8), (1024, 4), (2048, 2)), 64),
    "xc7": Fabric(0.95, 0.45, 0.7, 0.8, 64, (32, 0.67), _18K, 64),
}
PRICED = "adder", "mux", "gate", "control"


class Tally(Counter[str]):
    """Bits of each of `PRICED`, and whole "luts", "ffs", "dsps" and "brams"."""

    def __init__(self, family: str) -> None:
        super().__init__()
        self.family, self.fabric = family, FABRICS[family]

    def add(self, **amounts: float) -> None:
        self.update(amounts)

    def resources(self) -> Resources:
        luts = self["luts"] + sum(self[part] * getattr(self.fabric, part) for part in PRICED)
        return Resources(*(round(amount) for amount in (luts, self["ffs"], self["dsps"], self["brams"])))

    def multiplier(self, left: int, right: int) -> None:
        """An iCE40's block has 16 by 16 bits, and adders do the rest."""
        self.add(dsps=1)
        if self.family == "ice40" and (rows := max(left - 16, 0) + max(right - 16, 0)):
            self.add(widened=1, adder=18 * rows + 16, gate=17 * rows)

    def blocks(self, depth: int, width: int) -> None:
        shapes = self.fabric.block_shapes
        count, banks = min((ceil(depth / d) * ceil(width / w), ceil(depth / d)) for d, w in shapes)
        self.add(brams=count, mux=(banks - 1) * width)

    def ram(self, depth: int, width: int, registered: bool = True) -> None:
        """One port that writes and one that reads, through a register or not."""
        if depth == 1:
            self.add(ffs=width)
        elif small := self.fabric.small_ram:
            banks = ceil(depth / small[0])
            if registered and banks * width * small[1] > self.fabric.block_luts:
                self.blocks(depth, width)
            else:
                self.add(luts=banks * (width + 1) * small[1], mux=(banks - 1) * width, ffs=registered * width)
        elif depth * width > self.fabric.block_luts:
            self.blocks(depth, width)
        else:
            self.add(ffs=(depth + registered) * width, mux=(depth - 1) * width, luts=depth)

    def rom(self, depth: int, width: int, registered: bool) -> None:
        luts = width * (1.6 * ceil(depth / self.fabric.lut_words) - 0.6)
        if registered and depth * width > 16 * self.fabric.block_luts:
            self.blocks(depth, width)
        else:
            self.add(luts=luts, ffs=registered * width)
