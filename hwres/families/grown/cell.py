"""What every kind of cell has: a weighted mix of other cells, which growth extends and prunes.

With I/Q data a cell is either real or a pair of signals that turns with the input's phase.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from hwres.learn import Draft, Sum

if TYPE_CHECKING:
    from hwres.families.grown.network import Network
    from hwres.families.grown.pool import Pool

ONE, START = 0, 1  # the cells that are 1 always, and on the first sample alone
UNIT = 0  # the weight that is always 1


class Term(NamedTuple):
    source: int
    lag: int = 0
    weight: int = UNIT
    rotation: int = (
        0  # a pair is read as z, jz, conj(z) or j conj(z), of which a real cell takes the real part
    )


class Wiring(NamedTuple):
    """What a cell is written from, once for each `part` of a pair."""

    own: Sum  # the wire to define
    mix: Sum
    operands: list[list[Sum]]  # each has one part, or two
    part: int = 0


@dataclass(frozen=True)
class Cell:
    """A plain mix, and the base of the other kinds. They state no derivative, price or word length.

    `operands` are read without a weight. `poles` weigh the cell's own past, `span` samples apart.
    """

    terms: tuple[Term, ...] = ()
    pair: bool = False
    operands: tuple[Term, ...] = ()
    poles: tuple[int, ...] = ()
    span: int = 1

    SHARE: ClassVar[float] = 0.0  # of the candidates
    SCALES: ClassVar[bool] = True  # twice the mix gives twice the signal
    SLOW_LOOP: ClassVar[bool] = False  # more than shifts and adds lie in its loop
    FORGETS: ClassVar[bool] = True

    @classmethod
    def propose(cls, pool: "Pool", parent: int) -> Self | None:
        """A random cell that reads `parent`, or None if this kind does not suit it."""
        return None

    def write(self, g: Draft, wiring: Wiring) -> Sum:
        """Define the cell's own wire. Returns the wire in which the mix is summed."""
        return g.sum("mix", wiring.mix, wiring.own)

    def memory(self, network: "Network") -> float:
        """The time constant of its own loop, in samples."""
        return 0.0

    def looking_ahead(self, network: "Network", span: int) -> Self:
        """The same function, reading its own past no less than `span` samples back."""
        return self

    @property
    def width(self) -> int:
        return 2 if self.pair else 1

    @property
    def reads(self) -> tuple[Term, ...]:
        return self.terms + self.operands

    @property
    def plain(self) -> bool:
        return type(self) is Cell and bool(self.terms)
