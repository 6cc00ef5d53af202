"""Networks against their equations in NumPy, and the edits that the search makes to them."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from hwres.engine import Runner
from hwres.families.grown.budget import Budget
from hwres.families.grown.cell import ONE, START, Cell, Term
from hwres.families.grown.cells.clip import Clip
from hwres.families.grown.cells.filter import Filter
from hwres.families.grown.cells.hinge import Hinge
from hwres.families.grown.cells.product import Product
from hwres.families.grown.finishing import _rounded, looking_ahead
from hwres.families.grown.margins import widened
from hwres.families.grown.network import Network, normalised, simplified
from hwres.families.grown.prune import prune
from hwres.families.grown.writing import fitted
from hwres.fixed import quantize
from hwres.learn import Batch, refine
from hwres.learn.formats import reservoir
from hwres.learn.rounding import Room, round_weights
from hwres.readout.training import as_inputs
from tests.learn.helpers import U, assert_derivatives, batch_of, late

BUDGET = Budget(multiplications=32, adders=128, most_adders=256, readout=32)


def filtered(net, terms, poles):
    return net.add(Filter.of(net, Cell(tuple(terms)), poles))


def bent_resonator():
    net = Network.blank(1, 1)
    (u,) = net.inputs
    ring = filtered(net, [net.term(u, 1, 0.3), net.term(u, 2, -0.2)], [1.2, -0.6])
    bent = net.add(Hinge((net.term(ring, 1, 1.3), net.term(ONE, 0, -0.1))))
    product = net.add(Product.of(net, Term(bent, 2), Term(u)))
    net.extend(net.outputs[0], net.term(product, 0, 0.7), net.term(ring, 0, 0.9))
    x = lfilter([0, 0.3, -0.2], [1, -1.2, 0.6], U)
    return net, batch_of(U, 0.7 * late(np.maximum(1.3 * late(x, 1) - 0.1, 0), 2) * U + 0.9 * x)


def pairs():
    net, z = Network.blank(1, 1, (True, True)), U + 1j * U[::-1]
    (u,) = net.inputs
    crossed = net.add(Product.of(net, Term(u), Term(u, 1, rotation=1)))
    gain = net.add(Cell((net.term(crossed, 0, 0.5), net.term(ONE, 0, 0.25))))
    scaled = net.add(Product.of(net, Term(gain), Term(u, 2)))
    net.extend(net.outputs[0], net.term(scaled, 0, 0.6, 1), net.term(u, 0, 0.4, 2))
    y = 0.6j * (0.5 * (z.conj() * 1j * late(z, 1)).real + 0.25) * late(z, 2) + 0.4 * z.conj()
    return net, batch_of([z.real, z.imag], [y.real, y.imag])


def duffing():
    net = Network.blank(1, 1)
    x = filtered(net, [net.term(net.inputs[0], 0, 0.2), net.term(START, 0, 0.3)], [1.2, -0.7])
    net.extend(x, net.term(net.add(Product.cube(net, Term(x))), 1, -0.3))
    net.extend(net.outputs[0], net.term(x))
    y = np.zeros(len(U) + 2)
    for t, u in enumerate(U):
        y[t] = 0.2 * u + 1.2 * y[t - 1] - 0.7 * y[t - 2] - 0.3 * y[t - 1] ** 3 + 0.3 * (t == 0)
    return net, batch_of(U, y[:-2])


def fit_of(case):
    net, batch = case()
    return fitted(simplified(net), batch)


every_case = pytest.mark.parametrize("case", [bent_resonator, pairs, duffing])


@every_case
def test_a_network_runs_as_its_equations_say(case):
    fit = fit_of(case)
    assert fit.outputs == pytest.approx(fit.batch.targets, abs=2e-6)
    assert_derivatives(fit)


@every_case
@pytest.mark.parametrize("span", [1, 2, 4, 7])
def test_normalising_and_look_ahead_keep_the_function(case, span):
    fit = fit_of(case)
    rewritten = looking_ahead(normalised(fit.network, fit.sizes()), span)
    assert all(cell.span == span for cell in rewritten.cells.values() if cell.poles)
    assert fitted(rewritten, fit.batch).outputs == pytest.approx(fit.batch.targets, abs=1e-5)


def test_refinement_recovers_disturbed_poles_knots_and_mixes():
    fit = fit_of(bent_resonator)
    disturbed = fit.moved(np.random.default_rng(1).normal(0, 0.05, len(fit.free)))
    assert disturbed.error > 1e-4
    assert refine(disturbed, 30).error < 1e-9


@given(st.floats(-5, 5), st.floats(-5, 5))
def test_no_step_leaves_a_pole_unstable(a1, a2):
    poles = Filter().stable([a1, a2])
    assert np.abs(np.roots([1, *np.negative(poles)])).max() < 1
    if np.abs(np.roots([1, -a1, -a2])).max() < 0.8:
        assert poles == [a1, a2]


def test_a_cycle_without_delay_is_not_causal():
    net, _ = duffing()
    assert net.is_causal()
    state = next(name for name, cell in net.cells.items() if cell.poles)
    net.rewire(state, [term._replace(lag=0) for term in net.cells[state].terms])
    assert not net.is_causal()


def noisy_filter(taps, weights):
    net = Network.blank(1, 1)
    net.extend(net.outputs[0], *(net.term(net.inputs[0], lag, 0.0) for lag in range(taps)))
    y = lfilter(weights, 1, U) + np.random.default_rng(2).normal(0, 0.01, len(U))
    return refine(fitted(net, batch_of(U, y)), 3)


def lags_of(fit):
    return [term.lag for term in fit.network.cells[fit.network.outputs[0]].terms if term.source != ONE]


def test_pruning_leaves_the_taps_that_exist():
    fit = noisy_filter(10, [0.5, 0, 0, -0.2, 0, 0.1])
    assert lags_of(prune(fit, replace(BUDGET, price=0.01))) == [0, 3, 5]


def test_pruning_to_a_budget_drops_the_weakest_taps():
    fit = noisy_filter(6, [0.5, 0.05, 0.4, -0.02, 0.3, 0.1])
    assert lags_of(prune(fit, replace(BUDGET, adders=5))) == [0, 2, 4]


def test_a_pole_that_needs_its_full_length_looks_ahead():
    net = Network.blank(1, 1)
    net.extend(net.outputs[0], net.term(filtered(net, [Term(net.inputs[0])], [1.6613, -0.8271])))
    net = simplified(net)
    batch = batch_of(U, lfilter([1], [1, -1.6613, 0.8271], U) + 1e-3 * U[::-1], bits=28)
    cheap = _rounded(net, batch, BUDGET).fit
    assert [cell.span for cell in cheap.network.cells.values() if cell.poles] == [2]
    assert cheap.error < 1.2 * fitted(net, batch).error


def test_noise_centres_a_threshold_that_no_training_symbol_contradicts():
    rng = np.random.default_rng(0)
    symbols = rng.choice([-1.0, 1.0], 4000)
    batch = batch_of(0.5 * symbols + rng.uniform(-0.3, 0.3, 4000), symbols)
    net = Network.blank(1, 1)
    step = net.add(Clip((net.term(net.inputs[0], 0, 40), net.term(ONE, 0, -6))))
    net.extend(net.outputs[0], net.term(step))
    net = simplified(net)
    assert fitted(net, batch).error < 1e-10  # with its threshold at 0.15, next to the nearest symbol

    ramp = batch_of(np.linspace(-0.5, 0.5, 1001), np.zeros(1001))
    threshold = np.mean(fitted(widened(net, batch, rng)[0], ramp).outputs < 0) - 0.5
    assert abs(threshold) < 0.05
    analogue = replace(batch, targets=batch.inputs.T)
    assert widened(net, analogue, rng) == (net, analogue)


RANDOM_FITS = """
import numpy as np
from scipy.signal import lfilter

