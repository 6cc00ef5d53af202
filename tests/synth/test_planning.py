"""Refusals and plans, none of which may start Yosys."""

import json
import re

import numpy as np
import pytest

from hwres.cli import main
from hwres.cli.planning import sample_rate
from hwres.errors import CheckError, InputError
from hwres.model import Bench, fit
from hwres.schedule import CoreOptions, schedule
from hwres.synth import check_fits, estimate, find_device, fit_for, plan_core, plan_fit, synth
from tests.systems import carrier


@pytest.fixture(autouse=True)
def no_tools(monkeypatch):
    monkeypatch.setattr("hwres.synth.tools.run", lambda *_: pytest.fail("a tool was started"))


@pytest.fixture(scope="module")
def recording():
    u = np.random.default_rng(0).uniform(-1, 1, 1500)
    return u, np.convolve(u, [0.5, 0.3, 0.1])[:1500] + 0.2 * u**2


@pytest.fixture(scope="module")
def model(recording):
    return fit(*recording, family="sas", units=20, bits=16)


def test_too_many_multipliers_are_refused_with_a_remedy_that_works(model):
    dsps = estimate(model).resources.dsps
    with pytest.raises(CheckError, match=rf"{dsps} DSP blocks of 8\b.*With --multipliers (\d)") as refusal:
        synth(model, "up5k")
    remedy = int(str(refusal.value).partition("--multipliers ")[2][0])
    assert not check_fits(model, CoreOptions(remedy), "up5k").excess


def test_too_many_constants_are_refused_and_a_larger_device_is_named(recording):
    dense = fit(*recording, family="sas", law="paper", units=70, degree=1)
    with pytest.raises(CheckError, match=r"block RAMs of 30.*--multipliers \d+ on the larger ecp5-"):
        synth(dense, "up5k", CoreOptions(4))


def test_faster_rates_get_more_multipliers_and_then_the_parallel_core(model):
    rates = (48e3, 4e6, 60e6)
    plans = [plan_core(model, "ecp5-85", rate) for rate in rates]
    assert plans[0].multipliers == 1 < plans[1].multipliers
    assert (plans[2].multipliers, plans[2].samples_per_clock) == (None, 1)
    for options, rate in zip(plans, rates, strict=True):
        assert estimate(model, options).samples_per_second > rate


def test_a_rate_above_the_clock_widens_the_core(recording):
    small = fit(*recording, budget=8, loop_delay=8)
    assert plan_core(small, "ecp5-85", 300e6).samples_per_clock >= 2


@pytest.mark.parametrize(("mhz", "rate"), [(12, 400e3), (50, 2e6), (10, 5e6)])
def test_a_plan_keeps_up_at_the_clock_that_was_given(model, mhz, rate):
    options = plan_core(model, "ecp5-85", rate, CoreOptions(clock=mhz))
    assert mhz * 1e6 / schedule(model.program, options).cycles_per_sample >= rate


def test_streams_share_the_rate(model):
    alone, shared = (plan_core(model, "ecp5-85", 1e6, CoreOptions(streams=n)) for n in (1, 4))
    assert shared.streams == 4 and shared.multipliers > alone.multipliers


def test_a_rate_out_of_reach_says_what_would_do(model):
    with pytest.raises(CheckError, match=r"meet 30 MS/s.*--multipliers \d needs a rate of at most"):
        plan_core(model, "up5k", 30e6)
    with pytest.raises(CheckError, match="--multipliers 1 needs a rate"):
        plan_core(model, "ecp5-85", 30e6, CoreOptions(1))


@pytest.mark.parametrize("rate", [100e6, 50e6])
def test_a_core_that_runs_at_the_rate_of_its_given_clock_is_pipelined_with_a_margin(model, rate):
    options = plan_core(model, "ecp5-85", rate, clock=rate / 1e6)
    assert (options.clock, options.samples_per_clock) == (rate / 1e6, 1)
    assert estimate(model, options).clock_mhz > 1.08 * options.clock


def test_a_cap_on_latency_takes_stages_out_or_says_what_would_do(model):
    free = schedule(model.program).latency
    assert schedule(model.program, plan_core(model, "ecp5-85", max_latency=free - 4)).latency <= free - 4
    options = plan_core(model, "ecp5-85", 1e5, max_seconds=150e-9)
    assert schedule(model.program, options).latency / (options.clock * 1e6) <= 150e-9
    with pytest.raises(CheckError, match=r"needs --max-latency (\d+)") as refusal:
        plan_core(model, "ecp5-85", 100e6, max_latency=5)
    plan_core(
        model,
        "ecp5-85",
        100e6,
        max_latency=int(re.search(r"needs --max-latency (\d+)", str(refusal.value))[1]),
    )


@pytest.mark.parametrize(
    ("device", "rate", "limits"),
    [
        pytest.param("up5k", 1e6, {}, marks=pytest.mark.slow),
        pytest.param("up5k", 48e3, {"luts": 1500, "clock": 12}, marks=pytest.mark.slow),
        ("ecp5-25", 100e6, {"luts": 1200, "dsps": 3}),
        ("ecp5-25", 300e6, {"luts": 3000}),
        pytest.param("xcup", 1e6, {"max_latency": 8}, marks=pytest.mark.slow),
    ],
)
def test_a_fit_for_a_chip_gives_a_core_within_every_limit(recording, device, rate, limits):
    model = fit_for(device, rate, *recording, **limits)
    options = plan_core(model, device, rate)
    found = estimate(model, options, device)
    assert options == CoreOptions(**model.details["plan"]["options"])
    assert (
        found.samples_per_second > rate and options.clock * 1e6 / found.cycles_per_sample >= rate * 0.999999
    )
    assert found.resources.luts <= limits.get("luts", np.inf) and not found.excess
    assert found.resources.dsps <= limits.get("dsps", np.inf)
    assert found.latency <= limits.get("max_latency", np.inf)
    assert model.details["score"]["nmse"] < 0.01  # a linear model leaves 0.03


