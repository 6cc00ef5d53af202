"""What the bench of a physical loop is to do and what it saw, as the two processes pass it to each other."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Trial:
    """One run from reset. `device` turns the DAC's bits into the ADC's, once in each clock."""

    device: Callable[[int], int]
    sent: list[tuple[int, bool]]
    clocks: int
    """Give up after so many."""
    writes: list[tuple[int, int]] = field(default_factory=list)
    """Addresses and words to write before the first beat."""
    pause: int = 0
    """The longest burst of clocks for which the source stalls. The sinks stall for longer."""

    dac: list[int] = field(default_factory=list)
    adc: list[int] = field(default_factory=list)
    taken: list[int] = field(default_factory=list)
    """The clocks in which a beat went in, as indices of `dac` and `adc`."""
    given: list[int] = field(default_factory=list)
    received: list[list[tuple[int, bool]]] = field(default_factory=list)
    fault: str | None = None


def save(folder: str, trials: list[Trial]) -> None:
    Path(folder, "trials.pickle").write_bytes(pickle.dumps(trials))


def load(folder: str) -> list[Trial]:
    """Only from the private folder that `save` has just written to."""
    return list(pickle.loads(Path(folder, "trials.pickle").read_bytes()))
