"""SigSAS, the signature, r-Sig, the randomized signature and the echo state network, as families."""

import numpy as np
import pytest
from reservoirpy.nodes import Reservoir
from scipy.sparse import csr_array

import hwres
from hwres.engine import Runner
from hwres.errors import InputError
from hwres.families import esn, signature, sigsas
from hwres.families.sizing import with_measured_ranges
from hwres.fixed import quantize
from hwres.readout.training import as_inputs

RNG = np.random.default_rng(0)
NOISE = RNG.uniform(-1, 1, 1500)
FILTERED = 0.5 * np.roll(NOISE, 1) + NOISE * np.roll(NOISE, 2)
PATHS = RNG.normal(0, 0.1, (30, 60, 2)).cumsum(axis=1)
_STEPS = np.diff(PATHS, axis=1, prepend=0)
AREAS = (PATHS[..., :1] * _STEPS[..., 1:] - PATHS[..., 1:] * _STEPS[..., :1]).cumsum(axis=1)

# The data that suit each family, its settings, and an error that it must get under.
CASES = {
    "sigsas": (NOISE, FILTERED, {"family": "sigsas", "units": 16}, 1e-6),
    "esn": (NOISE, FILTERED, {"family": "esn", "units": 40}, 0.01),
    "signature": (PATHS, AREAS, {"family": "signature", "degree": 2}, 1e-6),
    "r-sig": (PATHS, AREAS, {"family": "signature", "units": 20}, 0.02),
    "rsig": (PATHS, AREAS, {"family": "rsig", "units": 20}, 0.05),
}


def fixed_states(graph, inputs, bits=18):
    program = quantize(graph, bits)
    trace = Runner(program).run(as_inputs(program, inputs), program.states)
    assert not trace.saturations.any()
    return trace.values * program.lsb[program.states]


@pytest.mark.parametrize("case", CASES)
def test_family_learns_what_it_suits_and_survives_a_file(case, tmp_path):
    inputs, targets, settings, error = CASES[case]
    model = hwres.fit(inputs, targets, **settings)
    assert model.details["score"]["nmse"] < error
    assert model.details["score"]["nmse"] < 1.1 * model.details["score"]["float_nmse"] + 1e-7
    model.save(tmp_path / "model")
    assert np.array_equal(hwres.load_model(tmp_path / "model").run(inputs), model.run(inputs))


@pytest.mark.parametrize("family", ["sigsas", "esn", "signature", "rsig"])
@pytest.mark.parametrize("budget", [30, 150])
def test_budget_is_kept_and_used(family, budget):
    inputs, targets, *_ = CASES[family]
    model = hwres.fit(inputs[:400], targets[:400], family=family, budget=budget)
    assert model.cost.within(budget)
    assert family in ("sigsas", "signature") or model.cost.multiplications > budget / 2


@pytest.mark.parametrize("family", ["sigsas", "esn", "signature", "rsig"])
@pytest.mark.parametrize("bits", [3, 6, 28])
def test_extreme_word_lengths_fit(family, bits):
    inputs, targets, settings, _ = CASES[family]
    model = hwres.fit(
        inputs[:200], targets[:200], **settings | {"units": None if family == "signature" else 4}, bits=bits
    )
    assert model.program.width[model.program.states].max() <= bits
    assert np.isfinite(model.details["score"]["nmse"])


def test_certificates_say_what_holds():
    finite = hwres.fit(NOISE, FILTERED, family="sigsas", units=16)
    assert finite.certificate.contraction == 0
    assert finite.certificate.never_saturates
    assert (
        np.abs(finite.states(NOISE) - finite.states(NOISE, reference=True)).max()
        <= finite.certificate.float_error_bound
    )
    for case in ("signature", "r-sig", "rsig"):
        model = hwres.fit(PATHS[:5], AREAS[:5], **CASES[case][2])
        certificate = model.certificate
        assert certificate.no_overflow
        assert (certificate.stable, certificate.never_saturates, certificate.float_error_bound) == (
            False,
            False,
            None,
        )
        assert model.settings.washout == 0


def test_an_index_set_rules_out_the_degrees_that_cannot_hold_it():
    model = hwres.fit(NOISE, FILTERED, family="sigsas", units=27, options={"index_set": [1, 3]})
    assert (model.details["degree"], model.details["lag"]) == (2, 2)


