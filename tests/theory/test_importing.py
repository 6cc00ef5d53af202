import numpy as np
import pytest
from reservoirpy import ESN, Model
from reservoirpy.mat_gen import uniform
from reservoirpy.nodes import LMS, NVAR, RLS, Input, Reservoir, Ridge

import hwres
from hwres.errors import CheckError, InputError
from hwres.theory import from_reservoirpy

RNG = np.random.default_rng(0)
TRAIN, NEW = RNG.uniform(0, 1, (2, 400, 2))
TARGETS = np.c_[np.roll(TRAIN[:, 0], 1) * TRAIN[:, 1], 5 + np.roll(TRAIN[:, 1], 2)]


def reservoir(seed=0, **options):
    return Reservoir(
        20, **{"sr": 0.6, "input_connectivity": 0.7, "rc_connectivity": 0.3, "seed": seed} | options
    )


MODELS = {
    "plain": lambda: reservoir() >> Ridge(1e-3),
    "leaky, with a bias": lambda: (
        reservoir(lr=np.linspace(0.3, 1, 20), bias=uniform) >> Ridge(1e-3, fit_bias=False)
    ),
    "sigmoid": lambda: reservoir(activation="sigmoid", lr=0.7) >> Ridge(1e-3),
    "relu": lambda: reservoir(activation="relu", bias=0.2) >> Ridge(1e-3),
    "identity": lambda: reservoir(activation="identity") >> Ridge(1e-3),
    "stacked": lambda: reservoir() >> reservoir(1, activation=np.tanh, input_scaling=0.2) >> Ridge(1e-3),
    "input to readout": lambda: ESN(reservoir(), Ridge(1e-3), input_to_readout=True),
    "feedback": lambda: ESN(reservoir(input_scaling=[1, 1, 0.05, 0.05]), Ridge(1e-2), feedback=True),
    "online": lambda: reservoir() >> RLS(alpha=0.01),
    "gradient": lambda: reservoir() >> LMS(learning_rate=0.02),
    "side by side": lambda: Input() >> [reservoir(), reservoir(1)] >> Ridge(1e-3),
}


@pytest.mark.parametrize("kind", MODELS)
def test_imported_model_equals_reservoirpy_on_new_inputs(kind, tmp_path):
    source = MODELS[kind]().fit(TRAIN, TARGETS)
    states = [dict(node.state) for node in source.nodes]
    from_reservoirpy(source, TRAIN).save(tmp_path / "model")
    np.testing.assert_equal([node.state for node in source.nodes], states)

    source.reset()
    score = hwres.load_model(tmp_path / "model").score(NEW, source.run(NEW))
    assert max(score.nmse, score.float_nmse) < 2e-5
    assert score.saturations == score.clipped_inputs == 0


def test_delayed_edges_keep_their_order():
    """reservoirpy runs such a model but does not fit it, so the weights are given."""
    first, units, more = Input(), reservoir(), Reservoir(2, rc_connectivity=1, input_connectivity=1, seed=1)
    readout = Ridge(Wout=RNG.normal(size=(24, 1)), bias=np.ones(1))
    edges = [
        (first, 0, units),
        (units, 0, more),
        (units, 3, readout),
        (first, 2, readout),
        (more, 0, readout),
    ]
    source = Model([first, units, more, readout], edges)
    expected = source.run(NEW)
    assert np.allclose(from_reservoirpy(source, TRAIN).run(NEW), expected, atol=2e-3)


def test_large_weights_get_more_bits_or_a_refusal():
    source = (reservoir(input_scaling=0.05) >> Ridge(1e-10)).fit(TRAIN, TARGETS)
    model = from_reservoirpy(source, TRAIN)
    assert model.settings.bits > 18
    assert model.details["import_nmse"] <= 1e-5
    with pytest.raises(CheckError, match="at 18 bits"):
        from_reservoirpy(source, TRAIN, bits=18)


def test_ports_can_be_pinned():
    source = MODELS["plain"]().fit(TRAIN, TARGETS)
    model = from_reservoirpy(source, TRAIN, input_format="u12:0:1", output_format="s16:8")
    assert [port.width for port in model.inputs + model.outputs] == [12, 12, 16, 16]
    source.reset()
    assert np.allclose(model.run(NEW), source.run(NEW), atol=3e-3)


@pytest.mark.parametrize(
    ("make", "inputs", "message"),
    [
        (reservoir, TRAIN, "not a Reservoir"),
        (MODELS["plain"], TRAIN, "not trained"),
        (lambda: NVAR(2, 2) >> Ridge(), TRAIN, "NVAR"),
        (lambda: reservoir() >> reservoir(), TRAIN, "one readout"),
        (lambda: MODELS["plain"]().fit(TRAIN, TARGETS), TRAIN[:, 0], r"\(400, 1\)"),
        (lambda: (reservoir(activation=np.sin) >> Ridge(1)).fit(TRAIN, TARGETS), TRAIN, "activation"),
    ],
)
def test_what_cannot_be_imported_is_named(make, inputs, message):
    with pytest.raises(InputError, match=message):
        from_reservoirpy(make(), inputs)
