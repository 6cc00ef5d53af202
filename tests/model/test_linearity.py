"""The figures of `score_through`, for devices whose answers are known."""

import numpy as np
import pytest
from scipy.signal import firwin, lfilter

import hwres


@pytest.mark.parametrize("delay", [-7, 0, 1, 5, 200])
@pytest.mark.parametrize("pair", [False, True])
def test_a_delay_in_the_device_is_no_error(delay, pair):
    noise = np.random.default_rng(0).normal(size=(4000, 2))
    x = lfilter(firwin(101, 0.2), 1, noise @ [1, 1j] if pair else noise[:, 0])
    found = hwres.score_through(None, lambda drive: -3 * np.roll(drive, delay), x)
    assert (found.delay, found.gain) == (delay, pytest.approx(3))
    assert found.evm_db < -200
