"""Drive, a simulated device, capture and training, against the states that the device really had."""

import numpy as np
import pytest
from scipy.signal import lfilter

from hwres.errors import InputError
from hwres.physical import DelayReservoir, capture, plan, train
from tests.physical.bench import narma, nmse, recorded

U, Y = narma(1500)
DRIVE = plan(U, rate=1e8)
SHORT = plan(U[:60], rate=1e8, nodes=20)


@pytest.mark.parametrize(
    "flaws",
    [
        {},
        {"inverted": True, "bits": 8, "clock_ppm": -100},
        {"ac_cutoff": 100.0, "per_node": 2.17},
        {"per_node": 13.9, "clock_ppm": 1000, "delay": 1.234e-3},
    ],
    ids=str,
)
def test_training_on_a_captured_trace_is_within_a_tenth_of_the_true_states(flaws):
    flaws = {"delay": 13.37e-6, "clock_ppm": 100, "noise": 0.03} | flaws
    trace, rate, true = recorded(DRIVE, U, DelayReservoir(noise=1e-4), **flaws)
    found = capture(DRIVE, trace, rate)
    [timing] = found.timings
    assert timing.delay / (1 + 1e-6 * flaws["clock_ppm"]) == pytest.approx(flaws["delay"], abs=0.1 * 8e-8)
    assert timing.clock_ppm == pytest.approx(flaws["clock_ppm"], abs=2)
    assert timing.inverted == flaws.get("inverted", False)
    best = nmse(train(true, Y))
    assert best < 0.35 and nmse(train(found.states, Y)) < 1.1 * best


@pytest.mark.parametrize(
    "device",
    [
        DelayReservoir(response=0.01),
        DelayReservoir(response=5, detune=0),
        DelayReservoir(bias=-0.7, feedback=0.7),
        DelayReservoir(bias=0, gain=1, feedback=0.5),
        DelayReservoir("tanh", gain=2),
        DelayReservoir("mackey-glass", gain=0.3, feedback=0.8),
    ],
    ids=["fast", "slow", "falling", "even", "saturated", "mackey-glass"],
)
def test_any_kind_of_device_gives_its_true_states(device):
    trace, rate, true = recorded(SHORT, U[:60], device, per_node=11.3, delay=3.21e-6, clock_ppm=100)
    assert np.std(capture(SHORT, trace, rate).states - true) < 0.03 * true.std()


def test_a_device_that_hwres_did_not_simulate():
    """A wire with a little roll-off: each node must be its own DAC level, whatever the second channel."""
    levels = SHORT.dac.decode(SHORT.codes(U[:60]))
    fine = lfilter([0.25], [1, -0.75], np.repeat(levels, 10))
    trace = np.interp(np.arange(-777, 0.73 * len(levels)) / 0.73 / 1.0001 * 10, np.arange(len(fine)), fine)
    found = capture(SHORT, np.column_stack([2 - trace, trace**2]), 0.73e8)
    wanted = SHORT.dac.decode(SHORT.masked(SHORT.encode(U[:60])))
    assert np.abs(found.states - np.hstack([2 - wanted, wanted**2])).max() < 0.01


def test_repeats_are_averaged_and_their_noise_is_stated():
    drive, device = plan(U[:200], rate=1e8, nodes=20, repeats=4), DelayReservoir(feedback=0.3)
    trace, rate, true = recorded(drive, U[:200], device, per_node=9.7, noise=0.5)
    found = capture(drive, trace, rate)
    assert found.noise == pytest.approx(np.std(found.states - true), rel=0.1)
    assert found.noise < 0.5 * trace.std() / np.sqrt(4 * 4)


def test_parts_join_into_one_series():
    drive, device = plan(U[:300], rate=1e8, nodes=20, memory=34_000, overlap=30), DelayReservoir(feedback=0.7)
    traces = [recorded(drive, U[:300], device, k, 9.7, delay=k * 1e-6)[0] for k in range(len(drive.parts))]
    _, rate, true = recorded(plan(U[:300], rate=1e8, nodes=20), U[:300], device, per_node=9.7)
    assert len(traces) > 1 and np.std(capture(drive, traces, rate).states - true) < 0.02 * true.std()
    with pytest.raises(InputError, match="order of the traces"):
        capture(drive, [np.pad(trace, (0, 40_000), "edge") for trace in traces[::-1]], rate)
    with pytest.raises(InputError, match="some of the traces are inverted"):
        capture(drive, [-traces[0], *traces[1:]], rate)


def test_a_looping_generator_gives_its_first_whole_run():
    trace, rate, true = recorded(SHORT, U[:60], per_node=8)
    looped = np.tile(trace, 3)[len(trace) // 2 :]
    assert np.std(capture(SHORT, looped, rate).states - true) < 0.03 * true.std()


def test_a_trace_without_the_waveform_is_refused():
    trace, rate, _ = recorded(SHORT, U[:60])
    noise = np.random.default_rng(1).normal(size=2 * len(trace))
    cut = np.concatenate([trace[: len(trace) // 2], np.full(len(trace), trace[0])])
    for wrong, stated, message in (
        (noise, rate, "preamble is not there"),
        (0 * noise, rate, "preamble is not there"),
        (cut, rate, "closing marker is not there"),
        (trace, 0.8 * rate, "sample rate"),
        (trace[:-6000], rate, "the waveform needs"),
        (trace, 0.1 * rate, "samples for each node"),
    ):
        with pytest.raises(InputError, match=message):
            capture(SHORT, wrong, stated)


def test_the_device_obeys_its_equation():
    """With no inertia, each node is a function of the drive and of one node in the step before."""
    levels = np.random.default_rng(2).uniform(-1, 1, 40)
    device = DelayReservoir("tanh", feedback=0.5, gain=0.7, bias=0, response=1e-3, detune=1)
    x = np.zeros(46)
    for k, level in enumerate(levels):
        x[k + 6] = np.tanh(0.5 * x[k] + 0.7 * level)
    assert np.allclose(device.start(nodes=5, points=1).advance(levels), x[6:])
