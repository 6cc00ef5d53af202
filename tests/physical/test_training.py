"""Readouts for measured states."""

import json
import tarfile

import numpy as np
import pytest

from hwres.cli import main
from hwres.data import Dataset
from hwres.errors import InputError
from hwres.model import load_model, retrain
from hwres.physical import train
from tests.physical.bench import nmse

RNG = np.random.default_rng(5)
STATES = RNG.normal(size=(1200, 12)) * 10.0 ** RNG.uniform(-3, 1, 12) + RNG.normal(size=12)
STANDARD = (STATES - STATES.mean(axis=0)) / STATES.std(axis=0)
TARGET = STANDARD @ RNG.normal(size=12) + 0.3 * RNG.normal(size=1200)


def test_it_matches_least_squares_and_survives_a_file(tmp_path):
    train(STATES, TARGET, washout=0).save(tmp_path / "m.hwres")
    design = np.column_stack([STANDARD, np.ones(1200)])
    best = design @ np.linalg.lstsq(design[:960], TARGET[:960])[0]
    assert np.std(load_model(tmp_path / "m.hwres").run(STATES)[:, 0] - best) < 0.02 * TARGET.std()


def test_taps_are_found_and_pooling_costs_no_multiplier():
    target = np.roll(STATES[:, 3:6].mean(axis=1), 8)
    assert nmse(train(STATES, target)) > 0.9
    model = train(STATES, target, taps="auto", pool=3)
    assert 8 in model.details["taps"] and nmse(model) < 1e-6
    assert model.cost.multiplications == 4 * 3


def test_by_default_a_device_without_memory_is_not_credited_with_any():
    u = np.random.default_rng(0).uniform(-1, 1, 1200)
    states = np.tanh(np.outer(u, [0.1, 1, 3]))
    assert nmse(train(states, np.roll(u, 2))) > 0.9
    assert nmse(train(states, np.roll(u, 2), taps="auto")) < 1e-3


def test_training_for_noise_bears_that_noise():
    common = RNG.normal(size=(1200, 1))
    states, target = np.hstack([common, common + 1e-3 * STANDARD[:, :1]]), common[:, 0] + 0.3 * STANDARD[:, 0]
    noisy = states + 0.01 * RNG.normal(size=states.shape)
    plain, robust = (train(states, target, noise=noise).score(noisy, target).nmse for noise in (0, 0.01))
    assert robust < 0.1 < 1 < plain


def test_a_readout_can_be_retrained_and_can_classify():
    assert nmse(retrain(train(STATES, TARGET), STATES, STANDARD[:, 4])) < 1e-6
    labels = (STANDARD[:, 0] + STANDARD[:, 5] > 0).astype(float)[:, None]
    classifier = train(Dataset((STATES,), (labels,), classes=("low", "high")))
    assert classifier.details["score"]["accuracy"] > 0.93


def test_held_out_rows_inform_nothing():
    changed = STATES.copy()
    changed[960:] *= 3
    first, second = (train(x, TARGET, taps="auto") for x in (STATES, changed))
    assert np.array_equal(first.run(STATES), second.run(STATES))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"taps": [1, 1]}, "distinct"),
        ({"taps": []}, "distinct"),
        ({"pool": 13}, "pool"),
        ({"noise": -1}, "noise"),
        ({"taps": range(900)}, "limit"),
        ({"adc": "u12:0:1"}, "the states reach"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        train(STATES, TARGET, **settings)


@pytest.mark.measured
@pytest.mark.parametrize(
    ("archive", "folder", "layout", "published"),
    [
        ("ucl_capacitor_diode", "capacitor_diode", ["channels"], 1.5e-3),
        ("ucl_skyrmion", "Cu2OSeO3/skyrmion", ["steps", "--column", "Spectra"], 9.2e-3),
    ],
)
def test_measured_devices_train_in_one_command(
    measured, tmp_path, capsys, archive, folder, layout, published
):
    for name in {"ucl_capacitor_diode", archive}:  # the first holds the input series
        with tarfile.open(measured / f"physical/{name}.tar.gz") as packed:
            packed.extractall(tmp_path, filter="data")
    words = ["physical", "train", tmp_path / folder, "--files-are", *layout, "--taps", "auto", "--json"]
    words += ["--series", tmp_path / "mackey_glass_t17.npy", "--ahead", 10, "--normalise", "--test", 0.3]
    assert main([*map(str, words), "-o", str(tmp_path / "m.hwres")]) == 0
    assert json.loads(capsys.readouterr().out)["mse"] < published
