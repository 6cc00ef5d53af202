"""One cell of a netlist, as its model sees it."""

from collections.abc import Mapping, Sequence
from typing import Any

from hwres.errors import CheckError
from hwres.synth.gates.circuit import HIGH, LOW, Circuit


def nets_of(bits: Sequence[int | str]) -> list[int]:
    """Yosys numbers nets from 2, and writes constants as text."""
    return [bit if isinstance(bit, int) else HIGH if bit == "1" else LOW for bit in bits]


class Cell:
    """A model covers the modes in which Yosys uses its cell. Any other mode is an error, never a guess."""

    def __init__(self, circuit: Circuit, cell: Mapping[str, Any], clock: int) -> None:
        self.circuit, self.kind, self._clock = circuit, cell["type"], clock
        self._pins, self._parameters = cell["connections"], cell["parameters"]

    def __getitem__(self, pin: str) -> int:
        return self.bus(pin, 1)[0]

    def bus(self, pin: str, width: int) -> list[int]:
        """A pin that is not connected gets a net of its own, which is low unless the cell drives it."""
        if pin not in self._pins and (width > 1 or f"{pin}0" in self._pins):  # a pin for each bit
            return [self[f"{pin}{k}"] for k in range(width)]
        nets = nets_of(self._pins.get(pin, ()))[:width]
        return nets + self.circuit.new(width - len(nets))

    def has(self, pin: str) -> bool:
        return bool(self._pins.get(pin))

    def pins(self, *names: str) -> list[int]:
        return [self[name] for name in names]

    def enable(self, pin: str) -> int:
        """A pin that is high if it is not connected."""
        return self[pin] if self.has(pin) else HIGH

    def number(self, name: str, default: int = 0) -> int:
        return int(self._parameters[name].replace("x", "0"), 2) if name in self._parameters else default

    def text(self, name: str, default: str) -> str:
        text: str = self._parameters.get(name, default)
        if len(text) % 8 == 0 and not text.strip("01"):  # a string that was declared as a vector
            text = int(text, 2).to_bytes(len(text) // 8).strip(b"\0").decode()
        return text.strip()

    def expect(self, **modes: str | int) -> None:
        """These parameters must be absent or have these values."""
        for name, mode in modes.items():
            found = self.text(name, mode) if isinstance(mode, str) else self.number(name, mode)
            self.ensure(found == mode, f"{name} = {found}")

    def expect_low(self, *pins: str) -> None:
        for pin in pins:
            self.ensure(not any(nets_of(self._pins.get(pin, ()))), f"a signal on {pin}")

    def ticks(self, pin: str) -> bool:
        """Whether this clock pin has the clock, and not a constant."""
        (net,) = nets_of(self._pins.get(pin) or "0")
        self.ensure(net in (LOW, HIGH, self._clock), "a second clock")
        return net == self._clock

    def clocked(self, pin: str) -> None:
        self.ensure(self.ticks(pin), "no clock")

    def ensure(self, holds: bool, mode: str) -> None:
        if not holds:
            raise CheckError(f"the netlist cannot be simulated: it has a {self.kind} with {mode}")
