"""What every schedule states. Tests hold the RTL to these numbers."""

from dataclasses import dataclass

from hwres.fixed import Program
from hwres.schedule.options import CoreOptions

QUEUE_LATENCY = 2
"""A result is written to the output queue in one clock and read from it in the next."""


@dataclass(frozen=True, eq=False)
class Schedule:
    """When a program's operations happen: plain data, from which `hwres.hdl` builds the datapath."""

    program: Program
    """What the datapath computes for each beat, so already unfolded and interleaved."""
    options: CoreOptions
    depth: int
    """Clocks from the datapath's `valid` to its `done`: at least 1, and the same for every beat."""
    cycles_per_beat: int
    """Clocks from one accepted beat to the next, at full rate."""
    multipliers: int
    """Hardware multipliers, none wider than 18 by 18 bits."""

    @property
    def latency(self) -> int:
        """Clocks from an accepted beat to its output, at the ports of the core."""
        return self.depth if self.options.bare else self.depth + QUEUE_LATENCY

    @property
    def cycles_per_sample(self) -> float:
        """Clocks for each sample at full rate: a fraction for a wide core."""
        lanes = self.options.samples_per_clock
        return self.cycles_per_beat if lanes == 1 else self.cycles_per_beat / lanes

    @property
    def queue_depth(self) -> int:
        """Beats the output queue holds: all that can be under way at full rate, up to a power of two."""
        under_way = -(-(self.depth + QUEUE_LATENCY) // self.cycles_per_beat)
        return max(2, 1 << (under_way - 1).bit_length())
