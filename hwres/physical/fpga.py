"""The FPGA round a physical reservoir: it masks the input for a DAC, and reads the nodes out of an ADC."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hwres.files import PathName
from hwres.fixed import Port
from hwres.graph.validity import ensure
from hwres.model import Model
from hwres.physical.drive import Drive
from hwres.physical.traces import SETTLE, WINDOW_END
from hwres.schedule import CoreOptions, schedule
from hwres.schedule.physical import Gathering

if TYPE_CHECKING:
    from hwres.hdl.physical import PhysicalCore

DEFAULT_NAME = "hwres_loop"
_FASTEST_MHZ = 500


@dataclass(frozen=True)
class Loop:
    """A readout that was trained with `adc`, and the drive that gave its states.

    The core's clock is the drive's sample rate. `adc_delay` is the value of the register ADC_DELAY at
    power-up, and `settle` is as in `capture`. The rest are as in `CoreOptions`: by default the core is
    pipelined for that rate, and the readout is folded onto as few multipliers as keep up.
    """

    model: Model
    drive: Drive
    adc_delay: int = 0
    max_adc_delay: int = 1023
    settle: float = SETTLE
    multipliers: int | None = None
    clock: float | None = None
    tap: bool = False

    def __post_init__(self) -> None:
        nodes = len(self.model.inputs)
        ensure(self.model.details.get("adc"), "this model knows no converter: train it with --adc")
        ensure(
            nodes == self.drive.nodes, f"the model reads {nodes} nodes, and the drive has {self.drive.nodes}"
        )
        ensure(0 <= self.settle < WINDOW_END, f"the settling share lies between 0 and {WINDOW_END}")

    @cached_property
    def gathering(self) -> Gathering:
        """Its window is the longest power of two that fits, in the middle of what `capture` averages."""
        hold, adc = self.drive.hold, Port.parse("adc", self.model.details["adc"])
        length = 1 << max(int((WINDOW_END - self.settle) * hold), 1).bit_length() - 1
        start = min(round(((self.settle + WINDOW_END) * hold - length) / 2), hold - length)
        window, width = range(start, start + length), self.model.inputs[0].width
        return Gathering(self.drive.nodes, hold, window, adc, width, self.adc_delay, self.max_adc_delay)

    def component(self) -> PhysicalCore:
        """The core as an Amaranth component."""
        from hwres.hdl.physical import PhysicalCore

        return PhysicalCore(self.drive.masking, self.model, self.gathering, self._readout_options())

    def export(self, folder: PathName, name: str = DEFAULT_NAME) -> tuple[list[Path], dict[str, Any]]:
        """Write the files of an ordinary core. Returns them and the manifest."""
        from hwres.export.core import write_core

        core = self.component()
        manifest = self._manifest(core, name)
        return write_core(core, manifest, folder), manifest

    def _readout_options(self) -> CoreOptions:
        period, given = self.gathering.period, self.multipliers
        clock = self.clock or min(max(self.drive.rate / 1e6, 1), _FASTEST_MHZ)
        parallel = CoreOptions(clock=clock, tap=self.tap)
        powers = [1 << k for k in range(self.model.cost.multiplications.bit_length())]
        for multipliers in [given] if given else powers:
            options = replace(parallel, multipliers=multipliers)
            plan = schedule(self.model.program, options)
            # A folded core that is at rest again before the next step answers in a constant time.
            if (clocks := plan.depth + plan.cycles_per_beat) < period:
                return options
        ensure(not given, f"with {given} multipliers the readout takes {clocks} clocks, and a step {period}")
        return parallel

    def _manifest(self, core: PhysicalCore, name: str) -> dict[str, Any]:
        from hwres.export.manifest import fields_of, manifest_of
        from hwres.hdl.verilog import pins_of

        manifest, gathering = manifest_of(core.readout, name), self.gathering
        window, converters = gathering.window, (self.drive.dac, gathering.adc)
        pins = [{"name": p.name, "direction": p.direction, "width": len(p.signal)} for p in pins_of(core)]
        notes = [
            f"Clock it at the drive's rate, {self.drive.rate:.9g} Hz. ADC_DELAY adds to the latency.",
            f"A beat's first code is on dac_data {core.dac_latency} clocks after the beat is taken.",
            f"Each of {gathering.nodes} nodes lasts {gathering.hold} clocks, and is the mean of its "
            f"samples {window[0]} to {window[-1]}, counting from 0.",
            *(
                f"{port.name}_data is {port.offset!r} + {port.scale!r} * "
                + (f"(unsigned code - {1 << port.width - 1})" if port.offset_binary else "signed code")
                for port in converters
            ),
        ]
        return manifest | {
            "latency": core.latency,
            "cycles_per_sample": gathering.period,
            "cycles_per_beat": gathering.period,
            "multipliers": manifest["multipliers"] + core.mask.schedule.multipliers,
            "inputs": fields_of(core.inputs),
            "sample_bits": manifest["sample_bits"] | {"inputs": core.inputs.sample_bits},
            "ports": manifest["ports"][:2] + pins,  # after the clock and the reset
            "probes": [],
            "notes": notes,
            "physical": {
                "nodes": gathering.nodes,
                "hold": gathering.hold,
                "window": [window.start, window.stop],
                "dac_latency": core.dac_latency,
                "adc_delay": gathering.delay,
                "settle": self.settle,
                "max_adc_delay": gathering.max_delay,
                **{port.name: asdict(port) for port in converters},
            },
        }
