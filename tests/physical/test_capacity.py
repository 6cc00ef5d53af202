"""Capacity, where theory knows it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from hwres.errors import InputError
from hwres.physical import characterise

RNG = np.random.default_rng(6)
U = RNG.uniform(-1, 1, 4000)


def past(delays, series=U):
    return np.column_stack([np.roll(series, delay) for delay in delays])


@pytest.mark.parametrize("taps", [1, 7, 30])
@pytest.mark.parametrize("draw", ["uniform", "normal", "binary"])
def test_a_delay_line_remembers_as_many_samples_as_it_has_taps(taps, draw):
    u = {"uniform": U, "normal": RNG.normal(3, 9, 4000), "binary": np.sign(U)}[draw]
    found = characterise(u, past(range(taps), u) @ RNG.normal(size=(taps, taps)), degree=2, max_delay=35)
    assert (found.memory, found.total, found.rank) == pytest.approx((taps, taps, taps), abs=1e-6)
    assert np.allclose(found.memory_function, np.arange(36) < taps)


@pytest.mark.parametrize("nodes", [1, 20, 200])
def test_noise_scores_zero(nodes):
    noise = np.random.default_rng(nodes).normal(size=(4000, nodes))
    for states in (noise, lfilter([1], [1, -0.95], noise, axis=0)):
        assert characterise(U, states, max_delay=12).total == 0


def test_each_degree_gets_its_own_polynomials():
    a, b, c = past([0, 2, 3]).T
    states = np.column_stack([a, a * b, 3 * c**2 - 1, 5 * b**3 - 3 * b, a * b * c, a * (3 * c**2 - 1)])
    assert characterise(U, states, max_delay=6).by_degree == pytest.approx((1, 2, 3), abs=0.03)


def test_a_leaky_integrator_forgets_geometrically_and_noise_takes_its_share():
    state = lfilter([0.6], [1, -0.8], U)
    found = characterise(U, state + U.std() * RNG.normal(size=4000), degree=1)
    assert np.allclose(found.memory_function[:3], 0.5 * 0.36 * 0.64 ** np.arange(3), atol=0.025)


@settings(max_examples=12)
@given(
    seed=st.integers(0, 10**6), units=st.integers(1, 12), rows=st.integers(150, 1500), smooth=st.booleans()
)
def test_the_total_never_exceeds_the_rank(seed, units, rows, smooth):
    random = np.random.default_rng(seed)
    u = lfilter([1], [1, -0.9 * smooth], random.uniform(-1, 1, rows))
    states = np.tanh(past(range(4), u) @ random.normal(size=(4, units)) + 0.3)
    found = characterise(
        u, np.hstack([states, states @ random.normal(size=(units, 3))]), max_delay=5, dependent=smooth
    )
    assert found.rank == units and 0 < found.total <= units + 1e-6


def test_effective_rank_counts_directions_by_their_strength():
    equal = characterise(U, past(range(8)), degree=1)
    uneven = characterise(U, past(range(8)) * ([1, 1] + [1e-6] * 6), degree=1)
    assert (equal.effective_rank, uneven.effective_rank, uneven.rank) == pytest.approx((8, 2, 8), abs=0.01)
    assert characterise(U, np.ones((4000, 3))).total == 0


@pytest.mark.parametrize("feedback", [[1, -0.9], [1, 0, 0, -0.7]])
def test_correlated_inputs_are_refused(feedback):
    u = lfilter([1], feedback, U)
    with pytest.raises(InputError, match="correlated"):
        characterise(u, past(range(3), u))


def test_too_few_rows_are_refused():
    with pytest.raises(InputError, match="too few for states of rank"):
        characterise(U[:300], RNG.normal(size=(300, 200)))
