"""Building Verilog for Icarus or Verilator, and running a cocotb module on it."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from cocotb_tools import config

from hwres.cosim.tools import cache_folder, default_simulator, locate
from hwres.errors import CheckError
from hwres.files import PathName, replacing

LOG_LINES = 25


def simulate(
    sources: Sequence[PathName],
    top: str,
    test_module: str,
    folder: PathName,
    simulator: str | None = None,
    env: Mapping[str, str] | None = None,
    tests: int = 1,
    waves: bool = False,
) -> None:
    """Build `sources` and run the cocotb tests of `test_module` on them, with `folder` as working folder.

    Raises CheckError unless exactly `tests` tests ran and passed, for a failing cocotb test can exit 0.
    Only the signals of `top` itself are sure to be visible. With `waves`, $dumpvars in the sources works.
    """
    simulator = simulator or default_simulator()
    work = Path(folder).resolve()
    work.mkdir(parents=True, exist_ok=True)
    programs = locate(simulator)
    environment = _environment(programs) | dict(env or {})
    with _build_folder() as scratch:
        build = Path(scratch)
        names = [_link(build / f"{k}_{_plain(path)}", Path(path)) for k, path in enumerate(sources)]
        if simulator == "icarus":
            built = _build_icarus(names, top, build, programs, environment)
            environment["SIM_CMD_SUFFIX"] = "-vcd" if waves else ""
        else:
            built = _build_verilator(names, top, build, programs, environment, waves)
        shutil.copy(built, work)
        (work / "results.xml").unlink(missing_ok=True)
        command = [sys.executable, "-m", "hwres.cosim.launch", simulator, top, test_module]
        transcript = _run(command, work, environment, "the simulation")
    (work / "simulation.log").write_text(transcript, encoding="utf-8")
    _check_results(work / "results.xml", tests, transcript)


def lint(sources: Sequence[PathName], top: str) -> None:
    """Raise CheckError if `verilator --lint-only -Wall` has anything to say."""
    programs = locate("verilator")
    with _build_folder() as scratch:
        build = Path(scratch)
        names = [_link(build / _plain(path), Path(path)) for path in sources]
        environment = _environment(programs)
        command = [*_verilator(build, programs, environment), "--lint-only", "-Wall", "--top-module", top]
        _run([*command, *names], build, environment, "Verilator's lint")


def _build_folder() -> tempfile.TemporaryDirectory[str]:
    """Neither simulator builds in a path with a space, so both reach all their files by links from here."""
    plain = re.fullmatch(r"[\w/.+-]+", str(Path(tempfile.gettempdir()).resolve()), re.ASCII)
    return tempfile.TemporaryDirectory(prefix="hwres-", dir=None if plain else "/tmp")


def _environment(programs: Path) -> dict[str, str]:
    """The user's environment, without what would steer cocotb or make from outside."""
    foreign = ("COCOTB_", "PYTEST_", "SIM_CMD_", "MAKEFLAGS", "MFLAGS", "WAVES", "GUI")
    kept = {key: value for key, value in os.environ.items() if not key.startswith(foreign)}
    return kept | {
        "PATH": f"{programs}{os.pathsep}{kept.get('PATH', '')}",
        "PYTHONPATH": os.pathsep.join(str(Path(path).resolve()) for path in sys.path),
        "COCOTB_LOG_LEVEL": "WARNING",
        "GPI_LOG_LEVEL": "WARNING",
        "PYTHONWARNINGS": "ignore::DeprecationWarning",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
    }


def _plain(path: PathName) -> str:
    return "".join(c if c.isascii() and (c.isalnum() or c == ".") else "_" for c in Path(path).name)


def _link(link: Path, target: Path) -> str:
    link.symlink_to(target.resolve())
    return link.name


