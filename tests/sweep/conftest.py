import numpy as np
import pytest

from hwres.sweep import sweep


@pytest.fixture(scope="session")
def recording():
    u = np.random.default_rng(0).uniform(-1, 1, 1500)
    return u, np.roll(u, 1) + u * np.roll(u, 2)


@pytest.fixture(scope="session")
def space():
    """Eight models with two cores each, as keywords and as options."""
    keywords = {"family": "sas", "units": [3, 12], "degree": 1, "bits": [8, 14], "seed": range(2)}
    words = "--family sas --units 3,12 --degree 1 --bits 8,14 --seed 0:2 --multipliers none,2"
    return keywords | {"multipliers": [None, 2]}, words.split()


@pytest.fixture(scope="session")
def local(recording, space, tmp_path_factory):
    """An undisturbed sweep in local processes."""
    return sweep(*recording, folder=tmp_path_factory.mktemp("local") / "é sweep", jobs=2, **space[0])


@pytest.fixture
def data_file(recording, tmp_path):
    np.save(tmp_path / "data.npy", np.column_stack(recording))
    return str(tmp_path / "data.npy")
