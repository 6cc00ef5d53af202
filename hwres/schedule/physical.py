"""Which samples of an ADC make up the virtual nodes of a physical reservoir."""

from dataclasses import dataclass

from hwres.fixed import Port
from hwres.graph.netlist import Integers
from hwres.graph.validity import ensure
from hwres.schedule.registers import Register

MAX_DELAY = (1 << 20) - 1


@dataclass(frozen=True)
class Gathering:
    """A node is the mean of the samples in `window`, of its `hold`, cut off to `width` bits.

    A step's first sample comes `delay` clocks after its first DAC code. The window is a power of two
    long, so that the mean costs nothing.
    """

    nodes: int
    hold: int
    window: range
    adc: Port
    width: int
    delay: int = 0
    max_delay: int = 1023

    def __post_init__(self) -> None:
        ensure(self.nodes >= 2, "a core needs at least two nodes")
        ensure(
            0 <= self.delay <= self.max_delay <= MAX_DELAY, f"need 0 <= delay <= most delay <= {MAX_DELAY:,}"
        )

    @property
    def period(self) -> int:
        """Clocks for each step."""
        return self.nodes * self.hold

    @property
    def sum_bits(self) -> int:
        return self.adc.width + len(self.window).bit_length() - 1

    @property
    def delay_bits(self) -> int:
        return max(self.max_delay.bit_length(), 1)

    @property
    def register(self) -> Register:
        text = "Clocks from a step's first code on dac_data to its first sample on adc_data."
        return Register("ADC_DELAY", 0x3C, "rw", text, width=self.delay_bits)

    def __call__(self, samples: Integers) -> Integers:
        """The nodes' codes, step by node, from ADC codes that are shaped step by clock."""
        sums: Integers = samples.reshape(-1, self.nodes, self.hold)[:, :, self.window].sum(axis=2)
        return (sums << self.width) >> self.sum_bits
