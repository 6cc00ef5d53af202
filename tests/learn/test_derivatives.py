"""Values against the engine, and derivatives against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from hwres.engine.lanes import LANES
from hwres.graph import Builder, Op
from hwres.learn import Batch, Fit, Trainable, refine, sensitivities
from hwres.learn.batches import sampled
from hwres.learn.losses import differenced
from hwres.learn.trainable import UNMARKED
from hwres.readout.segments import TRAIN, Segment
from tests.graphs import random_graph
from tests.learn.helpers import (
    U,
    assert_derivatives,
    batch_of,
    duffing,
    engine,
    exact_fit,
    friction,
    late,
    resonator,
)

CUTS = (1, 3, 40, 73)  # windows shorter than a lag, and longer than a block


def marked(graph):
    """Every term of a sum or a table's index has a weight of its own."""
    chosen = np.isin(graph.terms.wire, graph.wires_with(Op.SUM, Op.TABLE))
    marks, count = np.where(chosen, np.cumsum(chosen) - 1, UNMARKED), int(chosen.sum())
    return Trainable(graph, marks, tuple(range(count)), np.ones(count), np.ones(count, bool))


def random_fit(seed):
    graph = random_graph(seed)
    inputs = np.random.default_rng(seed).uniform(-0.4, 0.4, (len(graph.inputs), 150))
    return Fit.of(marked(graph), batch_of(inputs, np.zeros((len(graph.outputs), 150)), CUTS))


def is_tame(seed):
    """No table, whose steps the engine does not interpolate, and no loop that runs away."""
    fit = random_fit(seed)
    graph = fit.trainable.graph
    return not graph.tables and np.abs(engine(graph, fit.batch, np.arange(graph.size))).max() < 20


@pytest.fixture(scope="module")
def fits():
    drawn = [random_fit(seed) for seed in filter(is_tame, range(40))]
    assert len(drawn) >= 8
    return [*drawn, *(exact_fit(build(), cuts=CUTS) for build in (duffing, friction, resonator))]


def test_every_wire_has_the_engines_value(fits):
    for fit in fits:
        graph = fit.trainable.settled()
        expected = engine(graph, fit.batch, np.arange(graph.size))
        np.testing.assert_allclose(fit.values[fit.tape.row].T, expected, atol=2e-5, rtol=2e-5)


def test_derivatives_equal_finite_differences(fits):
    for fit in fits:
        assert_derivatives(replace(fit, batch=fit.batch.thinned(100)))


def test_adjoints_are_the_transpose_of_sensitivities(fits):
    for fit in fits:
        residual = np.random.default_rng(0).normal(size=fit.residual.size).astype(np.float32)
        wanted = fit.tape.adjoints(fit.batch, fit.weights, fit.values, residual)
        nudges, found = fit.tape.weight_perturbations(fit.free), np.zeros(len(fit.free))
        for (column, row, left, lag, right, other), factor in zip(*nudges, strict=True):
            for start, stop in zip(fit.batch.windows, fit.batch.windows[1:], strict=False):
                t = np.arange(start + max(lag, other), stop)
                found[column] += (
                    factor * wanted[row, t] @ (fit.values[left, t - lag] * fit.values[right, t - other])
                )
        expected = residual @ fit.jacobian
        np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_a_table_is_interpolated_and_flat_beyond_its_ends():
    g, entries = Builder(), np.sin(np.arange(9.0))
    graph = g.build(outputs=g.table("curve", 6 * g.input("u", 1) + 4, entries))
    fit, index = Fit.of(marked(graph), batch_of(U, U)), 6 * U + 4
    assert fit.outputs[:, 0] == pytest.approx(np.interp(index, range(9), entries), abs=1e-5)
    slopes = np.append(np.diff(entries), 0)[np.floor(index).clip(-1, 8).astype(int)]
    assert fit.jacobian == pytest.approx(np.column_stack([6 * U * slopes, 4 * slopes]), abs=1e-4)


