"""The reference cores in rtl/, and the benches in sim/."""

from pathlib import Path

import pytest

from hwres.cosim import cosim
from hwres.cosim.simulator import lint
from rtl.generate import CORES, generate, reference_model
from sim.run import run

RTL = Path(__file__).parents[2] / "rtl"


def test_the_reference_cores_are_what_the_code_writes_today(tmp_path):
    generate(tmp_path)
    kept = {path.name: path.read_text() for path in RTL.glob("sas_*")}
    assert kept == {path.name: path.read_text() for path in tmp_path.iterdir()}, "run python rtl/generate.py"


@pytest.mark.parametrize("core", CORES)
def test_a_reference_core_passes_lint_and_equals_its_model(core):
    lint([RTL / f"{core}.v"], core)
    assert cosim(reference_model(), [0.5, -1.0, 0.25, 0.9], rtl=RTL, name=core).passed


@pytest.mark.parametrize("core", [name for name, options in CORES.items() if not options.bare])
def test_the_benches_pass(core):
    assert run(core) == 7
