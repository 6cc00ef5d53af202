import itertools

import numpy as np
import pytest

import hwres
from hwres.errors import InputError
from hwres.theory import SigSAS, StateAffine, Volterra
from hwres.theory.kernels import expand, kernels

RNG = np.random.default_rng(0)
INPUTS = RNG.uniform(-1, 1, 3000)
SERIES = Volterra.of([[1, -0.5, 0.25], [[0.3, 0.2, 0], [0.2, 0, -0.1], [0, -0.1, 0]]])


def test_kernels_of_a_state_affine_system_equal_their_matrix_products():
    system = StateAffine.draw(5, 2, 0.9, bound=0.5)
    (a0, a1, a2), (b0, b1, b2) = system.matrices, system.drive.T
    rest = np.linalg.solve(np.eye(5) - a0, b0)
    decayed = [np.linalg.matrix_power(a0, lag) for lag in range(4)]
    graph = system.graph()
    constant, first, second = expand(graph, graph.states, 2, 3, gains=1 / 0.5).kernels
    assert np.allclose(constant, rest)
    assert np.allclose(first, [power @ (a1 @ rest + b1) for power in decayed])
    assert np.allclose(np.diagonal(second).T, [power @ (a2 @ rest + b2) for power in decayed])
    for new, old in itertools.combinations(range(4), 2):
        expected = decayed[new] @ a1 @ decayed[old - new - 1] @ (a1 @ rest + b1) / 2
        assert np.allclose(second[[new, old], [old, new]], expected)


def test_kernels_survive_the_way_through_a_core_without_training():
    model = SigSAS(2, 2, 0.2, bound=1.5, sign=-1).model(SERIES)
    assert np.abs(model.run(INPUTS) - SERIES.run(INPUTS)).max() < 2e-4
    assert model.certificate.never_saturates
    for found, given in zip(kernels(model, 2, 2).kernels, SERIES.kernels, strict=True):
        assert np.allclose(found, given)


@pytest.mark.parametrize("law", ["sparse", "paper"])
def test_a_trained_sas_shows_the_kernels_that_it_was_taught(law):
    model = hwres.fit(3 + INPUTS, 10 * SERIES.run(INPUTS), family="sas", law=law, units=60, degree=2)
    for found, given in zip(kernels(model, 2, 2, around=3).kernels, SERIES.kernels, strict=True):
        assert np.allclose(found / 10, given, atol=0.03)


def test_series_of_a_model_with_two_inputs_errs_by_the_first_order_left_out():
    inputs = RNG.uniform(-1, 1, (1000, 2))
    targets = np.c_[np.tanh(inputs[:, 0] * np.roll(inputs[:, 1], 1)), np.roll(inputs[:, 0], 1) ** 3]
    model = hwres.fit(inputs, targets, family="sigsas", degree=2, units=36)
    series, errors = kernels(model, 3, 1), []
    for amplitude in (0.2, 0.1):
        exact = model.float_runner.run(amplitude * inputs / [port.full_scale for port in model.inputs]).values
        exact = exact * [port.full_scale for port in model.outputs] + [port.offset for port in model.outputs]
        errors.append(np.abs(series.run(amplitude * inputs) - exact).max())
    assert errors[0] / errors[1] == pytest.approx(16)


@pytest.mark.parametrize(
    ("family", "lag", "message"),
    [
        ("esn", 2, "hinge or a table"),
        ("signature", 2, "does not settle"),
        ("sigsas", 10**5, "numbers to compute"),
    ],
)
def test_models_without_a_series_are_refused(family, lag, message):
    options = {"time": True} if family == "signature" else {}
    model = hwres.fit(INPUTS[:300], SERIES.run(INPUTS[:300]), family=family, units=4, options=options)
    with pytest.raises(InputError, match=message):
        kernels(model, 2, lag)
