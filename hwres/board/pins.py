"""A board's design in simulation, at its serial pins."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from hwres.board.design import TOP, Design
from hwres.files import PathName
from hwres.host.simulation import Simulation

_CLOCKS_PER_BYTE = 32  # more than the bridge and the register bus spend on one


class PinTransport(Simulation):
    """The host's bytes, bit by bit, on the design's RTL or on the `sources` of its netlist."""

    def __init__(
        self, design: Design, sources: Sequence[PathName] | None = None, simulator: str = "verilator"
    ) -> None:
        plan, shape = design.core.schedule, design.bridge.shape
        beats = shape.packet // max(shape.input, shape.output)
        clocks = shape.packet * _CLOCKS_PER_BYTE + beats * (plan.latency + plan.cycles_per_beat)
        timing = {"HWRES_HERTZ": design.board.hertz, "HWRES_BAUD": design.baud, "HWRES_REPLY_CLOCKS": clocks}
        with tempfile.TemporaryDirectory(prefix="hwres-") as folder:
            if sources is None:
                sources = [Path(folder, f"{TOP}.v")]
                Path(sources[0]).write_text(design.verilog())
            environment = {name: str(value) for name, value in timing.items()}
            super().__init__(sources, TOP, "hwres.cosim.serve_pins", simulator, environment)
