"""Whole fits of systems whose answer is known."""

import numpy as np
import pytest
from scipy.signal import lfilter

import hwres
from hwres.fixed.cycles import has_loop_delay

NOISE = 0.01


def system(u):
    v = lfilter([0.4], [1, -0.6], u)
    return v + 0.5 * v * lfilter([0, 0, 1], 1, u)


def recording(seed=0, length=1200, respond=system):
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 1, length)
    y = respond(u)
    return u, y + rng.normal(0, NOISE * y.std(), length)


def nmse(model):
    return model.details["score"]["nmse"]


@pytest.fixture(scope="module")
def model():
    return hwres.fit(*recording(), budget=24)


def test_the_default_family_reaches_the_noise_with_few_multipliers(model):
    assert model.family == "grown"
    assert nmse(model) < 1.5 * NOISE**2
    assert model.cost.within(24)


def test_the_certificate_covers_stability_and_overflow(model):
    assert model.certificate.stable and model.certificate.no_overflow


def test_the_curve_falls_as_the_budget_rises(model):
    budgets, errors = np.transpose(
        [(point["budget"], point["validation_nmse"]) for point in model.details["curve"]]
    )
    assert len(budgets) > 2 and budgets[-1] <= 24
    assert (np.diff(budgets) > 0).all() and (np.diff(errors) < 0).all()


def test_a_point_of_the_curve_can_be_had_by_asking_for_its_budget(model):
    point = next(point for point in model.details["curve"] if point["validation_nmse"] < 0.01)
    assert nmse(hwres.fit(*recording(), budget=point["budget"])) < 3 * point["validation_nmse"]


def test_it_stays_right_up_to_the_edge_of_its_range(model):
    u = 1.24 * recording(1)[0]
    score = model.score(u, system(u))
    assert score.clipped_inputs == 0 and score.nmse < 1e-3


def test_it_recovers_from_an_overload(model):
    u = recording(1)[0]
    overloaded = np.concatenate([np.full(100, 1e3), 1e3 * u[:100], u[200:]])
    np.testing.assert_allclose(model.run(overloaded)[260:], model.run(u)[260:], atol=1e-3)


def test_a_new_readout_follows_a_related_system(model):
    changed = recording(2, respond=lambda u: 1 - 2 * system(u) + 0.5 * u)
    assert model.score(*changed).nmse > 0.1
    assert nmse(hwres.retrain(model, *changed)) < 10 * NOISE**2


def test_a_seed_gives_one_model(model):
    again = hwres.fit(*recording(), budget=24)
    np.testing.assert_array_equal(again.program.terms.coefficient, model.program.terms.coefficient)
    np.testing.assert_array_equal(again.run(recording(1)[0]), model.run(recording(1)[0]))


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"budget": 1}, 0.4),
        ({"budget": 2}, 0.1),
        ({"budget": 4}, 0.01),
        ({"budget": 6, "fixed_readout": True}, 0.001),
        ({"budget": 12, "loop_delay": 4}, 0.001),
        ({"budget": 24, "bits": 24}, 0.001),
        ({"budget": 12, "bits": 8}, 0.02),
        ({"budget": 12, "units": 2}, 0.001),
    ],
    ids=str,
)
def test_every_limit_is_kept(settings, error):
    model = hwres.fit(*recording(length=600), **settings)
    assert model.cost.within(settings["budget"]) and model.units <= settings.get("units", np.inf)
    assert has_loop_delay(model.program, settings.get("loop_delay", 1))
    assert nmse(model) < error


def test_pure_noise_gives_a_small_model():
    model = hwres.fit(*np.random.default_rng(0).normal(size=(2, 1000)))
    assert nmse(model) < 1.05
    assert model.cost.multiplications < 20 and model.cost.adders < 30


@pytest.mark.parametrize("rows", [16, 60])
def test_a_few_rows_give_a_model_that_beats_the_mean(rows):
    model = hwres.fit(*recording(length=rows), test=0)
    assert model.score(*recording(1)).nmse < 0.6


def test_a_constant_or_repeated_input_does_no_harm():
    u, y = recording(length=600)
    assert nmse(hwres.fit(np.column_stack([np.ones_like(u), u, u]), y, budget=16)) < 3 * NOISE**2


def test_a_long_delay_is_found():
    u, y = recording(length=2500, respond=lambda u: np.abs(lfilter(np.eye(91)[90], 1, u)))
    assert nmse(hwres.fit(u, y, budget=16)) < 3 * NOISE**2


