"""hwres build, down to bitstreams."""

import json
from types import SimpleNamespace

import pytest

from hwres.board import BOARDS, bitstream, build
from hwres.board.sizing import candidates, foldings
from hwres.cli import main
from hwres.errors import CheckError
from hwres.host import ModelTransport
from hwres.synth import Resources
from hwres.synth import netlist as netlist_module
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
        ("ulx3s-12f", "hwres_board.bit", b"LFE5U-12F", 25),
    ],
)
def test_a_bitstream_meets_timing(command, tmp_path, board, name, signature, mhz):
    facts = command("--board", board)
    assert facts["fmax_mhz"] > facts["clock_mhz"] == mhz
    assert facts["capture"] and facts["checked_samples"] > 200 and facts["dsps"]
    data = (tmp_path / "out é" / name).read_bytes()
    assert signature in data[:100] and len(data) > 100_000
    assert json.loads((tmp_path / "out é" / "hwres_board.json").read_text()) == facts


@pytest.mark.slow
def test_fault_20_a_wrong_netlist_gives_no_bitstream(model, tmp_path, monkeypatch):
    def synthesize(*arguments):
        netlist = netlist_module.synthesize(*arguments)
        multiplier = next(cell for cell in netlist.module["cells"].values() if cell["type"] == "SB_MAC16")
        multiplier["connections"]["A"][9] = "0"
        return netlist

    monkeypatch.setattr(bitstream, "synthesize", synthesize)
    monkeypatch.setattr(bitstream, "_place", lambda *_: None)
    with pytest.raises(CheckError, match="differs from the model at sample"):
        build(model, "icebreaker", tmp_path / "out", multipliers=1, capture=0, baud=1_500_000)
    assert not (tmp_path / "out").exists()


@pytest.fixture
def clocks(monkeypatch):
    """Stands in for the tools: each placing reaches the next of the clock rates put into this list."""
    rates, netlist = [], SimpleNamespace(module={"cells": {}}, resources=Resources())
    monkeypatch.setattr(bitstream, "synthesize", lambda *_: netlist)
    monkeypatch.setattr(bitstream, "NetlistTransport", lambda design, _: ModelTransport(design.core.model))
    monkeypatch.setattr(bitstream, "nextpnr", lambda *_: {"fmax": {"clock": {"achieved": rates.pop(0)}}})
    monkeypatch.setattr(bitstream, "run", lambda _, words, work, tool: (work / words[-1]).touch())
    return rates


def test_after_missed_timing_a_smaller_core_is_built(command, clocks, tmp_path):
    clocks += [24.9, 25.1]
    facts = command("--board", "ulx3s-25f")
    assert (facts["fmax_mhz"], facts["capture"]) == (25.1, 0)
    assert "capture_records" not in (tmp_path / "out é" / "hwres_board.v").read_text()
    clocks += [25.1]
    assert command("--board", "ulx3s-25f")["capture"] == 256
    assert "capture_records" in (tmp_path / "out é" / "hwres_board.v").read_text()


def test_if_every_core_misses_timing_nothing_is_written(command, clocks, tmp_path):
    clocks += [20, 24.9]
    error = command("--board", "ulx3s-45f", "--parallel", status=1)["error"]
    assert "reaches 24.9 MHz" in error and "leave out --parallel" in error
    assert not clocks and not (tmp_path / "out é").exists()


def test_the_pins_are_those_of_the_board_files():
    icebreaker, ulx3s = (
        {port: pin for port, (pin, _) in BOARDS[name].pins.items()} for name in ("icebreaker", "ulx3s")
    )
    assert icebreaker == {"clock": "35", "button": "10", "led": "11", "rx": "6", "tx": "9"}
    assert ulx3s == {"clock": "G2", "button": "D6", "led": "B2", "rx": "M1", "tx": "L4", "gpio0": "L2"}
    assert all(board.pins == BOARDS["ulx3s"].pins for name, board in BOARDS.items() if "ulx3s" in name)
    assert all(board.platform.device == board.device.part for board in BOARDS.values())


def test_a_core_is_sized_for_the_line_and_the_chip(model):
    large, board = small_model(200), BOARDS["icebreaker"]
    assert foldings(model, board, 10**6) == [1] and foldings(large, board, 10**6)[0] > 1
    assert next(candidates(model, board, [1], None)).capture >= 64
    assert next(candidates(large, board, [1], None)).capture == 0
    assert [(o.multipliers, o.capture) for o in candidates(model, board, [3], 5)] == [(3, 5)]


def test_what_cannot_be_built_is_refused_before_synthesis(command, tmp_path, monkeypatch):
    monkeypatch.setattr(bitstream, "synthesize", None)
    for words, status, message in (
        ("--board ulx3s --parallel --multipliers 2", 2, "choose one"),
        ("--board arty", 2, "there is no board 'arty'"),
        ("--board icebreaker --baud 9600", 2, "--baud must lie between"),
        ("--board icebreaker --baud 1400000", 2, "1333333 is nearest"),
        ("--board icebreaker --capture 65536", 1, "With a shorter --capture"),
    ):
        assert message in command(*words.split(), status=status)["error"]
    assert not (tmp_path / "out é").exists()
    (tmp_path / "out é").write_text("mine")
    assert "is a file" in command("--board", "ulx3s", status=2)["error"]