def test_a_lopsided_path_still_starts_at_zero():
    paths = PATHS[:8] + np.linspace(0, 4, 60)[:, None]
    steps = np.diff(paths, axis=1, prepend=0)
    areas = (paths[..., :1] * steps[..., 1:] - paths[..., 1:] * steps[..., :1]).cumsum(axis=1)
    model = hwres.fit(paths, areas, family="signature", degree=2, test=0)  # a tail would leave the range
    assert model.inputs[0].offset == 0
    assert model.details["score"]["nmse"] < 1e-6


def test_signatures_tell_frames_apart_by_their_order():
    turns = np.linspace(0, 2 * np.pi, 40) + RNG.uniform(0, 6, (60, 1))
    senses = np.resize([1, -1], 60)
    circles = np.stack([np.cos(turns), senses[:, None] * np.sin(turns)], axis=-1)
    assert hwres.fit(circles, labels=senses, family="signature", degree=2).details["score"]["accuracy"] == 1


def test_rounding_does_not_make_a_long_signature_drift():
    path = 0.9 * np.sin(np.arange(50_000)[:, None] * [0.011, 0.017])
    graph = with_measured_ranges(signature.signature(2, 2, 2**-16), [path])
    exact = Runner(graph).run(path, graph.states).values
    assert np.abs(fixed_states(graph, path) - exact).max() < 1e-3


def test_sigsas_of_two_inputs_has_every_monomial():
    inputs = RNG.uniform(-1, 1, (20, 2))
    a, b = inputs.T
    letters = np.c_[np.ones(20), a, b, a * a, a * b, b * b]
    expected = np.einsum("ti,tj->tij", letters[:-1], letters[1:]) * np.r_[1, [1 / 8] * 5][:, None] * 8 / 7
    assert np.allclose(
        fixed_states(sigsas.sigsas(2, 1, 1 / 8, channels=2), inputs)[1:], expected.reshape(19, 36), atol=1e-4
    )


@pytest.mark.parametrize("leak", [1, 0.3])
def test_esn_equals_reservoirpy(leak):
    inputs = RNG.uniform(-1, 1, (300, 2))
    source = Reservoir(30, lr=leak, sr=0.9, input_connectivity=1, bias=RNG.normal(size=30), seed=1)
    expected = source.run(inputs)
    graph = esn.esn(source.W, source.Win, source.bias, leak, bits=28)
    assert np.allclose(Runner(graph).run(inputs, graph.states).values, expected, rtol=0, atol=1e-8)
    assert (
        np.abs(fixed_states(esn.esn(source.W, source.Win, source.bias, leak, 18), inputs) - expected).max()
        < 1e-4
    )


def test_spectral_radius_is_met_and_a_nilpotent_matrix_is_not_scaled_up():
    for units in (1, 2, 5, 50, 300):
        scaled = esn.with_radius(csr_array(RNG.normal(size=(units, units))), 0.9)
        assert np.abs(np.linalg.eigvals(scaled.toarray())).max() == pytest.approx(0.9, rel=0.01)
    nilpotent = np.triu(RNG.normal(size=(8, 8)), 1)
    assert np.array_equal(esn.with_radius(csr_array(nilpotent), 0.9).toarray(), nilpotent)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "sigsas", "degree": 3, "options": {"lag": 19}}, "1,099,511,627,776 states"),
        ({"family": "sigsas", "units": 8, "options": {"lag": 5}}, "2\\^6 states"),
        ({"family": "sigsas", "options": {"index_set": "1,3"}}, "must hold 1"),
        ({"family": "sigsas", "degree": 0}, "degree from 1"),
        ({"family": "sigsas", "options": {"decay": "fast"}}, "must be a number"),
        ({"family": "signature", "degree": 40}, "2,199,023,255,550 states"),
        ({"family": "signature", "degree": 40, "units": 10}, "2,199,023,255,551 words"),
        ({"family": "signature", "units": 10_000}, "400,000,000 terms"),
        ({"family": "signature", "units": 10, "options": {"gain": 100}}, "diverge"),
        ({"family": "rsig", "units": 10_000}, "200,000,000 terms"),
        ({"family": "rsig", "options": {"activation": "relu"}}, "linear or tanh"),
        ({"family": "esn", "units": 20_000}, "40,000,000 terms"),
        ({"family": "esn", "loop_delay": 2}, "loop of one sample"),
        ({"family": "esn", "budget": 2}, "budget allows 2"),
    ],
)
def test_what_cannot_be_built_is_refused_with_the_figure(settings, message):
    with pytest.raises(InputError, match=message):
        hwres.fit(NOISE, FILTERED, **settings)
