import numpy as np
import pytest

from hwres.errors import InputError
from hwres.theory import learn_equation

STEPS = 500


def brownian(seed):
    return np.random.default_rng(seed).normal(0, STEPS**-0.5, STEPS).cumsum()


def linear(seed):
    """dY = (1 - Y) dt + Y dW / 2 in Stratonovich's sense, solved by variation of constants."""
    growth = np.exp(brownian(seed) / 2 - np.arange(1, STEPS + 1) / STEPS)
    return brownian(seed), growth * (2 + np.cumsum(1 / growth) / STEPS)


def nonlinear(seed):
    """dY = cos(Y)^2 dW in Stratonovich's sense, whose solution is arctan(W)."""
    return brownian(seed), np.arctan(brownian(seed))


def error_on_new_paths(model, equation):
    controls, solutions = zip(*map(equation, range(1, 11)), strict=True)
    return model.score(list(controls), list(solutions)).nmse


@pytest.mark.parametrize(("equation", "error"), [(linear, 0.005), (nonlinear, 0.05)])
def test_an_equation_learned_from_one_path_predicts_others(equation, error):
    assert error_on_new_paths(learn_equation(*equation(0), units=24), equation) < error


def test_the_plain_regression_learns_a_linear_equation():
    assert error_on_new_paths(learn_equation(*linear(0), units=24, replays=0), linear) < 0.02


@pytest.mark.parametrize(
    ("control", "solution", "message"),
    [
        (brownian(0), brownian(1), "not the equation's whole state"),
        (brownian(0), brownian(0)[1:], r"\(499, 1\)"),
        (brownian(0), np.tile(brownian(0), (20, 1)).T, "783 weights"),
    ],
)
def test_what_one_path_cannot_teach_is_refused(control, solution, message):
    with pytest.raises(InputError, match=message):
        learn_equation(control, solution)
