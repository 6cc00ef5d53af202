"""The floors of the accuracy benchmark, and its peers against known answers."""

import numpy as np
import pytest

import hwres
from benchmarks import accuracy


def check(task):
    """A floor is for the median of five seeds, and a seed's model differs between machines."""
    floors, scores = [test.floor for test in task.tests], [accuracy.grown(task, task.budget, 0)["scores"]]
    if np.greater(scores, floors).any():
        scores += [accuracy.grown(task, task.budget, seed)["scores"] for seed in range(1, 5)]
    assert (np.median(scores, axis=0) <= floors).all(), scores


@pytest.mark.slow
@pytest.mark.parametrize("name", ["narma10", "santafe", "channel"])
def test_floor(name):
    check(accuracy.tasks.load(name))


@pytest.mark.slow
@pytest.mark.measured
@pytest.mark.parametrize("name", ["dpa", "apa", "silverbox_small", "wiener_hammerstein", "tanks", "battery"])
def test_floor_on_a_measured_device(measured, name):
    check(accuracy.tasks.load(name, measured))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["heavy noise", "long filter"])
def test_no_worse_than_a_linear_filter_where_that_is_strong(name):
    task = accuracy.made_up(name, seed=99)
    linear = accuracy.measured(task, lambda: accuracy.linear(task))
    assert accuracy.grown(task, task.budget, 0)["scores"][0] < 1.02 * linear["scores"][0]


def test_the_polynomial_of_a_budget_finds_the_terms_that_exist():
    u = np.random.default_rng(0).normal(0, 0.3, (2000, 2))
    x = u @ [1, 1j]
    y = (x + 0.2j * np.roll(x, 3) - 0.3 * x * np.abs(x) ** 2)[:, None].view(float)
    task = accuracy.tasks.Task("", hwres.Dataset((u,), (y,), complex=True), (), budget=12)
    peer = accuracy.peers.budget_polynomial(task)
    assert peer.multiplications == 12  # the power, one complex gain that depends on it, and two taps
    np.testing.assert_allclose(peer.run(u)[3:], y[3:], atol=1e-6)
