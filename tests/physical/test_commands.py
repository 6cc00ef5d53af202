"""`hwres physical`, from a series to a checked core."""

import json
from pathlib import Path

import numpy as np
import pytest

from hwres.cli import main
from hwres.data import write
from hwres.errors import InputError
from hwres.physical import Drive, save_waveform
from tests.physical.bench import narma

U, Y = narma(800)


@pytest.fixture
def hwres(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("series.csv", np.column_stack([U, Y]), ["u", "y"])

    def run(command, status=0):
        assert main([*command.split(), "--json"]) == status
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("suffix", ["csv", "wav", "bin"])
def test_from_a_series_to_a_readout(hwres, suffix):
    flaws = "--delay 0.3 --clock-ppm 100 --noise 0.01"
    hwres(
        f"physical drive series.csv --input u --rate 48000 --nodes 16 --hold 4 --offset-binary -o w.{suffix}"
    )
    hwres(f"physical simulate w.json w.{suffix} -o t.csv --states true.npy {flaws}")
    [timing] = hwres("physical capture w.json t.csv -o states.csv")["traces"]
    assert (timing["delay"], timing["clock_ppm"]) == pytest.approx((0.3, 100), rel=0.03)
    seen, true = (
        hwres(f"physical train {name} --series series.csv --target y -o m.hwres")["nmse"]
        for name in ("states.csv", "true.npy")
    )
    assert seen < 1.1 * true < 0.6
    found = hwres("physical capacity states.csv --series series.csv --series-input u --degree 1")
    assert 5 < found["memory_capacity"] <= found["rank"] == 16


def test_from_a_readout_to_a_checked_core(hwres):
    hwres("physical drive series.csv --input u --rate 1e8 --nodes 4 -o w.npy")
    hwres("physical simulate w.json w.npy -o t.npy --states states.npy")
    hwres("physical train states.npy --series series.csv --target u --ahead 1 --adc s12:1 -o m.hwres")
    assert hwres("physical export m.hwres w.json -o rtl --adc-delay 7 --settle 0.6")["physical"][
        "window"
    ] == [5, 7]
    assert hwres("physical cosim m.hwres w.json series.csv --input u --rows :20 --rtl rtl -o y.npy")["passed"]
    assert np.load("y.npy").shape == (20, 1)
    assert "also an input" in hwres("physical export m.hwres w.json -o . --name w", 2)["error"]


def test_a_drive_replaces_only_a_drive_s_manifest_and_clips_nothing(hwres):
    command = "physical drive series.csv --input u --rate 1e8 --nodes 4 -o spec.npy"
    Path("spec.json").write_text('{"rate": 1}')
    assert "would be lost" in hwres(command, 2)["error"]
    assert Path("spec.json").read_text() == '{"rate": 1}' and not Path("spec.npy").exists()
    Path("spec.json").unlink()
    assert hwres(command) == hwres(command)
    with pytest.raises(InputError, match="outside the drive's range"):
        save_waveform(Drive.load("spec.json"), 2 * U, "louder.npy")


def test_a_model_as_a_device(hwres):
    hwres("fit series.csv --family sas --units 10 -o m.hwres")
    found = hwres("physical yields m.hwres series.csv --devices 3 --noise 0.05 -o robust.hwres")
    assert len(found["readouts"]["robust"]["nmse"]) == 3 and hwres("info robust.hwres")["units"] == 10
    assert hwres("physical crossbar m.hwres series.csv -o g.csv --levels 32")["nmse"]["retrained"] < 1
    assert 3 < hwres("physical capacity m.hwres --samples 2000 --degree 2 --max-delay 20")["total"] <= 10
    assert "name an imperfection" in hwres("physical yields m.hwres series.csv", 2)["error"]
    assert "would be lost" in hwres("physical yields m.hwres series.csv --noise 0.1 -o g.csv", 2)["error"]
    assert ".csv" in hwres("physical crossbar m.hwres series.csv -o robust.hwres", 2)["error"]
    assert "also an input" in hwres("physical crossbar m.hwres series.csv -o series.csv", 2)["error"]
