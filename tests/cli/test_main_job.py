"""The commands that fit and use a model, as a script would call them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hwres
from hwres.cli import COMMANDS
from tests.systems import amplifier, carrier, nmse, tones, wiener

U, Y = wiener()
SMALL = "--family sas --units 16 --degree 2 --option ring=0.5 --option share=0.25"


def write(path, names, *columns):
    np.savetxt(path, np.column_stack(columns), "%s", ",", header=names, comments="")


@pytest.fixture
def fitted(command):
    write("data.csv", "drive,response", U, Y)
    return command("fit data.csv -o m.hwres --json", SMALL).facts


def test_fit_score_and_info_give_the_documented_keys(command, fitted):
    keys = {"nmse", "rmse", "float_nmse", "units", "multiplications", "clipped_inputs", "saturations"}
    score = command("score m.hwres data.csv --json").facts
    assert keys <= fitted.keys() & score.keys() & command("retrain m.hwres data.csv -o n --json").facts.keys()
    assert score["nmse"] == pytest.approx(nmse(hwres.load_model("m.hwres").run(U)[100:], Y[100:]))
    info = command("info m.hwres --json").facts
    assert (info["family"], info["units"], info["format_version"]) == ("sas", 16, 1)
    assert info["multiplications"] == fitted["multiplications"] <= info["adders"]
    assert [port["name"] for port in info["inputs"] + info["outputs"]] == ["drive", "response"]
    assert info["certificate"]["stable"] and info["estimate"]["dsps"] > 0
    assert command("info m.hwres --device up5k --multipliers 2 --json").facts["estimate"]["folded_onto"] == 2
    assert "Proved: no sum overflows" in command("info m.hwres").out


@pytest.mark.parametrize("flag", ["", "--float", "--states"])
def test_run_writes_a_row_for_each_sample_without_loss(command, fitted, flag):
    model = hwres.load_model("m.hwres")
    expected = model.states(U) if flag == "--states" else model.run(U, reference=flag == "--float")
    assert command("run m.hwres data.csv -o out.csv", flag).status == 0
    assert command("run m.hwres data.csv -o out.npy", flag).status == 0
    assert np.array_equal(np.loadtxt("out.csv", delimiter=",", skiprows=1, ndmin=2), expected)
    assert np.array_equal(np.load("out.npy"), expected)


def test_a_model_finds_its_channels_by_name_or_else_by_position(command, fitted):
    write("other.csv", "response,noise,drive", Y, -U, U)
    np.save("bare.npy", np.column_stack([U, Y]))
    scores = {
        command("score m.hwres --json", name).facts["nmse"] for name in ("data.csv", "other.csv", "bare.npy")
    }
    assert len(scores) == 1


def test_clipping_is_reported_by_every_command(command, fitted):
    write("loud.csv", "drive,response", np.where(np.arange(1500) % 500 == 499, 9, U), Y)
    for words in (
        "run m.hwres loud.csv -o out.npy",
        "score m.hwres loud.csv",
        "retrain m.hwres loud.csv -o n",
    ):
        assert command(words, "--json").facts["clipped_inputs"] == 3
        assert "clipped" in command(words).out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fit data.csv --input drive --target volts", "volts"),
        ("fit nan.csv", "nan"),
        ("fit data.csv --target-file short.csv", "5"),
        ("fit short.csv", "too few rows"),
        ("fit missing.csv", "missing.csv"),
        ("fit data.csv --budget 0", "budget"),
        ("fit data.csv --units 1000000000", "units"),
        ("fit data.csv --family grown --law paper", "law"),
        ("fit data.csv --input-format q15", "q15"),
        ("fit data.csv --input-range 1", "range"),
        ("fit data.csv --unknown", "--unknown"),
        ("retrain cut.hwres data.csv", "damaged"),
        ("retrain data.csv data.csv", "not an hwres model"),
        ("run cut.hwres data.csv", "damaged"),
        ("run m.hwres nan.csv", "nan"),
        ("run m.hwres data.csv --delay 3", "--delay 0"),
        ("run m.hwres data.csv --forecast 3", "--closed-loop"),
    ],
)
def test_bad_input_gets_one_message_and_harms_nothing(command, fitted, words, cause):
    write("nan.csv", "drive,response", np.where(np.arange(1500) == 70, np.nan, U), Y)
    write("short.csv", "drive,response", U[:5], Y[:5])
    Path("cut.hwres").write_bytes(Path("m.hwres").read_bytes()[:-200])
    kept = Path("kept.hwres" if words.startswith(("fit", "retrain")) else "kept.csv")
    kept.write_text("precious")
    before = sorted(Path().iterdir())
    status, out, err = command(words, f"-o {kept}")
    (message,) = (line for line in err.splitlines() if line.startswith("hwres: error: "))
    assert (status, out) == (2, "") and cause in message.lower()
    assert kept.read_text() == "precious" and sorted(Path().iterdir()) == before
    assert cause in json.loads(command(words, f"-o {kept} --json").out)["error"].lower()


@pytest.mark.parametrize("words", ["fit data.csv", "run m.hwres data.csv", "retrain m.hwres data.csv"])
def test_no_command_writes_over_its_recording(command, fitted, words):
    before = Path("data.csv").read_bytes()
    assert command(words, "-o ./data.csv").status == 2
    assert Path("data.csv").read_bytes() == before


def test_sequences_are_classified_from_a_file(command):
    sequences, labels = tones(90)
    lengths = [len(sequence) for sequence in sequences]
    write(
        "tones.csv",
        "take,level,pitch",
        np.arange(90).repeat(lengths),
        np.vstack(sequences),
        labels.repeat(lengths),
    )
    facts = command("fit tones.csv --label pitch --sequence take -o m --json", SMALL).facts
    assert facts["accuracy"] > 0.9 and np.shape(facts["confusion"]) == (3, 3)
    assert command("run m tones.csv --sequence take -o out.csv").status == 0
    decided = np.array(Path("out.csv").read_text().replace('"', "").split()[1:])
    assert np.mean(decided[np.cumsum(lengths) - 1] == labels) > 0.9


def test_a_forecast_is_written(command):
    wave = np.sin(0.3 * np.arange(650))
    np.save("wave.npy", wave[:600])
    assert command("fit wave.npy --ahead 1 --closed-loop -o m", SMALL).status == 0
    assert command("run m wave.npy --forecast 50 -o next.npy").status == 0
    assert nmse(np.load("next.npy"), wave[600:]) < 0.01


def test_a_predistorter_is_scored_through_a_model_of_the_device(command):
    x = carrier(3000, bandwidth=0.3)
    write("pa.csv", "xi,xq,yi,yq", x.real, x.imag, amplifier(x).real, amplifier(x).imag)
    data = "pa.csv --input xi,xq --target yi,yq --complex"
    assert command("fit", data, "--budget 24 -o device").status == 0
    assert command("fit", data, "--budget 24 --inverse -o inverse").status == 0
    facts = command("score inverse", data, "--through device --json").facts
    assert facts["aclr_db"] < facts["device_alone"]["aclr_db"] - 10
    assert facts["evm_db"] < -35 and facts["output_power_db"] > facts["device_alone"]["output_power_db"] - 2


def test_the_demo_verifies_both_cores(command):
    facts = command("demo --json -o", Path("démo folder")).facts
    for family in ("sas", "grown"):
        assert facts[family]["cosim"]["passed"] and facts[family]["nmse"] < 0.02
        assert "module hwres_core" in Path(facts[family]["verilog"]).read_text()
    assert facts["grown"]["multiplications"] < facts["sas"]["multiplications"]


def test_help_imports_nothing_heavy():
    script = (
        "import contextlib, sys\nfrom hwres.cli import main\n"
        f"for words in [], *([name] for name in {list(COMMANDS)}):\n"
        "    with contextlib.suppress(SystemExit): main([*words, '--help'])\n"
        "print(sorted({'numpy', 'numba', 'amaranth', 'cocotb'} & sys.modules.keys()))"
    )
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert out.count("usage: hwres") == len(COMMANDS) + 1 and out.endswith("[]\n")


@pytest.mark.measured
@pytest.mark.parametrize("name", ["amplifier", "silverbox"])
def test_the_main_job_runs_on_measured_files_as_they_lie(command, measured, name):
    data, targets = measured / "silverbox/SNLS80mV.csv", []
    if name == "amplifier":
        data = measured / "opendpd/DPA_200MHz/val_input.csv"
        targets = ["--target-file", data.with_name("val_output.csv")]
    assert command("fit", data, *targets, "-o m --json", SMALL).facts["nmse"] < (0.01 if targets else 0.9)
    assert command("run m", data, "-o out.npy").status == command("export m -o rtl").status == 0
    assert np.load("out.npy").shape == ((7680, 2) if targets else (131072, 1))
    assert command("cosim m", data, "--rows :300 --rtl rtl --json").facts["passed"]


def test_a_reader_that_leaves_early_causes_no_traceback(fitted):
    words = [sys.executable, "-m", "hwres", "info", "data.csv"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_recording_at_another_rate_is_refused_unless_asked_for(command):
    for name, rate in ("slow.csv", 1000), ("fast.csv", 2000):
        write(name, "time,drive,response", np.arange(1500) / rate, U, Y)
    assert command("fit slow.csv -o m", SMALL).status == 0
    status, _, message = command("run m fast.csv -o out.npy")
    assert status == 2 and "0.0005 s, not every 0.001 s" in message
    assert command("run m fast.csv -o out.npy --resample 1000 --json").facts["samples"] == 750
    assert command("run m fast.csv -o out.npy --ignore-time --json").facts["samples"] == 1500
