"""Models as imperfect analogue devices, and as crossbars."""

import csv
import re
from collections import defaultdict

import numpy as np
import pytest

from hwres.errors import InputError
from hwres.graph import Builder
from hwres.model import fit
from hwres.physical import Imperfections, simulate_yield, to_crossbar
from tests.physical.bench import narma, nmse

U, Y = narma(1500)
WHITE = np.random.default_rng(7).uniform(-1, 1, 6000)


@pytest.fixture(scope="module")
def sas():
    return fit(U, Y, family="sas", units=20)


@pytest.fixture(scope="module")
def wire():
    """One state, which is the input times a constant: every flaw has a known effect on it."""
    g = Builder()
    return fit(WHITE, WHITE, reservoir=g.build(states=g.sum("x", 0.7 * g.input("u", 1))))


def errors(model, devices=3, **flaws):
    return simulate_yield(model, WHITE, WHITE, flaws=Imperfections(**flaws), devices=devices).nmse


def test_each_flaw_costs_what_theory_says(wire):
    pole = np.exp(-2 * np.pi * 0.1)
    assert errors(wire, noise=0.5)["ideal"] == pytest.approx(0.25, rel=0.15)
    assert errors(wire, noise=0.5)["robust"] == pytest.approx(0.25 / 1.25, rel=0.15)
    assert errors(wire, bandwidth=0.1)["retrained"] == pytest.approx(pole**2, rel=0.15)
    assert errors(wire, dac_bits=6)["ideal"] == pytest.approx((2.5 / 64) ** 2 / 4, rel=0.15)
    assert errors(wire, adc_bits=6)["ideal"] == pytest.approx((2.4 / 63) ** 2 / 4, rel=0.15)
    scattered = errors(wire, 100, tolerance=0.1)
    assert scattered["ideal"].mean() == pytest.approx(0.01, rel=0.35) and scattered["retrained"].max() < 1e-8
    drifting = errors(wire, 30, drift=0.1)
    assert drifting["ideal"].mean() == pytest.approx(0.01 * 0.9**2, rel=0.6)
    assert drifting["retrained"].mean() / drifting["ideal"].mean() == pytest.approx((0.5 / 0.9) ** 2, rel=0.3)


def test_perfect_devices_all_pass_with_the_models_own_error(sas):
    found = simulate_yield(sas, U, Y, flaws=Imperfections(), devices=2)
    assert found.ideal_nmse == pytest.approx(nmse(sas), rel=0.02)
    assert [found.share(readout) for readout in found.nmse] == [1, 1, 1]


def test_retraining_and_robust_training_raise_the_yield(sas):
    found = simulate_yield(sas, U, Y, flaws=Imperfections(tolerance=0.2, noise=0.01), devices=8)
    assert found.share("ideal") < 0.5 < found.share("retrained")
    assert np.median(found.nmse["robust"]) < np.median(found.nmse["ideal"])
    assert found.robust_model.program.digest == sas.program.digest


@pytest.mark.parametrize("family", ["grown", "esn", "rsig", "sigsas"])
def test_other_families_can_be_devices(family):
    model = fit(U[:600], Y[:600], family=family, **({"budget": 12} if family == "grown" else {"units": 8}))
    clean, noisy = (
        simulate_yield(model, U[:600], Y[:600], flaws=Imperfections(noise=noise, bandwidth=50), devices=1)
        for noise in (0, 0.5)
    )
    assert clean.nmse["ideal"] == pytest.approx(clean.ideal_nmse, rel=1e-6)
    assert noisy.nmse["ideal"] > clean.nmse["ideal"]


def run_table(path, z):
    """The circuit that a table describes, from its conductances alone."""
    columns, signals = defaultdict(list), defaultdict(lambda: np.zeros(len(z) + 100))
    with path.open() as file:
        for cell in csv.DictReader(file):
            factors = re.findall(r"([^*\[]+)\[t-?(\d*)\]", cell["row"])
            gain = float(cell["ohms"]) * (float(cell["g_plus"]) - float(cell["g_minus"]))
            gain /= float(cell["row"].partition("/")[2] or 1)
            columns[cell["column"]].append((gain, [(name, int(lag or 0)) for name, lag in factors]))
    signals["one"][: len(z)], signals["u"][: len(z)] = 1, z
    for t in range(len(z)):
        for name, terms in columns.items():
            signals[name][t] = sum(g * np.prod([signals[s][t - lag] for s, lag in row]) for g, row in terms)
    return signals["y_0"][: len(z)]


def test_the_table_is_the_circuit_whose_accuracy_is_stated(tmp_path):
    u, y = U[:500], Y[:500]
    model = fit(u, y, family="sas", units=8)
    found = to_crossbar(model, u, y, conductance=(2e-6, 5e-5), levels=16)
    found.save(tmp_path / "g.csv")
    used = np.array([(cell.g_plus, cell.g_minus) for cell in found.cells])
    assert np.isclose(used[..., None], np.linspace(2e-6, 5e-5, 16), atol=0).any(axis=2).all()
    [port] = model.inputs
    answer = run_table(tmp_path / "g.csv", (u - port.offset) / port.full_scale) + found.offsets[0]
    assert np.mean((answer - y)[400:] ** 2) / y[400:].var() == pytest.approx(found.nmse["all_analogue"])


def test_more_levels_approach_the_ideal(sas):
    coarse, fine = (to_crossbar(sas, U, Y, levels=levels).nmse for levels in (4, 4096))
    assert coarse["same_readout"] > coarse["retrained"] and coarse["same_readout"] > 1.05 * coarse["ideal"]
    assert fine["all_analogue"] == pytest.approx(fine["ideal"], rel=0.02)
    with pytest.raises(InputError, match="only sums and multiplies"):
        to_crossbar(fit(U, Y, family="esn", units=4), U, Y)