import hwres

for seed in range(8):
    rng = np.random.default_rng(seed)
    inputs, outputs, recordings = rng.integers(1, 4, 3)
    gains, pole = rng.normal(size=(inputs, outputs)), [0, 0.7, 0.99, 1][seed % 4]
    lengths = rng.integers(20, 60 if seed == 4 else 900, recordings)
    u = [rng.uniform(-1, 1, (length, inputs)) for length in lengths]
    if seed == 5:
        u, gains = [x[:, :1] + 1j * x[::-1, :1] for x in u], gains[:1]
    y = [lfilter([1], [1, -pole], (x + x * abs(x)) @ gains, axis=0) for x in u]
    model = hwres.fit(u, y, budget=int(rng.integers(16, 24)), seed=seed, delay=int(rng.integers(3)))
    assert np.isfinite(model.run(u[0])).all()
"""


@pytest.mark.slow
def test_fits_of_random_shapes_stay_inside_their_arrays(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", RANDOM_FITS], env=os.environ | checked, check=True)


def test_a_resonance_that_is_damped_to_the_limit_keeps_its_frequency():
    pole = 0.9999 * np.exp(0.05j)
    allowed = Filter(slowest=100).stable([2 * pole.real, -(abs(pole) ** 2)])
    assert max(np.roots([1, *np.negative(allowed)]), key=np.imag) == pytest.approx(0.99 * np.exp(0.05j))


def test_a_slow_pole_is_rounded_to_what_a_multipliers_constant_holds():
    net, pole = Network.blank(1, 1), 0.9993 * np.exp(0.002j)
    state = filtered(net, [net.term(net.inputs[0], 0, 2.0**-12)], [2 * pole.real, -(abs(pole) ** 2)])
    net.extend(net.outputs[0], net.term(state))
    net, u = simplified(net), np.random.default_rng(0).uniform(-1, 1, (1, 8000)).astype(np.float32)
    batch = Batch(u, np.array([0, 8000]), np.arange(8000), np.zeros((8000, 1), np.float32))
    rounded = round_weights(
        fitted(net, replace(batch, targets=fitted(net, batch).outputs)), Room(8, 64, 1), 18
    )
    held = np.ldexp(np.frexp(rounded.fit.weights[rounded.precise])[0], 17)
    assert len(held) and (held == held.round()).all()


def test_a_filter_whose_terms_cancel_exactly_does_not_saturate_on_their_rounding():
    net = Network.blank(1, 1)
    stuck = net.add(Clip((net.term(net.inputs[0]), net.term(ONE, 0, 3.0))))
    state = filtered(net, [net.term(stuck, 0, 1 / 16), net.term(ONE, 0, -1 / 16)], [15 / 16])
    net.extend(net.outputs[0], net.term(state), net.term(net.inputs[0]))
    fit = fitted(simplified(net), batch := batch_of(U, U))
    program = quantize(reservoir(fit.trained, [batch], batch, 18, np.zeros(len(fit.weights), bool)).graph, 18)
    assert not Runner(program).run(as_inputs(program, U[:, None]), program.states).saturations.any()