@pytest.mark.slow
def test_a_predistorter_for_a_chip_plays_the_bench_once_for_all_its_fits():
    plays = []

    def amplifier(drive):
        plays.append(drive)
        return drive / (1 + 0.1 * np.abs(drive) ** 2)

    bench = Bench(amplifier, captures=5, aligned=True)
    model = fit_for("ecp5-25", 50e6, carrier(2048), inverse=True, bench=bench, luts=2600, dsps=12)
    first, *_, last = model.details["captures"]
    assert len(plays) <= 5 and model.details["plan"]["estimate"]["luts"] <= 2600
    assert last["nmse_db"] < first["nmse_db"] - 6


def test_a_random_reservoir_is_sized_too_and_given_settings_are_kept(recording):
    model = fit_for("ecp5-25", 50e6, *recording, family="sas", bits=12, luts=1500, dsps=10)
    found = model.details["plan"]["estimate"]
    assert model.settings.bits == 12 and found["luts"] <= 1500 and 5 <= found["dsps"] <= 10


def test_if_no_model_fits_the_refusal_names_a_limit_that_would_do(recording):
    with pytest.raises(CheckError, match=r"meets 50 MS/s, 200 LUTs.*--luts \d+") as refusal:
        fit_for("ecp5-25", 50e6, *recording, family="sas", units=4, bits=12, luts=200)
    luts = int(re.search(r"--luts (\d+)", str(refusal.value))[1])
    assert fit_for("ecp5-25", 50e6, *recording, family="sas", units=4, bits=12, luts=luts).units == 4


def test_export_builds_the_core_that_fit_planned(recording, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.save("data.npy", np.column_stack(recording))
    target = ["--device", "ecp5-25", "--sample-rate", "20M", "--json"]
    sizes = ["--family", "sas", "--dsps", "6", "--speed-grade", "6", "--max-latency", "1us"]
    assert main(["fit", "data.npy", "-o", "m.hwres", *sizes, *target]) == 0
    plan = json.loads(capsys.readouterr().out)["details"]["plan"]
    assert main(["export", "m.hwres", "-o", "core", *target]) == 0
    exported = json.loads(capsys.readouterr().out)
    assert exported["options"] == plan["options"] and exported["multipliers"] <= 6
    assert main(["fit", "data.npy", "-o", "m.hwres", "--family", "sas", "--units", "4"]) == 0
    assert re.search(r"has a loop. Expect about \d+ MS/s", capsys.readouterr().out)


def test_a_fit_gets_fewer_multipliers_and_more_loop_delay_at_higher_rates():
    slow, fast = plan_fit("ecp5-85", 1e6), plan_fit("ecp5-85", 400e6)
    assert slow["options"]["multipliers"] > fast["options"]["multipliers"]
    assert slow["loop_delay"] == 1 and fast["loop_delay"] >= 4
    assert plan_fit("up5k", 48e3)["bits"] == 16
    assert plan_fit("up5k", 48e3, budget=10, bits=12).items() >= {"budget": 10, "bits": 12}.items()


@pytest.mark.parametrize(
    ("text", "rate"), [("48k", 48e3), ("2.5M", 2.5e6), ("4e8", 4e8), ("1.2 GS/s", 1.2e9)]
)
def test_sample_rates(text, rate):
    assert sample_rate(text) == rate


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        ("--device up5k", 1, "does not fit the iCE40UP5K"),
        ("--device stratix", 2, "choose one of ecp5-12"),
        ("--device up5k --speed-grade 8", 2, "has no speed grades"),
        ("--device ecp5-25 --speed-grade 9", 2, "6, 7, 8, not 9"),
        ("--device xc7 --sample-rate 5m", 2, "not a sample rate"),
        ("--device xc7 --sample-rate 0", 2, "not a sample rate"),
        ("--device xc7 --luts 0", 2, "luts must be a whole number"),
        ("--device xc7 --max-latency 3h", 2, "not a number of clocks"),
        ("--device xc7 --sample-rate 100M --dsps 2", 1, "needs --dsps"),
        ("--device xc7 --seed 0", 2, "seed must lie between"),
        ("", 2, "--device"),
        ("--device xc7 -o m.hwres/logs", 2, "is a file"),
    ],
)
def test_the_command_refuses(model, tmp_path, monkeypatch, capsys, arguments, status, reason):
    monkeypatch.chdir(tmp_path)
    model.save("m.hwres")
    assert main(["synth", "m.hwres", *arguments.split(), "--json"]) == status
    assert reason in json.loads(capsys.readouterr().out)["error"]


def test_a_slower_grade_has_a_slower_estimate(model):
    slow, fast = (estimate(model, None, find_device("ecp5-85", grade)) for grade in (6, 8))
    assert slow.resources == fast.resources and slow.clock_mhz < fast.clock_mhz
    with pytest.raises(InputError, match="positive"):
        plan_fit("up5k", float("nan"))
