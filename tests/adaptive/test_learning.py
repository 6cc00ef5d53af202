"""What a learning model does, in software."""

from fractions import Fraction
from math import floor, log2

import numpy as np
import pytest

from hwres import InputError, fit, load_model, retrain
from hwres.fixed.cycles import has_loop_delay
from hwres.model.adaptive.curve import learning_curve
from tests.adaptive.systems import QUICK, amplifier, channel, fed, learner, other_channel

KINDS = ["equaliser", "pipelined", "classifier", "canceller"]


def squared_errors(stream, u, y, **keywords):
    return (stream(u, y, **keywords)[:, 0] - y) ** 2


def oracle(model, features, targets, absent):
    """The documented equations, in exact fractions of Python integers. Yields predictions and weights."""
    rule = model.details["learning"]
    step, level, reach, limit = (Fraction(rule[name]) for name in ("step", "level", "reach", "limit"))
    bits, delay, count = rule["bits"], rule["delay"], len(features[0]) + 1

    def rounded(value, last_bit):
        return floor(value / last_bit + Fraction(1, 2)) * last_bit

    def word(value, peak, width):
        last_bit = Fraction(peak) / 2 ** (width - 1)
        return min(max(rounded(value, last_bit), -peak), peak - last_bit)

    finest = reach / 2 ** (bits + rule["extra_bits"] - 1)
    trained = [int(code) * reach / 2 ** (bits - 1) for code in model.program.parameters["lms_trained"]]
    alarm = int(model.program.parameters["lms_alarm"][0]) * limit**2 / 2**30
    usual = 0.8 * level * (count - 1)
    unit = Fraction(2) ** round(log2(usual / 4))
    xs, corrections, powers = [[0] * count] * delay, [0] * delay, [0] * delay
    learned = [[0] * count] * 4
    for t, (row, target, none) in enumerate(zip(features, targets, absent, strict=True)):
        x, late = [*row, level], corrections[-delay]
        pull = rounded(step * level * abs(late) / 64, finest / 16)
        updates = [
            rounded(step * late * old + (pull if sign < 0 else -pull), finest)
            for old, sign in zip(xs[-delay], learned[-4], strict=True)
        ]
        sums = zip(learned[-1], updates, strict=True)
        learned.append([word(a + b, reach, bits + rule["extra_bits"]) for a, b in sums])
        weights = [word(a + b, reach, bits) for a, b in zip(trained, learned[-1], strict=True)]
        prediction = sum(w * value for w, value in zip(weights, x, strict=True))
        error, blind = word(target - prediction, limit, bits), none or t < rule["start"]
        loudness = min(rounded(sum(map(abs, row)), unit), 63 * unit) / usual
        slowing = min(floor(2 * log2(max(loudness, 1))) + 2 * (powers[-delay] <= alarm), 7)
        square = powers[-4] if blind else word(error**2, 2 * limit**2, 32)
        powers.append(word((255 * powers[-1] + square) / Fraction(256), 2 * limit**2, 32))
        corrections.append(0 if blind else word(error / 2**slowing, limit, bits))
        xs.append(x)
        yield [word(prediction, 1, model.outputs[0].width), *weights, powers[-1]]


def test_the_model_equals_its_equations_in_integers():
    model = learner("equaliser")
    program, codes = model.program, model.encode(fed("equaliser", 900))
    wires = np.append(program.outputs, program.states)
    values = [list(map(Fraction, row)) for row in model.runner.run(codes, wires).values * program.lsb[wires]]
    features = [row[1 : 1 + model.units] for row in values]
    targets = [Fraction(int(code), 2**17) for code in codes[:, 1]]
    due = list(oracle(model, features, targets, codes[:, 2]))
    assert [row[:1] + row[1 + model.units :] for row in values] == due
    assert due[-1][1:-1] != due[0][1:-1]


@pytest.mark.parametrize("kind", ["equaliser", "pipelined"])
def test_it_follows_a_change_that_defeats_a_frozen_model(kind):
    model, (u, y) = learner(kind), other_channel(6000)
    assert model.cost.within(28) and has_loop_delay(model.program, model.settings.loop_delay)
    assert squared_errors(model.stream(), u, y)[3000:].mean() < 0.02
    assert np.mean((model.frozen().run(u)[:, 0] - y) ** 2) > 1


def test_a_canceller_of_iq_pairs_gives_what_it_cannot_predict():
    model, (u, y) = learner("canceller"), amplifier(8000, np.exp(0.5j) * np.array([0.9, 0.3j, -0.1]), seed=1)
    left = model.run(u, y)[:, 0]
    assert np.mean(np.abs(left[5000:]) ** 2) < 1e-3 * np.var(y)
    assert model.score(u, y).nmse == pytest.approx(
        np.mean(np.abs(left[model.settings.washout :]) ** 2) / np.var(y), rel=0.05
    )
    assert np.allclose(model.run(u, y, hold=True), y[:, None] - model.frozen().run(u), atol=1e-4)
    with pytest.raises(InputError, match="needs the targets"):
        model.run(u)


def test_a_classifier_follows_a_drift_by_its_own_decisions():
    model, (u, symbols) = learner("classifier"), channel(20_000, seed=2)
    u, labels = (u * np.linspace(1, 0.55, len(u)))[:-2], symbols[2:].astype(str)
    assert np.mean(model.classify(u)[-4000:] != labels[-4000:]) < 0.002
    assert np.mean(model.with_learning(decisions=False).classify(u)[-4000:] != labels[-4000:]) > 0.2


