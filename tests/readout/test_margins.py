"""Training on the margins of decisions."""

import numpy as np
import pytest
from scipy.optimize import minimize

import hwres
from hwres.readout.margins import Margins, mistakes, widened

LEVELS = np.array([[-3.0], [-1.0], [1.0], [3.0]])


def test_only_straying_toward_another_level_costs():
    margins = Margins.widest(LEVELS)  # a slack of 0.7
    targets = np.array([[-3.0, -3, -1, -1, 1, 3, 3]]).T
    outputs = np.array([[-9.0, -2, -1.5, -2.2, 2, 9, 1]]).T
    assert margins.shortfall(targets, outputs)[:, 0] == pytest.approx([0, -0.3, 0, 0.5, -0.3, 0, 1.3])


def test_a_mistake_is_an_output_nearer_to_another_class():
    assert mistakes(LEVELS, np.array([[-2.1], [0.1], [0.1], [1.9]])) == 2
    assert mistakes(np.eye(3), np.array([[0.1, 0, 0], [0.6, 0.5, 0], [-3, -2, -1]])) == 1


@pytest.mark.parametrize("seed", range(4))
def test_newtons_method_finds_the_least_shortfall(seed):
    rng = np.random.default_rng(seed)
    targets = rng.choice(LEVELS, 600)
    states = np.column_stack([targets**3 / 9 + targets, np.sign(targets), 0 * targets]) + rng.normal(
        size=(600, 3)
    )
    rows = np.column_stack([states, np.ones(600)])
    start = np.linalg.lstsq(rows, targets)[0].T
    margins = Margins.of(targets, targets - rows @ start.T)

    def loss(weights):
        return np.mean(margins.shortfall(targets, rows @ weights.reshape(-1, 1)) ** 2)

    found = widened(states, targets, start, np.ones((1, 3), bool), 0)
    assert loss(found) < 1.005 * minimize(loss, start[0]).fun < loss(start)


@pytest.mark.parametrize("settings", [{"family": "sas", "units": 8, "degree": 1}, {"budget": 2}], ids=str)
def test_samples_that_are_plainly_right_do_not_move_a_decision(settings):
    """Under least squares, the samples far out would drag the threshold toward them."""
    u = np.random.default_rng(0).uniform(-1, 1, 3000)
    u[::5] += 6
    assert hwres.fit(u, labels=u > 0, **settings).details["score"]["accuracy"] > 0.96
