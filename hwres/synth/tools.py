"""Running Yosys and nextpnr from the YoWASP wheels."""

import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from hwres.errors import CheckError, require

_ENTRY = "import sys, {module}; sys.exit({module}.run_{tool}(sys.argv[1:]))"


def run(package: str, arguments: list[str], folder: Path, tool: str | None = None) -> None:
    """Run a tool of the wheel yowasp-`package` in `folder`.

    The tools see a temporary folder of their own, so every path must be relative to `folder`.
    """
    tool = tool or package
    module = require("yowasp_" + package.replace("-", "_"), "synth").__name__
    command = [
        sys.executable,
        "-P",
        "-c",
        _ENTRY.format(module=module, tool=tool.replace("-", "_")),
        *arguments,
    ]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if result.returncode:
        # Yosys loses its standard streams once it has run ABC, so only its log has the reason.
        log = folder / f"{tool}.log"
        lines = (log.read_text(errors="replace") if log.exists() else "").splitlines()
        reasons = [line for line in lines if "ERROR" in line] or result.stderr.splitlines()[-3:]
        raise CheckError(f"{tool} failed: {' '.join(reasons[:3])}")


def yosys(script: list[str], folder: Path) -> None:
    (folder / "script.ys").write_text("\n".join(script) + "\n")
    run("yosys", ["-q", "-l", "yosys.log", "-s", "script.ys"], folder)


def tool_version(package: str) -> str:
    require("yowasp_" + package.replace("-", "_"), "synth")
    return version(f"yowasp-{package}")
