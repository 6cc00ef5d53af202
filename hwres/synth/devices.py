"""The chips that designs are measured on, and what a design takes of them."""

from dataclasses import astuple, dataclass, fields, replace

from hwres.errors import InputError
from hwres.schedule import CoreOptions

# iCE40 UltraPlus Family Data Sheet (FPGA-DS-02008, December 2020), table 4.17: a signed 16 by 16 multiplier
# that bypasses its pipeline register. It gives no figure for other settings.
ICE40_DSP_MHZ = 50.0

_NOUNS = {"luts": "LUTs", "ffs": "flip-flops", "dsps": "DSP blocks", "brams": "block RAMs"}


@dataclass(frozen=True)
class Resources:
    """Carry cells and distributed RAM count as the LUTs that they occupy, and a RAMB36 as two block RAMs."""

    luts: int = 0
    ffs: int = 0
    dsps: int = 0
    brams: int = 0

    def __add__(self, other: "Resources") -> "Resources":
        return Resources(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return ", ".join(f"{getattr(self, name):,} {noun}" for name, noun in _NOUNS.items())

    def beyond(self, capacity: "Resources") -> list[str]:
        """One phrase for each kind that does not fit."""
        pairs = ((f.name, getattr(self, f.name), getattr(capacity, f.name)) for f in fields(self))
        return [f"{need:,} {_NOUNS[name]} of {have:,}" for name, need, have in pairs if need > have]


@dataclass(frozen=True)
class Device:
    name: str
    part: str
    family: str
    """Selects the Yosys recipe, the cell models and the program that places and routes."""
    capacity: Resources
    nextpnr: tuple[str, ...]
    """The arguments that choose this part; none if there is no place and route for it."""
    speed_grade: int | None = None

    def __str__(self) -> str:
        return self.part if self.speed_grade is None else f"{self.part}, speed grade {self.speed_grade}"

    def adapt(self, options: CoreOptions, mhz: float | None = None) -> CoreOptions:
        """The options for a clock on this device: by default, the clock that their pipeline gives here."""
        if mhz is None:
            mhz = options.clock * (self.speed / options.fabric_speed)
        return replace(options, clock=mhz, fabric_speed=self.speed)

    def logic_cells(self, need: Resources) -> int:
        """An iCE40's flip-flop shares a cell only with the LUT that feeds it, as about half of them do."""
        apart = need.ffs // 2 if self.family == "ice40" else 0
        return max(need.luts + apart, need.ffs * self.capacity.luts // self.capacity.ffs)

    def excess(self, need: Resources) -> list[str]:
        """One phrase for each kind that does not fit."""
        cells, have = self.logic_cells(need), self.capacity.luts
        return need.beyond(self.capacity) or [f"about {cells:,} logic cells of {have:,}"] * (cells > have)

    @property
    def speed(self) -> float:
        """Roughly how fast its fabric runs, where an ECP5 of speed grade 8 is 1."""
        return (
            _ECP5_SPEEDS[self.speed_grade] if self.speed_grade else {"ice40": 0.25, "xc7": 1.0}[self.family]
        )


_ECP5_SPEEDS = {6: 0.78, 7: 0.88, 8: 1.0}
_ECP5_PACKAGE = ("--package", "CABGA381")

DEVICES = {
    device.name: device
    for device in (
        Device(
            "ecp5-85", "LFE5U-85F", "ecp5", Resources(83640, 83640, 156, 208), ("--85k", *_ECP5_PACKAGE), 8
        ),
        Device("ecp5-25", "LFE5U-25F", "ecp5", Resources(24288, 24288, 28, 56), ("--25k", *_ECP5_PACKAGE), 8),
        Device("up5k", "iCE40UP5K", "ice40", Resources(5280, 5280, 8, 30), ("--up5k", "--package", "sg48")),
        # The largest of the series, since no part is named: only what fits none of them is refused.
        Device("xc7", "Xilinx 7-series", "xc7", Resources(1221600, 2443200, 3600, 3760), ()),
    )
}


def through_ice40_dsp(fabric_mhz: float, open_ends: int) -> float:
    """At each end of a multiplier that has no register, up to a period of the fabric adds to its delay."""
    return min(fabric_mhz, 1 / (1 / ICE40_DSP_MHZ + open_ends / fabric_mhz))


def find_device(name: str | Device, speed_grade: int | None = None) -> Device:
    """A device by its name. An ECP5 has speed grade 8 unless another is given."""
    if isinstance(name, str) and name not in DEVICES:
        raise InputError(f"there is no device {name!r}: choose one of {', '.join(DEVICES)}")
    device = DEVICES[name] if isinstance(name, str) else name
    if speed_grade is None:
        return device
    if device.family != "ecp5":
        raise InputError(f"--speed-grade is for ECP5 devices, not for {device.name}")
    if speed_grade not in _ECP5_SPEEDS:
        raise InputError(f"an ECP5 has speed grade 6, 7 or 8, not {speed_grade}")
    return replace(device, speed_grade=speed_grade)
