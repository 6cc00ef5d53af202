"""The size and the timing of a folded datapath.

Counted from the clock in which a step is issued, a lane fetches its sample's context (0), forms addresses
(1), reads (2), registers operands (3), multiplies (4), aligns (5) and accumulates (6). A finisher then picks
the sum, shifts, rounds, clamps, and looks it up if the program has tables.
"""

from dataclasses import dataclass

BLOCK_WORDS = 1024  # of 18 bits, in the block RAM of a chip that holds a large machine


@dataclass(frozen=True)
class Machine:
    """The shape of the hardware, and the clocks after a step's issue at which things happen."""

    period: int
    lanes: int
    finishers: int
    tables: bool

    READ = 2
    SUM = 7

    @property
    def in_block_ram(self) -> bool:
        """Where the control words are kept: a short list of wide words is cheaper as logic."""
        return self.period > 48

    @property
    def lead(self) -> int:
        """Clocks from the program counter to its control word."""
        return 4 + (self.page < self.period) if self.in_block_ram else 1

    @property
    def page(self) -> int:
        """The control words of one memory. A large machine needs a clock of its own to choose among pages."""
        return BLOCK_WORDS if self.is_large and self.period <= 4 * BLOCK_WORDS else self.period

    @property
    def is_large(self) -> bool:
        return self.lanes > 8

    @property
    def pick_stages(self) -> int:
        """Clocks that a finisher takes to pick a lane, one of four at a time."""
        return max(1, ((-(-self.lanes // self.finishers) - 1).bit_length() + 1) // 2)

    @property
    def result(self) -> int:
        """From a job's last step to its first limb on the finisher's bus."""
        return self.SUM + self.pick_stages + 3 + self.tables

    @property
    def write(self) -> int:
        """The same, to the write. A bus needs a clock of its own to cross a large machine."""
        return self.result + self.is_large

    @property
    def turnaround(self) -> int:
        """From a job's last step to the first that can use it."""
        return self.write + 1 - self.READ
