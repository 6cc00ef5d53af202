"""The families of the two source documents, and an imported network, from the command line to a netlist."""

import json

import numpy as np
import pytest
from reservoirpy.nodes import Reservoir, Ridge

import hwres
from hwres.cli import main

PATH = np.random.default_rng(0).normal(0, 0.1, 120).cumsum()
FAMILIES = {
    "sigsas": "--family sigsas --units 4",
    "signature": "--family signature --degree 2 --option time=true",
    "r-sig": "--family signature --units 2 --option time=false",
    "rsig": "--family rsig --units 2 --option activation=tanh --option time=false",
    "esn": "--family esn --units 2",
}


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    def run(line):
        assert main([*line.split(), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    monkeypatch.chdir(tmp_path)
    np.savetxt("data.csv", np.c_[PATH, PATH**2], delimiter=",")
    return run


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_fit_run_export_cosim_and_synth(command, family):
    command(f"fit data.csv -o model.hwres --bits 9 {FAMILIES[family]}")
    command("run model.hwres data.csv -o out.npy")
    assert np.array_equal(np.load("out.npy"), hwres.load_model("model.hwres").run(PATH))
    command("export model.hwres -o rtl")
    assert command("cosim model.hwres data.csv --rtl rtl")["samples"] == len(PATH)
    assert command("synth model.hwres --device ecp5-85 --no-route --bare")["luts"] > 0


def test_an_imported_network_becomes_a_verified_core(command):
    reservoir = Reservoir(4, sr=0.5, input_connectivity=1, rc_connectivity=0.5, seed=0)
    source = (reservoir >> Ridge(1e-2)).fit(PATH[:, None], PATH[:, None] ** 2)
    hwres.from_reservoirpy(source, PATH).save("model.hwres")
    assert command("cosim model.hwres data.csv")["mismatches"] == 0
