"""Classification, closed loops and inverses."""

import numpy as np
import pytest
from scipy.signal import lfilter, periodogram

import hwres
from hwres import InputError
from tests.systems import QUICK, amplifier, carrier, nmse, tones


@pytest.mark.parametrize("settings", [QUICK, {"budget": 16}])
def test_symbols_are_decided_in_the_program(settings):
    rng = np.random.default_rng(0)
    symbols = rng.choice([-3, -1, 1, 3], 2000)
    received = lfilter([1, 0.4], [1], symbols) + 0.1 * rng.normal(size=2000)
    model = hwres.fit(received, labels=symbols, **settings)
    decided = model.classify(received).astype(int)
    assert model.classes == ("-3", "-1", "1", "3")
    assert model.details["score"]["accuracy"] == np.mean(decided[1600:] == symbols[1600:]) > 0.99
    assert np.sum(model.details["score"]["confusion"], axis=1).tolist() == [
        np.sum(symbols[1600:] == symbol) for symbol in (-3, -1, 1, 3)
    ]


@pytest.mark.parametrize("settings", [QUICK, {"budget": 24}, {**QUICK, "units": 60, "pooling": "last"}])
def test_sequences_of_varying_length_are_classified(settings):
    model = hwres.fit(tones(240)[0], labels=tones(240)[1], **settings)
    sequences, labels = tones(60, seed=1)
    score = model.score(sequences, labels)
    assert score.accuracy == np.mean(model.classify(sequences) == labels) > 0.9
    with pytest.raises(InputError, match="'shrill' is not one of"):
        model.score(sequences[:1], ["shrill"])


def test_sequences_are_held_out_by_class_and_not_from_the_tail():
    sequences, labels = tones(90)
    order = np.argsort(labels)
    model = hwres.fit([sequences[i] for i in order], labels=labels[order], **QUICK)
    held_out = [round(0.2 * np.sum(labels == name)) for name in model.classes]
    assert np.sum(model.details["score"]["confusion"], axis=1).tolist() == held_out


def test_a_closed_loop_is_the_open_one_fed_its_own_output():
    wave = np.sin(0.3 * np.arange(1100))
    model = hwres.fit(wave[:1000], wave[1:1001], **QUICK, closed_loop=True)
    stream = model.stream()
    expected = [stream(wave[:1000])[-1:]]
    while len(expected) < 30:
        expected.append(stream(expected[-1]))
    assert np.array_equal(model.forecast(wave[:1000], 30), np.vstack(expected))
    assert nmse(expected, wave[1000:1030]) < 0.01
    assert model.certificate.no_overflow and not model.certificate.stable


@pytest.fixture(scope="module")
def predistorter():
    x = carrier(4096)
    return hwres.fit(x, amplifier(x), inverse=True, budget=48)


def test_a_predistorter_cuts_leakage_without_losing_power_or_overdriving(predistorter):
    x = 0.95 * carrier(4096, seed=1)
    before, after = (hwres.score_through(first, amplifier, x) for first in (None, predistorter))
    assert after.aclr_db < before.aclr_db - 15
    assert after.evm_db < before.evm_db - 15
    assert after.gain == pytest.approx(2.5, abs=0.1)  # 3 for small signals, 2.4 at the very crest
    assert predistorter.cost.multiplications <= 48
    assert np.abs(predistorter.run(5 * x)).max() <= predistorter.settings.peak <= 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 6))
def test_no_seed_gives_a_predistorter_that_fails_on_new_crests(seed):
    x, unseen = carrier(4096), 0.95 * carrier(4096, seed=1)
    model = hwres.fit(x, amplifier(x), inverse=True, budget=48, seed=seed)
    before, after = (hwres.score_through(first, amplifier, unseen) for first in (None, model))
    assert after.aclr_db < before.aclr_db - 20


def test_a_predistorter_also_undoes_the_device_from_behind(predistorter):
    x = 0.9 * carrier(2048, seed=2)
    restored = predistorter.run(amplifier(x) / complex(*predistorter.details["gain"]))
    assert nmse(restored[100:], x[100:]) < 1e-3


def test_an_equaliser_has_the_sign_of_the_main_tap_and_a_limit():
    u = np.random.default_rng(0).uniform(-1, 1, 2000)
    y = lfilter([-0.05, 0.1, 0.8, 0.2], [1], u)
    assert hwres.fit(u, y, **QUICK, inverse=True, delay=4).details["gain"][0] > 0
    model = hwres.fit(u, y, budget=12, inverse=True, gain=1, delay=6)
    assert nmse(model.run(y)[50:-10], u[50:-10]) < 1e-3
    assert np.abs(model.run(10 * y)).max() <= np.abs(u).max()


def test_leakage_agrees_with_a_periodogram():
    x = carrier(1 << 15)
    frequency, power = periodogram(amplifier(x), window="hann", return_onesided=False)
    below, wanted, above = (power[np.abs(frequency - centre) < 0.1].sum() for centre in (-0.2, 0, 0.2))
    found = hwres.score_through(None, amplifier, x, bandwidth=0.204)
    assert found.aclr_db == pytest.approx(10 * np.log10(max(below, above) / wanted), abs=0.7)
    assert found.output_power_db == pytest.approx(10 * np.log10(np.mean(np.abs(amplifier(x)) ** 2)), abs=0.05)
    assert hwres.score_through(None, lambda x: 2j * x, x).evm_db < -200


def test_an_inverse_keeps_its_phase_when_pairs_come_as_plain_columns(predistorter):
    x = 0.9 * carrier(2048, seed=2)
    columns = (values[:, None].view(float) for values in (x, amplifier(x)))
    assert predistorter.score(*columns) == predistorter.score(x, amplifier(x))


def test_data_that_lack_a_class_are_scored_by_the_names_of_their_labels():
    sequences, labels = tones(120)
    model = hwres.fit(sequences, labels=labels, **QUICK)
    some = [sequence for sequence, label in zip(sequences, labels, strict=True) if label == "mid"]
    data = hwres.Dataset(tuple(some), tuple(0 * sequence for sequence in some), classes=("mid",), frames=True)
    assert model.score(data).accuracy == np.mean(model.classify(some) == "mid") > 0.9
    with pytest.raises(InputError, match="classifies sequences"):
        model.score(some[0], ["mid"] * len(some[0]))


def test_a_classifier_of_rows_stays_one_when_retrained_on_sequences():
    rng = np.random.default_rng(0)
    u, levels = rng.uniform(-1, 1, 1000), rng.choice([-0.5, 0.5], 40)
    model = hwres.fit(u, labels=u > 0, **QUICK)
    again = hwres.retrain(model, [level + 0.1 * rng.normal(size=150) for level in levels], levels > 0)
    assert len(again.classify(u)) == 1000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": np.arange(2000.0)}, "2,000 different labels"),
        ({"labels": np.where(np.arange(2000) % 2, 1, np.nan)}, "labels hold nan at row 0"),
        ({"labels": np.arange(2000) % 2, "targets": np.arange(2000)}, "one or the other"),
    ],
)
def test_labels_that_name_no_classes_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        hwres.fit(np.sin(np.arange(2000)), **arguments, **QUICK)
