"""Run this folder's cocotb tests on a reference core: python sim/run.py sas_parallel [icarus|verilator]"""

import sys
import tempfile
from pathlib import Path

from hwres.cosim.simulator import simulate
from hwres.errors import CheckError, InputError

ROOT = Path(__file__).resolve().parent.parent
MODULES = ("sim.streams", "sim.register_block")


def run(core="sas_parallel", simulator=None):
    """Returns the number of tests, and raises CheckError unless all of them pass."""
    tests = sum((ROOT / f"{name.replace('.', '/')}.py").read_text().count("@cocotb.test") for name in MODULES)
    with tempfile.TemporaryDirectory() as folder:
        simulate(
            [ROOT / "rtl" / f"{core}.v"], core, ",".join(MODULES), folder, simulator, {"CORE": core}, tests
        )
    return tests


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    try:
        print(f"{run(*sys.argv[1:])} tests passed")
    except (CheckError, InputError) as error:
        sys.exit(str(error))
