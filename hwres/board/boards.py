"""The boards: their chips from `hwres.synth`, and their pins and oscillators from amaranth-boards."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from hwres.errors import InputError, require
from hwres.synth.devices import Device, Resources, find_device


@dataclass(frozen=True)
class Board:
    name: str
    device: Device
    platform_class: str
    """Its module and class in amaranth-boards."""
    button: str
    """The resource of a button that reads low when pressed."""
    programmer: tuple[str, ...]
    """The command that loads a bitstream, less the file's name."""
    held_high: tuple[tuple[str, str], ...] = ()
    """Resources and their subsignals that must not float."""

    @cached_property
    def platform(self) -> Any:
        module, name = self.platform_class.split(".")
        return getattr(require(f"amaranth_boards.{module}", "synth"), name)()

    @property
    def hertz(self) -> int:
        return round(float(self.platform.default_clk_frequency))

    @property
    def led_is_inverted(self) -> bool:
        return bool(self.platform.lookup("led").ios[0].invert)

    @property
    def pins(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """For each port of the design, the package's pin and its attributes."""
        lookup = self.platform.lookup
        alone = {"clock": self.platform.default_clk, "button": self.button, "led": "led"}
        pins = {
            port: (lookup(name).ios[0].names[0], dict(lookup(name).attrs)) for port, name in alone.items()
        }
        for name, port in (("uart", "rx"), ("uart", "tx"), *self.held_high):
            (line,) = (line for line in lookup(name).ios if line.name == port)
            pins[port] = line.ios[0].names[0], dict(lookup(name).attrs)
        return pins

    def constraints(self) -> str:
        """The text of a PCF file for an iCE40, or of an LPF file for an ECP5."""
        lines = []
        for port, (pin, attributes) in self.pins.items():
            if self.device.family == "ice40":
                lines.append(f"set_io {'-pullup yes ' * ('PULLUP' in attributes)}{port} {pin}")
            else:
                settings = " ".join(f"{name}={value}" for name, value in attributes.items())
                lines += [f'LOCATE COMP "{port}" SITE "{pin}";', f'IOBUF PORT "{port}" {settings};']
        return "\n".join(lines) + "\n"


def _ulx3s(name: str, size: int, capacity: Resources) -> Board:
    largest = find_device("ecp5-85", 6)
    nextpnr = (f"--{size}k", *largest.nextpnr[1:])
    device = replace(largest, name=f"ecp5-{size}", part=f"LFE5U-{size}F", capacity=capacity, nextpnr=nextpnr)
    platform, programmer = f"ulx3s.ULX3S_{size}F_Platform", ("openFPGALoader", "-b", "ulx3s")
    # With GPIO0 low, the board's ESP32 may take over and reload the FPGA.
    return Board(name, device, platform, "button_pwr", programmer, (("esp32", "gpio0"),))


BOARDS = {
    board.name: board
    for board in (
        Board("icebreaker", find_device("up5k"), "icebreaker.ICEBreakerPlatform", "button", ("iceprog",)),
        _ulx3s("ulx3s", 85, find_device("ecp5-85").capacity),
        _ulx3s("ulx3s-45f", 45, Resources(43848, 43848, 72, 108)),
        _ulx3s("ulx3s-25f", 25, find_device("ecp5-25").capacity),
        _ulx3s("ulx3s-12f", 12, Resources(12144, 12144, 28, 32)),
    )
}


def find_board(name: str) -> Board:
    if name not in BOARDS:
        raise InputError(f"there is no board {name!r}: choose one of {', '.join(BOARDS)}")
    return BOARDS[name]