def _run(command: Sequence[PathName], folder: Path, environment: Mapping[str, str], what: str) -> str:
    done = subprocess.run(
        command,
        cwd=folder,
        env={**environment, "TMPDIR": "."},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise CheckError(f"{what} failed:\n{_tail(done.stdout)}")
    return done.stdout


def _tail(transcript: str) -> str:
    return "\n".join(transcript.splitlines()[-LOG_LINES:])


def _build_icarus(
    names: list[str], top: str, build: Path, programs: Path, environment: dict[str, str]
) -> Path:
    (build / "timescale.f").write_text("+timescale+1ns/1ps\n")
    command: list[PathName] = [programs / "iverilog", "-g2005", "-f", "timescale.f", "-s", top]
    if (base := programs.parent / "lib" / "ivl").is_dir():
        command += ["-B", build / _link(build / "ivl", base)]
    _run([*command, "-o", "sim.vvp", *names], build, environment, "compiling the Verilog with Icarus")
    return build / "sim.vvp"


def _verilator(build: Path, programs: Path, environment: dict[str, str]) -> list[PathName]:
    """The command that starts Verilator, with its files at a path that make can read."""
    if programs.is_relative_to(cache_folder()):
        _link(build / "prefix", programs.parent)
        environment["VERILATOR_ROOT"] = str(build / "prefix" / "share" / "verilator")
        return [build / "prefix" / "bin" / "verilator_bin"]
    return [programs / "verilator"]


def _build_verilator(
    names: list[str], top: str, build: Path, programs: Path, environment: dict[str, str], waves: bool
) -> Path:
    # Signals that are public cannot be optimised away, so only those of the top module are.
    (build / "public.vlt").write_text(f'`verilator_config\npublic_flat_rw -module "{top}" -var "*"\n')
    shutil.copy(config.share_dir / "lib" / "verilator" / "verilator.cpp", build)
    libraries = build / _link(build / "cocotb", config.libs_dir)
    command = [
        *_verilator(build, programs, environment),
        *f"--cc --exe --vpi --timing --prefix Vtop -Mdir . -o {top} --top-module {top}".split(),
        *["--timescale", "1ns/1ps", "-Wno-fatal", "-Wno-lint", "-Wno-style", "--output-split", "0"],
        *["-LDFLAGS", f"-Wl,-rpath,{libraries} -L{libraries} -lcocotbvpi_verilator"],
        *(["--trace"] if waves else []),
    ]
    _run([*command, "public.vlt", "verilator.cpp", *names], build, environment, "compiling with Verilator")
    _make(build, environment)
    return build / top


def _make(build: Path, environment: dict[str, str]) -> None:
    """Compile the model. Verilator's own library takes most of the time, so its objects are kept."""
    compiler = _run(["g++", "--version"], build, environment, "g++")
    switches = (build / "Vtop_classes.mk").read_text().split("### Object file lists")[0]
    release = (build / "Vtop__verFiles.dat").read_text().splitlines()
    binary = [line.split()[1:6] for line in release if "verilator_bin" in line and line.startswith("S")]
    key = hashlib.sha256(f"{compiler}{switches}{binary}".encode()).hexdigest()[:16]
    store = cache_folder() / "objects" / key
    kept = [Path(shutil.copy(path, build)).name for path in store.glob("*.o")]
    (build / "python").symlink_to(sys.executable)
    tools = ["CXX=g++", "LINK=g++", "AR=ar", "PYTHON3=./python", "OPT_FAST=-O1", "OPT_GLOBAL=-O2"]
    command = ["make", "-f", "Vtop.mk", "-j2", *tools, *(f"--assume-old={name}" for name in kept)]
    _run(command, build, environment, "compiling Verilator's model")
    for path in build.glob("verilated*.o"):
        if path.name not in kept:
            with replacing(store / path.name) as scratch:
                shutil.copy(path, scratch)


def _check_results(results: Path, tests: int, transcript: str) -> None:
    cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
    passed = sum(all(case.find(tag) is None for tag in ("failure", "error", "skipped")) for case in cases)
    if not 0 < tests == passed == len(cases):
        raise CheckError(f"{passed} of {tests} cocotb tests passed:\n{_tail(transcript)}")
