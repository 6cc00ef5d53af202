import numpy as np

from examples import equaliser, three_tasks


def test_one_core_in_co_simulation_learns_three_tasks():
    errors = three_tasks.main(units=32, samples=400)
    assert errors.diagonal().max() < 0.05
    assert errors[~np.eye(3, dtype=bool)].min() > 0.5


def test_an_equaliser_recovers_from_a_change_of_channel():
    adapting, frozen = equaliser.main(units=16, samples=2000)
    assert adapting[:5].max() < 0.02 and adapting[5] > 0.1
    assert adapting[-2:].max() < 0.02 and frozen[-2:].min() > 0.3
