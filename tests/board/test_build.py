"""hwres build, down to bitstreams."""

import json
from dataclasses import replace

import pytest

from hwres.board import BOARDS, bitstream, build
from hwres.board.sizing import candidates
from hwres.cli import main
from hwres.errors import CheckError
from hwres.synth import Resources
from hwres.synth.netlist import Synthesized
from tests.host.lines import small_model


@pytest.fixture(scope="module")
def model():
    return small_model(4)


@pytest.fixture
def command(model, tmp_path, capsys):
    model.save(tmp_path / "m.hwres")

    def run(*words, status=0):
        assert (
            main(["build", str(tmp_path / "m.hwres"), "-o", str(tmp_path / "out é"), *words, "--json"])
            == status
        )
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("board", "name", "signature", "mhz"),
    [
        ("icebreaker", "hwres_board.bin", b"\x7e\xaa\x99\x7e", 12),
        ("ulx3s", "hwres_board.bit", b"LFE5U-85F", 25),
    ],
)
def test_a_bitstream_meets_timing(command, tmp_path, board, name, signature, mhz):
    facts = command("--board", board)
    assert facts["fmax_mhz"] > facts["clock_mhz"] == mhz
    assert facts["capture"] and facts["checked_samples"] > 512 and facts["dsps"]
    data = (tmp_path / "out é" / name).read_bytes()
    assert signature in data[:100] and len(data) > 100_000
    assert json.loads((tmp_path / "out é" / "hwres_board.json").read_text()) == facts


@pytest.mark.slow
def test_fault_20_a_wrong_netlist_gives_no_bitstream(model, tmp_path, monkeypatch):
    def synthesize(folder, sources, top, device):
        """Another readout stands in for a netlist that lost a bit."""
        weights = model.program.parameters["readout_weights"] ^ 64
        wrong = replace(model, program=model.program.with_parameters({"readout_weights": weights}))
        design = bitstream.Design(bitstream.Core(wrong), BOARDS["ulx3s"])
        (folder / "wrong.v").write_text(design.verilog())
        return Synthesized(Resources(), [folder / "wrong.v"])

    monkeypatch.setattr(bitstream, "synthesize", synthesize)
    monkeypatch.setattr(bitstream, "_place", lambda *_: None)
    with pytest.raises(CheckError, match="another readout"):
        build(model, "ulx3s", tmp_path / "out", simulator="icarus")
    assert not (tmp_path / "out").exists()


def test_missed_timing_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "netlist.json").write_text(json.dumps({"modules": {"hwres_board": {"cells": {}}}}))
    monkeypatch.setattr(bitstream, "nextpnr", lambda *_: {"fmax": {"clock": {"achieved": 24.9}}})
    with pytest.raises(CheckError, match="timing missed"):
        bitstream._place(BOARDS["ulx3s"], tmp_path)


def test_the_pins_are_those_of_the_board_files():
    icebreaker, ulx3s = (
        {port: pin for port, (pin, _) in BOARDS[name].pins.items()} for name in ("icebreaker", "ulx3s")
    )
    assert icebreaker == {"clock": "35", "button": "10", "led": "11", "rx": "6", "tx": "9"}
    assert ulx3s == {"clock": "G2", "button": "D6", "led": "B2", "rx": "M1", "tx": "L4", "gpio0": "L2"}
    assert all(board.platform.device == board.device.part for board in BOARDS.values())


def test_a_core_is_folded_only_where_it_must_be():
    model = small_model(12)
    large, small = (next(candidates(model, BOARDS[name], None, None)) for name in ("ulx3s", "icebreaker"))
    assert large.multipliers is None and small.multipliers and large.capture and small.capture
    assert {(o.multipliers, o.capture) for o in candidates(model, BOARDS["ulx3s"], 3, 5)} == {(3, 5)}


def test_what_cannot_be_built_is_refused_before_synthesis(command, tmp_path, monkeypatch):
    monkeypatch.setattr(bitstream, "synthesize", None)
    for words, status, message in (
        ("--board arty", 2, "there is no board 'arty'"),
        ("--board icebreaker --baud 9600", 2, "--baud must lie between"),
        ("--board icebreaker --baud 1400000", 2, "1333333 is nearest"),
        ("--board icebreaker --capture 65536", 1, "does not fit"),
    ):
        assert message in command(*words.split(), status=status)["error"]
    assert not (tmp_path / "out é").exists()
    (tmp_path / "out é").write_text("mine")
    assert "is a file" in command("--board", "ulx3s", status=2)["error"]
