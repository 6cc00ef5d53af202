"""From a model to a bitstream that meets timing, and whose netlist equals the model at its serial pins."""

import json
import shlex
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hwres.board.boards import Board, find_board
from hwres.board.design import TOP, Design, divisor
from hwres.board.pins import NetlistTransport
from hwres.board.sizing import candidates, foldings
from hwres.errors import CheckError, InputError
from hwres.export.writing import check_folder
from hwres.files import PathName, replacing
from hwres.hdl.core import Core
from hwres.host import Driver
from hwres.link import Transport
from hwres.link.packets import BAUD
from hwres.model import Model
from hwres.progress import log
from hwres.readout import layer
from hwres.synth import Resources
from hwres.synth.netlist import synthesize
from hwres.synth.place import honest_mhz, nextpnr
from hwres.synth.tools import run, tool_version

_CHECKED_SAMPLES, _CHECKED_STATES = 96, 192


@dataclass(frozen=True)
class Built:
    bitstream: Path
    design: Design
    resources: Resources
    fmax_mhz: float
    checked_samples: int
    """How many samples the netlist answered as the model does."""

    def as_dict(self) -> dict[str, Any]:
        board, core = self.design.board, self.design.core
        return {
            "board": board.name,
            "device": board.device.part,
            "bitstream": str(self.bitstream),
            "hash": core.model.program.digest,
            **asdict(self.resources),
            "clock_mhz": board.hertz / 1e6,
            "fmax_mhz": self.fmax_mhz,
            "baud": self.design.baud,
            "folded_onto": core.options.multipliers,
            "cycles_per_sample": core.schedule.cycles_per_sample,
            "capture": core.options.capture,
            "checked_samples": self.checked_samples,
            "program": shlex.join([*board.programmer, str(self.bitstream.resolve())]),
        }


class _Unfit(CheckError):
    """This core is too large or too slow for the board. Another may do."""


def build(
    model: Model,
    board: str,
    folder: PathName,
    *,
    multipliers: int | None = None,
    parallel: bool = False,
    capture: int | None = None,
    baud: int = BAUD,
) -> Built:
    """Write the bitstream, with its Verilog, constraints and report. A failed check writes nothing.

    Unless it is `parallel`, the core is folded: by default just enough to keep up with the serial line.
    Without `capture`, it gets the largest buffer that fits.
    """
    target = find_board(board)
    divisor(target.hertz, baud)
    tool_version(f"nextpnr-{target.device.family}")  # says how to install it, before the work
    check_folder(folder)
    if parallel and multipliers:
        raise InputError("--multipliers folds a core and --parallel does not: choose one of them")
    counts = [multipliers] if parallel or multipliers else foldings(model, target, baud)
    for options in candidates(model, target, counts, capture):
        kind = f"--multipliers {options.multipliers}" if options.multipliers else "--parallel"
        log.info("synthesising with %s --capture %d", kind, options.capture)
        try:
            with tempfile.TemporaryDirectory(prefix="hwres-") as work:
                return _build(Design(Core(model, options), target, baud), Path(work), Path(folder))
        except _Unfit as error:
            log.info("%s", reason := str(error))
    remedy = "leave out --parallel" if parallel else "give fewer --multipliers or a shorter --capture"
    raise CheckError(f"{reason}. Fit a smaller model, or {remedy}")


def _build(design: Design, work: Path, folder: Path) -> Built:
    device = design.board.device
    (work / f"{TOP}.v").write_text(design.verilog())
    netlist = synthesize(work, [f"{TOP}.v"], TOP, device)
    if excess := netlist.resources.beyond(device.capacity):
        raise _Unfit(f"the design does not fit the {device.part}: it needs {' and '.join(excess)}")
    log.info("placing and routing %s, and simulating the netlist at its pins", netlist.resources)
    with ThreadPoolExecutor(1) as pool:
        placing = pool.submit(_place, design.board, netlist.module, work)
        checked = check_at_pins(design.core.model, NetlistTransport(design, netlist.module))
        fmax_mhz, bitstream, constraints = placing.result()
    built = Built(folder / bitstream, design, netlist.resources, fmax_mhz, checked)
    (work / f"{TOP}.json").write_text(json.dumps(built.as_dict(), indent=2) + "\n")
    with ExitStack() as stack:
        for name in (bitstream, constraints, f"{TOP}.v", f"{TOP}.json"):
            shutil.copy(work / name, stack.enter_context(replacing(folder / name)))
    return built


def _place(board: Board, module: dict[str, Any], work: Path) -> tuple[float, str, str]:
    """The clock rate that was reached, and the names of the bitstream and of the constraints."""
    kind, routed, packer, suffix = {
        "ice40": ("pcf", "--asc", ["icepack"], "bin"),
        "ecp5": ("lpf", "--textcfg", ["ecppack", "--compress"], "bit"),
    }[board.device.family]
    bitstream, constraints, mhz = f"{TOP}.{suffix}", f"{TOP}.{kind}", board.hertz / 1e6
    (work / constraints).write_text(board.constraints())
    try:
        arguments = f"--{kind}", constraints, routed, "routed.txt", "--freq", str(mhz), "--seed", "1"
        (timing,) = nextpnr(work, "netlist.json", board.device, *arguments)["fmax"].values()
    except CheckError as error:
        raise _Unfit(str(error)) from None
    reached = honest_mhz(timing["achieved"], module)
    if reached < mhz:
        raise _Unfit(f"timing missed: the design reaches {reached:.1f} MHz, and the board runs at {mhz:g}")
    run(f"nextpnr-{board.device.family}", [*packer[1:], "routed.txt", bitstream], work, tool=packer[0])
    return reached, bitstream, constraints


def check_at_pins(model: Model, transport: Transport) -> int:
    """Compare outputs and states as the design wakes up, then with every bit of the readout flipped."""
    program, rng = model.program, np.random.default_rng(0)
    low, high = model.input_range.T
    inputs = rng.uniform(low, high, (_CHECKED_SAMPLES, len(low)))
    inputs[-16:] = np.where(rng.random((16, len(low))) < 0.5, low, high)
    short = inputs[-max(_CHECKED_STATES // model.units, 2) :]
    with Driver(model, transport, load=False) as driver:
        driver.verify(inputs, states=False)
        driver.verify(short)
        if not model.settings.fixed_readout:
            flipped = {name: ~program.parameters[name] for name in (layer.WEIGHTS, layer.BIAS)}
            driver.load(replace(model, program=program.with_parameters(flipped)))
            driver.verify(inputs, states=False)
        return driver.counters().samples