@pytest.mark.parametrize("kind", ["classifier", "canceller"])
def test_the_learning_curve_rises_at_the_change_and_falls_again(kind):
    model, (u, y) = learner(kind), amplifier(3000) if kind == "canceller" else channel(3000)
    samples, learning, frozen = learning_curve(
        model, model.dataset(*(u[:-2], y[2:]) if model.classes else (u, y))
    )
    before, first = learning[samples < 0].mean(), learning[samples > 0][0]
    assert first > 3 * before and learning[-10:].mean() < min(first, frozen[-10:].mean()) / 3


def test_no_output_sees_its_own_target_and_a_held_one_is_never_seen():
    model, (u, y) = learner("equaliser"), other_channel(600)
    spoiled, hold = np.where(np.arange(600) == 300, -y, y), np.arange(600) == 300
    first_difference = np.flatnonzero(model.run(u, y) != model.run(u, spoiled))[0]
    assert first_difference == 300 + model.details["learning"]["delay"]
    assert np.array_equal(model.run(u, y, hold=hold), model.run(u, spoiled, hold=hold))
    assert np.array_equal(model.with_learning(hold=True).run(u, y), model.run(u))


def test_the_step_register_sets_the_speed():
    model, (u, y) = learner("equaliser"), other_channel(1000)
    errors = [squared_errors(model.with_learning(step=step).stream(), u, y).mean() for step in (0, -2, -4)]
    assert 1.3 * errors[0] < errors[1] < errors[2] / 1.3


@pytest.mark.parametrize("kind", ["equaliser", "classifier"])
def test_what_was_learned_becomes_an_ordinary_model_with_the_same_bits(kind, tmp_path):
    model, (u, _) = learner(kind), other_channel(300)
    model = model.with_learning(decisions=False) if model.classes else model
    stream = model.stream()
    stream(model.taught(*other_channel(4000), np.arange(4000) > 3900))
    weights, rmse = stream.learned()
    model.frozen(weights).save(tmp_path / "m")
    ordinary = load_model(tmp_path / "m")
    assert np.array_equal(ordinary.stream()(u)[200:], stream(u)[200:]) and rmse[0] > 0
    assert not ordinary.targets and ordinary.cost.multiplications < model.cost.multiplications
    if not model.classes:
        assert rmse[0] == pytest.approx(ordinary.score(*other_channel(4000)).rmse, rel=0.2)
        assert retrain(ordinary, *channel(2000)).details["score"]["nmse"] < 0.01


@pytest.mark.parametrize("abuse", ["silence", "lost signal", "tone", "noise"])
def test_after_a_long_abuse_it_recovers_as_from_a_change(abuse):
    model, rng, length = learner("equaliser"), np.random.default_rng(0), 300_000
    tone, noise = 3 * np.sin(0.3 * np.arange(length)), rng.uniform(-1, 1, (2, length))
    u, y = {
        "silence": (0 * tone, 0 * tone),
        "lost signal": (0 * tone, channel(length)[1]),
        "tone": (tone, np.roll(tone, 2)),
        "noise": (model.inputs[0].full_scale * noise[0], model.targets[0].full_scale * noise[1]),
    }[abuse]
    stream = model.stream()
    stream(u, y)
    after, usual = (squared_errors(s, *other_channel(4000))[2000:].mean() for s in (stream, model.stream()))
    assert after < 1.5 * usual


def test_learning_does_not_stall_above_the_last_bits():
    u = np.random.default_rng(0).uniform(-1, 1, 12_000)
    model = fit(u[:2000], 0.5 * u[:2000] + 0.01 * u[2000:4000], budget=16, **QUICK)
    errors = squared_errors(model.stream(), u, 0.4 * u + 0.05)
    assert np.sqrt(errors[-1000:].mean()) < 2 * model.outputs[0].scale


def test_recordings_under_several_conditions_show_which_features_matter():
    u = np.random.default_rng(0).uniform(-1, 1, (4, 3000))
    y = [
        x + gain * np.roll(x, 40) + 0.01 * np.roll(x, 999)
        for x, gain in zip(u, (0, 0.5, -0.4, 0.8), strict=True)
    ]
    one, several = (fit(list(u[:count]), y[:count], budget=20, **QUICK) for count in (1, 3))
    errors = [squared_errors(model.stream(), u[3], y[3])[2000:].mean() for model in (one, several)]
    assert errors[1] < errors[0] / 100


@pytest.mark.parametrize("seed", range(1, 5))
def test_no_seed_gives_an_equaliser_that_cannot_follow_a_large_change(seed):
    model = fit(*channel(1500), units=5, adaptive=True, seed=seed)
    assert squared_errors(model.stream(), *other_channel(6000))[4000:].mean() < 0.05


@pytest.mark.parametrize("family", ["grown", "sigsas", "signature", "rsig", "esn"])
@pytest.mark.slow
def test_every_family_learns(family):
    u, y = channel(1500)
    model = fit(u, y, family=family, units=5, adaptive=True)
    assert squared_errors(model.stream(), *other_channel(6000))[4000:].mean() < 0.05


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_has_the_same_bits(kind, tmp_path):
    learner(kind).save(tmp_path / "m")
    assert np.array_equal(load_model(tmp_path / "m").run(fed(kind, 300)), learner(kind).run(fed(kind, 300)))


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"fixed_readout": True}, "cannot learn"),
        ({"closed_loop": True}, "no target"),
        ({"inverse": True}, "swap --input"),
        ({"decision_directed": True}, "--label"),
        ({"adaptive": False, "cancel": True}, "add --adaptive"),
        ({"budget": 3}, "budget"),
    ],
)
def test_what_cannot_learn_is_refused_with_the_reason(settings, reason):
    with pytest.raises(InputError, match=reason):
        fit(*channel(300), **QUICK | settings)
