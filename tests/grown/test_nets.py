"""The search's own arithmetic, against NumPy and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from hwres.families.grown.budget import Budget
from hwres.families.grown.constants import approximations, cheapen, look_ahead
from hwres.families.grown.margins import widened
from hwres.families.grown.net import HINGE, LIMITER, ONE, Cell, Kind, Net, Term, anchored, tidy
from hwres.families.grown.prune import prune
from hwres.families.grown.refine import Fit, refine
from hwres.families.grown.sheet import Sheet, lay_out
from hwres.families.grown.tape import Tape
from hwres.families.grown.unroll import chain
from hwres.fixed.cost import digit_count
from hwres.readout.segments import TRAIN, Segment

BUDGET = Budget(multiplications=32, adders=128, most_adders=256, readout=32)
U = np.random.default_rng(0).uniform(-1, 1, 600)


def sheet_of(inputs, targets):
    inputs, targets = np.atleast_2d(inputs, targets)
    given = np.vstack([np.ones(inputs.shape[1]), inputs]).astype(np.float32)
    return Sheet(given, np.arange(given.shape[1]), targets.astype(np.float32), reach=32, bits=28)


def late(x, lag):
    return np.append(np.zeros(lag), x[: len(x) - lag])


def outputs(net, sheet):
    tape = Tape(net)
    return tape.run(sheet)[tape.outputs][:, sheet.rows]


def every_cell():
    """A net with a resonator, a hinge and a product, and the same in NumPy."""
    net = Net.blank(1, 1)
    (u,) = net.inputs
    ring = net.mix([net.term(u, 1, 0.3), net.term(u, 2, -0.2)], poles=[1.2, -0.6])
    bent = net.mix([net.term(ring, 1, 1.3), net.term(ONE, 0, -0.1)], bounds=HINGE)
    product = net.product(Term(bent, 2), Term(u))
    net.extend(net.outputs[0], net.term(product, 0, 0.7), net.term(ring, 0, 0.9))
    x = lfilter([0, 0.3, -0.2], [1, -1.2, 0.6], U)
    return tidy(net), sheet_of(U, 0.7 * late(np.maximum(1.3 * late(x, 1) - 0.1, 0), 2) * U + 0.9 * x)


def phasors():
    net, z = Net.blank(1, 1, (True, True)), U + 1j * U[::-1]
    (u,) = net.inputs
    gain = net.mix([net.term(net.product(Term(u), Term(u, 1, turn=1)), 0, 0.5), net.term(ONE, 0, 0.25)])
    net.extend(
        net.outputs[0], net.term(net.product(Term(gain), Term(u, 2)), 0, 0.6, 1), net.term(u, 0, 0.4, 2)
    )
    y = 0.6j * (0.5 * (z.conj() * 1j * late(z, 1)).real + 0.25) * late(z, 2) + 0.4 * z.conj()
    return tidy(net), sheet_of([z.real, z.imag], [y.real, y.imag])


def duffing():
    net = Net.blank(1, 1)
    echo = net.add(Cell(Kind.ECHO))
    cube = net.product(Term(net.product(Term(echo), Term(echo))), Term(echo))
    net.hub = net.mix([net.term(net.inputs[0], 0, 0.2), net.term(cube, 0, -0.3)], poles=[1.2, -0.7])
    net.extend(net.outputs[0], net.term(net.hub))
    y = np.zeros(len(U) + 2)
    for t, u in enumerate(U):
        y[t] = 0.2 * u + 1.2 * y[t - 1] - 0.7 * y[t - 2] - 0.3 * y[t - 1] ** 3
    return tidy(net), sheet_of(U, y[:-2])


@pytest.mark.parametrize("case", [every_cell, phasors, duffing])
def test_a_net_runs_as_its_equations_say(case):
    net, sheet = case()
    np.testing.assert_allclose(outputs(net, sheet), sheet.targets, atol=2e-6)


@pytest.mark.parametrize("case", [every_cell, phasors, duffing])
def test_derivatives_equal_finite_differences(case):
    fit = Fit(*case())
    for column, step in zip(fit.jacobian, 1e-3 * np.eye(len(fit.free)), strict=True):
        difference = (fit.moved(-step).residual - fit.moved(step).residual) / 2e-3
        close = np.abs(column - difference) < 0.01 * np.abs(column).max()
        assert close.mean() > 0.98  # a step carries a few samples across a knot


def test_pull_is_the_transpose_of_push():
    fit = Fit(*every_cell())
    residual, probes = U[::-1].astype(np.float32), fit.tape.weight_probes(fit.free)
    wanted = fit.tape.pull(fit.sheet, fit.values, residual)
    pulled = [sign * wanted[wire] @ late(fit.values[source], lag) for wire, source, lag, sign in probes.rows]
    np.testing.assert_allclose(pulled, fit.jacobian @ residual, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("span", [1, 2, 4, 7])
def test_anchoring_and_look_ahead_keep_the_function(span):
    net, sheet = every_cell()
    fit = Fit(net, sheet)
    rewritten = look_ahead(anchored(net, fit.tape.sizes(fit.values)), span)
    assert {cell.span for cell in rewritten.cells.values() if cell.poles} == {span}
    np.testing.assert_allclose(outputs(rewritten, sheet), sheet.targets, atol=1e-5)


def test_refinement_recovers_disturbed_poles_knots_and_mixes():
    fit = Fit(*every_cell())
    disturbed = fit.moved(np.random.default_rng(1).normal(0, 0.05, len(fit.free)))
    assert disturbed.error > 1e-4
    assert refine(disturbed, 30).error < 1e-9


@given(st.floats(-5, 5), st.floats(-5, 5))
def test_no_step_leaves_a_pole_unstable(a1, a2):
    net = Net.blank(1, 1)
    ring = net.mix([Term(net.inputs[0])], poles=[a1, a2])
    tape = Tape(net)
    poles = tape.stabilised(tape.theta)[[tape.index[pole] for pole in net.cells[ring].poles]]
    assert np.abs(np.roots([1, *-poles])).max() < 1
    if np.abs(np.roots([1, -a1, -a2])).max() < 0.999:
        assert poles.tolist() == [a1, a2]


def noisy_filter(taps, weights):
    net = Net.blank(1, 1)
    net.extend(net.outputs[0], *(net.term(net.inputs[0], lag, 0.0) for lag in range(taps)))
    y = lfilter(weights, 1, U) + np.random.default_rng(2).normal(0, 0.01, len(U))
    return refine(Fit(net, sheet_of(U, y)), 3)


def lags_of(net):
    return [term.lag for term in net.cells[net.outputs[0]].terms if term.source != ONE]


def test_pruning_leaves_the_taps_that_exist():
    assert lags_of(prune(noisy_filter(10, [0.5, 0, 0, -0.2, 0, 0.1]), replace(BUDGET, price=0.01)).net) == [
        0,
        3,
        5,
    ]


def test_pruning_to_a_budget_drops_the_weakest_taps():
    fit = noisy_filter(6, [0.5, 0.05, 0.4, -0.02, 0.3, 0.1])
    assert lags_of(prune(fit, replace(BUDGET, adders=5)).net) == [0, 2, 4]


def test_a_chain_approaches_the_loop_that_it_unrolls():
    loop, sheet = duffing()
    chains = [chain(loop, (1.125, -0.625), stages) for stages in (2, 6, 24)]
    errors = [Fit(net, sheet).error for net in chains]
    assert errors[0] > errors[1] > errors[2] and errors[2] < 1e-10
    assert all(net.hub is None and net.causal() for net in chains)


@given(st.floats(-1e4, 1e4).filter(lambda value: abs(value) > 1e-4))
def test_each_digit_of_a_constant_divides_its_error_by_three(value):
    for digits, near in enumerate(approximations(value, 18)):
        assert digit_count(near * 2.0**40) <= digits
        assert abs(value - near) <= abs(value) / 3**digits * 1.0001


def test_rounded_constants_cost_little_accuracy():
    net, sheet = every_cell()
    sheet = replace(sheet, targets=sheet.targets + np.float32(0.02 * U[::-1]))
    cheap = cheapen(net, sheet, BUDGET)
    assert Fit(cheap.net, sheet).error < 1.1 * Fit(net, sheet).error
    poles = [cheap.net.weights[pole] for cell in cheap.net.cells.values() for pole in cell.poles]
    assert len(poles) == 2 and digit_count(np.ldexp(poles, 30)).max() <= 3


def test_a_pole_that_needs_its_full_length_looks_ahead():
    net = Net.blank(1, 1)
    net.extend(net.outputs[0], net.term(net.mix([Term(net.inputs[0])], poles=[1.6613, -0.8271])))
    sheet = sheet_of(U, lfilter([1], [1, -1.6613, 0.8271], U) + 1e-3 * U[::-1])
    cheap = cheapen(tidy(net), sheet, BUDGET).net
    assert [cell.span for cell in cheap.cells.values() if cell.poles] == [2]
    assert Fit(cheap, sheet).error < 1.2 * Fit(tidy(net), sheet).error


def test_each_recording_on_a_sheet_starts_from_rest():
    net = Net.blank(1, 1)
    net.extend(net.outputs[0], net.term(net.mix([Term(net.inputs[0], 3)], poles=[0.99])))
    segments = [
        Segment(u[:, None], lfilter([0, 0, 0, 1], [1, -0.99], u)[:, None], np.full(len(u), TRAIN, np.int8))
        for u in np.split(U, [100, 130, 400])
    ]
    sheet = lay_out(segments, [TRAIN], 1000, 28)
    assert len(sheet.rows) == len(U)
    assert Fit(tidy(net), sheet).error < 1e-10


def test_noise_centres_a_threshold_that_no_training_symbol_contradicts():
    rng = np.random.default_rng(0)
    symbols = rng.choice([-1.0, 1.0], 4000)
    sheet = sheet_of(0.5 * symbols + rng.uniform(-0.3, 0.3, 4000), symbols)
    net = Net.blank(1, 1)
    step = net.mix([net.term(net.inputs[0], 0, 40), net.term(ONE, 0, -6)], bounds=LIMITER)
    net.extend(net.outputs[0], net.term(step))
    net = tidy(net)
    assert Fit(net, sheet).error < 1e-10  # with its threshold at 0.15, next to the nearest symbol

    ramp = sheet_of(np.linspace(-0.5, 0.5, 1001), np.zeros(1001))
    threshold = np.mean(outputs(widened(net, sheet, rng)[0], ramp) < 0) - 0.5
    assert abs(threshold) < 0.05
    analogue = replace(sheet, targets=sheet.given[1:])
    assert widened(net, analogue, rng) == (net, analogue)
