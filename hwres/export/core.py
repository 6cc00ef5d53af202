"""Exporting a core."""

import json
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from hwres.errors import InputError
from hwres.export import texts
from hwres.export.manifest import Manifest, manifest_of
from hwres.export.names import check_name
from hwres.files import PathName, replacing
from hwres.hdl.core import Core
from hwres.hdl.verilog import convert
from hwres.model import Model
from hwres.progress import log
from hwres.schedule import CoreOptions, Pipeline, Schedule

DEFAULT_NAME = "hwres_core"


@dataclass(frozen=True)
class Exported:
    folder: Path
    files: list[Path]
    """All that was written, the Verilog first."""
    manifest: Manifest
    schedule: Schedule


def export(
    model: Model, folder: PathName, options: CoreOptions | None = None, name: str = DEFAULT_NAME
) -> Exported:
    """Write NAME.v, its manifest NAME.json, a data sheet, a C header of the registers, and vendors' files.

    Nothing in the folder is replaced until all of them are ready.
    """
    check_name(name)
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file, and a core is written to a folder")
    core = Core(model, options)
    _note_slow_stage(core.schedule)
    manifest = manifest_of(core, name)
    contents = {
        f"{name}.v": texts.verilog_header(manifest) + convert(core, name),
        f"{name}.json": json.dumps(manifest, indent=2) + "\n",
        f"{name}.md": texts.data_sheet(manifest),
    }
    if manifest["registers"]:
        contents[f"{name}_regs.h"] = texts.c_header(manifest)
    files = [Path(folder, file) for file in contents]
    with ExitStack() as stack:
        for path, text in zip(files, contents.values(), strict=True):
            stack.enter_context(replacing(path)).write_text(text, encoding="ascii", newline="\n")
    return Exported(Path(folder), files, manifest, core.schedule)


def _note_slow_stage(plan: Schedule) -> None:
    if isinstance(plan, Pipeline) and plan.clock_mhz < 0.8 * plan.options.clock:
        log.info(
            "the slowest stage is estimated at %.0f MHz on an ECP5, not %.0f: if it lies in a loop, --streams"
            " or a fit with --loop-delay gives that loop more stages",
            plan.clock_mhz,
            plan.options.clock,
        )
