"""Recursive least squares, against the textbook's recursion and against one least-squares problem."""

import numpy as np
import pytest

import hwres
from hwres.errors import InputError
from hwres.host import Adapter, Driver, ModelTransport, RecursiveLeastSquares
from tests.host.lines import SAS, noise, small_model


def problem(samples=400):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(samples, 5)) + 3
    return x, x @ rng.normal(size=(5, 2)) + rng.normal(size=(samples, 2))


def test_it_equals_the_textbook_recursion_for_any_blocks():
    (x, y), forgetting = problem(), 0.97
    weights, inverse = np.zeros((2, 6)), 1e6 * np.eye(6)
    for row, target in zip(np.column_stack([x, np.ones(len(x))]), y, strict=True):
        gain = inverse @ row / (forgetting + row @ inverse @ row)
        weights += np.outer(target - weights @ row, gain)
        inverse = (inverse - np.outer(gain, row @ inverse)) / forgetting
        inverse = (inverse + inverse.T) / 2
    for edges in ([], [1, 1, 38, 399], range(400)):
        estimator = RecursiveLeastSquares(np.zeros((2, 6)), np.ones((2, 5), bool), forgetting, 1e-12)
        for rows in np.split(np.arange(len(x)), edges):
            estimator.update(x[rows], y[rows])
        np.testing.assert_allclose(estimator.solve()[0], weights, atol=1e-7)


def test_the_penalty_pulls_towards_the_start_and_the_mask_holds():
    (x, y), mask = problem(), np.array([[1, 0, 1, 1, 0], [0, 0, 0, 0, 0]], bool)
    start = np.column_stack([2.0 * mask, [0, 0]])
    estimator = RecursiveLeastSquares(start, mask, 1.0, 0.3)
    estimator.update(x, y)
    used, pull = x[:, mask[0]], np.sqrt(0.3 * len(x)) * x[:, mask[0]].std(axis=0)
    rows = np.block([[used, np.ones((len(x), 1))], [np.diag(pull), np.zeros((3, 1))]])
    wanted = np.zeros((2, 6))
    wanted[0, [0, 2, 3, 5]] = np.linalg.lstsq(rows, np.append(y[:, 0], 2 * pull))[0]
    wanted[1, 5] = y[:, 1].mean()
    np.testing.assert_allclose(estimator.solve()[0], wanted, atol=1e-9)


def adapter_of(model, **choices):
    return Adapter(Driver(model, ModelTransport(model)), **choices)


@pytest.mark.parametrize("delay", [0, 3])
def test_a_core_follows_a_plant_that_changes(delay):
    model, u = small_model(24, delay=delay), noise(3000, 1)
    y = np.where(np.arange(3000) < 1000, np.roll(u, 1) * u + np.roll(u, 2), 0.2 - np.roll(u, 1))
    adapter = adapter_of(model, forgetting=0.99)
    outputs = np.vstack([adapter.run(u[rows], y[rows], 40) for rows in np.split(np.arange(3000), [2, 1501])])
    errors = (outputs[delay:, 0] - y[: 3000 - delay]) ** 2
    best = hwres.retrain(model, u[1000:], y[1000:]).details["score"]["rmse"] ** 2
    assert errors[1000:1040].mean() > 0.3
    assert errors[2500:].mean() < 1.5 * best + 1e-6 < 0.05
    assert "score" not in adapter.driver.model.details
    assert np.array_equal(adapter.driver.run(u), adapter.driver.model.run(u))


def test_a_core_that_shows_no_states_adapts_just_the_same():
    model, u = small_model(12, delay=1), noise(900, 1)
    seen, blind = (Adapter(Driver(model, ModelTransport(model, tap)), 0.99) for tap in (True, False))
    blind.driver.feed(u[:7])
    for rows in (slice(0, 450), slice(450, 900)):
        assert np.array_equal(seen.run(u[rows], -u[rows]), blind.run(u[rows], -u[rows]))
    assert blind.reloads == seen.reloads > 5
    blind.driver.feed(u[:7])
    current = blind.driver.model
    assert np.array_equal(blind.run(u[:20], -u[:20]), current.stream()(u[:20]))


def test_silence_does_not_wind_it_up():
    model, u = small_model(12), noise(500, 1)
    adapter = adapter_of(model, forgetting=0.95)
    adapter.run(u, np.roll(u, 1))
    adapter.run(np.zeros(30_000), 0.01 * noise(30_000), 1000)
    change = adapter.driver.model.run(u) - model.run(u)
    assert change.std() < 1e-3 * model.run(u).std()


def test_a_classifier_follows_a_drift_from_its_own_decisions():
    sent = np.random.default_rng(0).choice([-3, -1, 1, 3], 6000)
    model = hwres.fit(sent[:1000] + 0.2 * noise(1000), labels=sent[:1000], units=16, **SAS)
    heard = sent * np.linspace(1, 0.5, 6000) + 0.2 * noise(6000, 1)
    decided = adapter_of(model, forgetting=0.99).run(heard, block=50)[:, 0].astype(int)
    assert np.mean(np.array(model.classes, int)[decided] != sent) < 0.002
    assert np.mean(model.classify(heard).astype(int) != sent) > 0.1


def test_it_learns_from_a_capture():
    model, u = small_model(12), noise(300, 1)
    driver = Driver(model, ModelTransport(model, False, 256))
    driver.arm()
    driver.feed(u)
    Adapter(driver).learn(driver.fetch().states, -u[:256])
    assert np.mean((driver.run(u)[:, 0] + u) ** 2) < 0.02


def test_bad_choices_are_refused_before_a_sample_is_sent():
    model, u = small_model(), noise(50)
    adapter = adapter_of(model)
    for message, request in {
        "forgetting must be above": lambda: adapter_of(model, forgetting=0.5),
        "at most 1": lambda: adapter_of(model, forgetting=float("nan")),
        "penalty": lambda: adapter_of(model, penalty=0),
        "readout is fixed": lambda: adapter_of(small_model(fixed_readout=True)),
        "50 samples and 49 targets": lambda: adapter.run(u, u[1:]),
        "targets are missing": lambda: adapter.run(u),
        "inf at row 1": lambda: adapter.run(u[:2], [0, np.inf]),
        "target 40 at row 2 lies beyond": lambda: adapter.run(u[:3], [0, 0, 40]),
        "target -40 at row 0 lies beyond": lambda: adapter.learn(np.zeros((1, 5)), [-40]),
        "at least one sample": lambda: adapter.run(u, u, 0),
    }.items():
        with pytest.raises(InputError, match=message):
            request()
    assert adapter.driver.counters().samples == 0
