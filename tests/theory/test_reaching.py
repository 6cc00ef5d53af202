import numpy as np
import pytest
from numpy.polynomial import Polynomial
from scipy.integrate import solve_ivp

from hwres.errors import InputError
from hwres.theory.reaching import Fields, bracket_rank, brackets, flow, gram, reach, sensitivity

READOUT = np.array([1.0, -0.5])


@pytest.fixture
def network():
    rng = np.random.default_rng(0)
    return Fields.draw(3, 2), rng.normal(size=(4, 2)), rng.normal(0, 0.2, (10, 3))


def outputs(fields, points, controls):
    return fields.evolve(points, controls)[-1] @ READOUT


def test_layers_approach_the_differential_equation():
    fields, rates = Fields.draw(2, 2), np.array([0.7, -1.2])
    exact = solve_ivp(
        lambda t, x: rates @ np.tanh(fields.matrices @ x + fields.shifts), (0, 1), [0.3, 0.1], rtol=1e-9
    )
    assert np.allclose(
        fields.evolve([[0.3, 0.1]], np.tile(rates / 2000, (2000, 1)))[-1], exact.y[:, -1], atol=1e-3
    )


def test_brackets_equal_nested_finite_differences():
    fields, point = Fields.draw(2, 3, seed=1), np.array([0.2, -0.4, 0.1])

    def bracket(v, w, h=1e-3):
        return lambda x: (v(x + h * w(x)) - v(x - h * w(x)) - w(x + h * v(x)) + w(x - h * v(x))) / (2 * h)

    v, w = (lambda x, i=i: np.tanh(fields.matrices[i] @ x + fields.shifts[i]) for i in range(2))
    expected = [v, w, bracket(v, w), bracket(v, bracket(v, w)), bracket(w, bracket(v, w))]
    assert np.allclose(brackets(fields, [point], 3), [field(point) for field in expected], atol=1e-4)


@pytest.mark.parametrize(
    ("polynomial", "dimension", "rank"),
    [
        (None, 2, 10),
        (Polynomial([0, 1, 1]), 2, 10),
        (Polynomial([0, 0, 0, 1]), 1, 5),
        (Polynomial([0, 1]), 2, 6),  # Affine fields on the plane form an algebra of dimension 6,
        (Polynomial([0, 1, 1]), 1, 3),  # and quadratic fields on the line one of dimension 3.
    ],
)
def test_rank_at_five_stacked_points(polynomial, dimension, rank):
    points = np.random.default_rng(0).normal(size=(5, dimension))
    assert bracket_rank(Fields.draw(2, dimension, polynomial=polynomial), points, 6) == rank


def test_equal_points_cannot_be_steered_apart(network):
    fields, points, controls = network
    points[1] = points[0]
    assert bracket_rank(fields, points, 4) == 6
    assert np.linalg.matrix_rank(gram(fields, points, controls, READOUT)) == 3


def test_sensitivity_and_gram_matrix_equal_finite_differences(network):
    fields, points, controls = network
    nudges = 1e-6 * np.eye(controls.size).reshape(-1, *controls.shape)
    slopes = (
        np.array(
            [outputs(fields, points, controls + n) - outputs(fields, points, controls - n) for n in nudges]
        )
        / 2e-6
    )
    assert np.allclose(sensitivity(fields, points, controls, READOUT).reshape(4, -1), slopes.T, atol=1e-7)
    assert np.allclose(gram(fields, points, controls, READOUT), slopes.T @ slopes / 10, atol=1e-6)


def test_outputs_move_at_constant_speed_along_the_flow(network):
    fields, points, controls = network
    velocity = np.array([0.1, -0.05, 0.02, 0.08])

    def slope(_, u):
        return flow(fields, points, u.reshape(10, 3), READOUT, velocity).ravel()

    path = solve_ivp(slope, (0, 1), controls.ravel(), t_eval=[0.5, 1], rtol=1e-8, atol=1e-10)
    for time, u in zip(path.t, path.y.T, strict=True):
        assert np.allclose(
            outputs(fields, points, u.reshape(10, 3)) - outputs(fields, points, controls), time * velocity
        )


def test_distant_targets_are_reached(network):
    fields, points, controls = network
    targets = [1, -1, 1, -1]
    assert np.allclose(
        outputs(fields, points, reach(fields, points, controls, READOUT, targets)), targets, atol=1e-6
    )


def test_deep_brackets_are_refused_with_their_cost(network):
    with pytest.raises(InputError, match=f"{4 * 3**30 * 30**4:,} steps"):
        bracket_rank(network[0], network[1], 30)