def test_several_recordings_inputs_and_outputs():
    inputs = tuple(np.random.default_rng(0).uniform(-1, 1, (3, 500, 2)))
    targets = tuple(np.column_stack([system(u[:, 0]), u[:, 0] * u[:, 1]]) for u in inputs)
    model = hwres.fit(hwres.Dataset(inputs, targets), budget=24, units=3)
    assert nmse(model) < 1e-4 and model.units <= 3
    with pytest.raises(hwres.InputError, match="2 outputs needs as many units"):
        hwres.fit(hwres.Dataset(inputs, targets), units=1)


def test_many_outputs_are_grown_through_the_few_signals_that_they_mix():
    u = np.random.default_rng(0).uniform(-1, 1, 600)
    mixing = np.random.default_rng(1).normal(size=(2, 40))
    assert nmse(hwres.fit(u, np.column_stack([u, u * u]) @ mixing)) < 1e-6


def test_the_product_of_two_among_many_inputs_is_found():
    u = np.random.default_rng(0).uniform(-1, 1, (600, 60))
    assert nmse(hwres.fit(u, u[:, 7] * u[:, 51], budget=8)) < 1e-4


def test_a_fast_device_gets_no_slow_pole(model):
    assert model.certificate.contraction < 0.9  # its own is 0.6


def test_an_amplifier_that_answers_early_is_fitted_with_a_delay():
    z = np.random.default_rng(0).normal(size=(1500, 2)) @ [0.3, 0.3j]
    y = z * (1 - (0.2 + 0.1j) * np.abs(z) ** 2) + 0.1j * np.roll(z, -2)
    model = hwres.fit(z, y, budget=32, delay=2)
    assert model.score(z[:-5], y[:-5]).nmse < 1e-4
    assert model.cost.within(32)


def test_frames_sorted_by_class_are_told_apart_by_their_colour():
    rng, poles = np.random.default_rng(0), {"blue": -0.7, "white": 0.0, "red": 0.7}
    labels = np.repeat(list(poles), 25)
    frames = [
        lfilter([np.sqrt(1 - poles[k] ** 2)], [1, -poles[k]], rng.normal(size=(60, 1)), axis=0)
        for k in labels
    ]
    assert hwres.fit(frames, labels=labels, budget=48).details["score"]["accuracy"] > 0.85


def test_the_adders_option_bounds_the_logic():
    u, y = recording(respond=lambda u: np.tanh(3 * lfilter([1, 0.5, -0.4, 0.3], [1, -0.5, 0.3], u)))
    model = hwres.fit(u, y, budget=16, options={"adders": 16})
    assert model.cost.adders <= 2 * 16 and nmse(model) < 0.05


@pytest.mark.parametrize("adders", [0, 129, 2.5, "many"])
def test_a_bad_count_of_adders_is_refused(adders):
    with pytest.raises(hwres.InputError, match="adders must be a whole number from 1 to 128"):
        hwres.fit(*recording(), budget=16, options={"adders": adders})


def test_a_model_starts_at_rest_and_without_a_click():
    def device(u):
        bent = np.abs(lfilter([0.5], [1, -0.5], u) + 0.4) - 0.4
        return lfilter([0.1], [1, -0.9], bent)

    model = hwres.fit(*recording(respond=device), budget=16)
    assert model.settings.washout and np.ptp(model.run(np.zeros(300))) < 0.01
    u = recording(1, 60)[0]
    assert np.abs(model.run(u)[:, 0] - device(u)).max() < 0.02


def test_modes_that_ring_for_long_are_all_found():
    u, y = np.random.default_rng(0).normal(size=6000), 0
    for pitch in (0.08, 0.12, 0.15, 0.19, 0.24):
        y = y + lfilter([pitch], [1, -2 * 0.998 * np.cos(pitch), 0.998**2], u)
    assert nmse(hwres.fit(u, y, options={"linear": True})) < 1e-4


def test_a_mirror_image_inside_an_amplifier_is_fitted():
    z = np.random.default_rng(0).normal(size=(1500, 2)) @ [0.3, 0.3j]
    modulated = z + (0.1 + 0.05j) * z.conj()
    assert nmse(hwres.fit(z, modulated * (1 - 0.3 * np.abs(modulated) ** 2), budget=24)) < 1e-5


@pytest.mark.slow
def test_symbols_behind_a_detector_of_power_are_decided_in_stages():
    rng = np.random.default_rng(0)
    symbols = rng.integers(4, size=40_000)
    field = np.convolve(0.5 + symbols / 3, [-0.2j, 0.45j, 1, 0.45j, -0.2j], "same")
    received = np.abs(field) ** 2 + rng.normal(0, 0.06, len(field))
    staged, linear = (
        1
        - hwres.fit(received, labels=symbols, delay=6, budget=64, options=options).details["score"][
            "accuracy"
        ]
        for options in ({}, {"linear": True})
    )
    assert staged < linear / 10
