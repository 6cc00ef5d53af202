"""The units of a folded datapath, as plain data: each with just what its jobs need, and its control."""

from dataclasses import dataclass

from hwres.schedule.fold.control import Choice, Field
from hwres.schedule.fold.jobs import Source

SMALL_RAM = 16  # words


@dataclass(frozen=True)
class Address:
    """Within a bank: `offset`, except that the sample's number is added to the bits under `mask`."""

    offset: Field
    mask: Field


@dataclass(frozen=True)
class Memory:
    depth: int
    read: Address
    write: Address
    enable: Field
    finisher: Choice[int]


@dataclass(frozen=True)
class Store:
    """A copy of the parameters from `first` to `last`, in two pages, each at its position modulo `depth`."""

    first: int
    last: int
    depth: int
    width: int
    address: Field


@dataclass(frozen=True)
class Port:
    """One operand of a lane. An option is a source, which input it is, and a limb."""

    source: Choice[tuple[Source, int, int]]
    constant: Field
    memory: Memory | None
    store: Store | None


@dataclass(frozen=True)
class Lane:
    stage: Choice[int]
    lag: Field
    """In samples of one stream."""
    ports: tuple[Port, Port]
    shift: Choice[int]
    negative: Field
    aligns: bool
    """If not, the lane has no register for that, and does all that comes before it a clock later."""
    first: Field
    keeps_amount: Field
    amount_bits: int
    sum_bits: int


@dataclass(frozen=True)
class Finisher:
    lanes: tuple[int, ...]
    picks: tuple[Field, ...]
    """Two bits of the lane's position for each clock of picking."""
    drops: Choice[int] | None
    """The bits to drop, where they are few and fixed; otherwise `least_drop`, `more_drop` and the amount."""
    least_drop: int
    most_drop: int
    more_drop: Field
    adds_amount: Field
    rounded_bits: int
    guard: Field
    """The bits of the rounded sum that must equal its sign, lest it be clamped."""
    rectifies: Field
    blame: tuple[Field, ...]
    """For each stage, whether a clamp counts against its sample."""
    table: tuple[int, ...]
    table_base: Field
    looks_up: Field
    width: int
    loads: Field
    top_limb: Field
    stage: Choice[int]