def test_the_lane_loads_and_stores_stay_inside_their_arrays(fits, monkeypatch):
    """Numba's bounds checks do not see these. Each array gets margins of NaN, which a load would spread."""
    carry, margin, columns = sensitivities._carry, 4 * LANES, sensitivities.COLUMNS

    def guarded(*arguments):
        arguments, padded = list(arguments), {}
        for k in (4, 5, 7):  # rings, added, into
            given, wide = arguments[k], np.full(arguments[k].size + 2 * margin, np.nan, np.float32)
            arguments[k] = wide[margin:-margin].reshape(given.shape)
            arguments[k][...], padded[k] = given, (given, wide)
        plan, _, _, _, rings, added, _, into, column = arguments
        assert (plan.rows[:, 1] + columns * (plan.rows[:, 2] + 1) <= len(rings)).all()
        assert (plan.reads[:, 0] + columns * (plan.reads[:, 1] + 1) <= len(rings)).all()
        assert (plan.rows[:, 3] + columns <= added.shape[1]).all() and column + columns <= into.shape[2]
        carry(*arguments)
        for k, (given, wide) in padded.items():
            assert np.isnan(wide[:margin]).all() and np.isnan(wide[-margin:]).all()
            given[...] = arguments[k]

    expected = [fit.jacobian for fit in fits]
    monkeypatch.setattr(sensitivities, "_carry", guarded)
    for fit, jacobian in zip(fits, expected, strict=True):
        assert np.isfinite(jacobian).all() and np.array_equal(replace(fit).jacobian, jacobian)


@pytest.mark.parametrize("build", [duffing, friction, resonator])
def test_refinement_recovers_disturbed_weights(build):
    fit = exact_fit(build())
    disturbed = fit.moved(fit.weights * np.random.default_rng(1).normal(0, 0.03, len(fit.free)))
    assert disturbed.error > 1e-5
    assert refine(disturbed, 40).error < 1e-9


def test_a_loop_that_runs_away_has_no_finite_error_and_is_left_alone():
    fit = Fit.of(duffing(drive=5, cubic=3), batch_of(U, U))
    assert fit.error == np.inf and refine(fit, 3) is fit


def test_a_frozen_graph_lies_between_the_outputs_and_the_targets():
    g, fit = Builder(), exact_fit(duffing())
    y = g.input("y", 1)
    frozen = g.build(outputs=g.sum("weighed", y * y - 0.5 * y.delayed(2)))
    behind, plain = Fit.of(fit.trainable, replace(fit.batch, frozen=frozen)), fit.outputs[:, 0]
    assert behind.outputs[:, 0] == pytest.approx(plain**2 - 0.5 * late(plain, 2), abs=1e-5)
    for found, column in zip(behind.jacobian.T, fit.jacobian.T, strict=True):
        assert found == pytest.approx(2 * plain * column - 0.5 * late(column, 2), abs=1e-4)


def test_differences_ignore_an_offset_and_never_span_two_windows():
    fit = exact_fit(friction(), cuts=(200,))
    batch = differenced(replace(fit.batch, targets=fit.batch.targets + 3), 5)
    assert batch.rows.tolist() == [*range(5, 200), *range(205, 600)]
    assert np.mean(batch.targets**2) == pytest.approx(1) and Fit.of(fit.trainable, batch).error < 1e-9


def test_each_recording_in_a_batch_starts_from_rest():
    g = Builder()
    u, x = g.input("u", 1), g.declare("x", 1)
    graph = g.build(outputs=g.define(x, 0.99 * x.delayed(1) + u.delayed(3)))
    segments = [
        Segment(u[:, None], lfilter([0, 0, 0, 1], [1, -0.99], u)[:, None], np.full(len(u), TRAIN, np.int8))
        for u in np.split(U, [100, 130, 400])
    ]
    batch = Batch.of(segments, [TRAIN], sampled(segments, [TRAIN], 1000, 32))
    assert len(batch.rows) == len(U) and Fit.of(marked(graph), batch).error < 1e-10
