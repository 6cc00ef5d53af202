import math

import numpy as np
import pytest
from sklearn.random_projection import johnson_lindenstrauss_min_dim

from hwres.errors import InputError
from hwres.theory.projection import (
    Projection,
    distortion,
    expected_norm_bound,
    gaussian_map,
    iterate,
    jl_dimension,
    q_constants,
    q_norm,
    sparse_map,
)


def basis(dimension):
    return np.vstack([np.eye(dimension), -np.eye(dimension)])


def near_isometry(rng, dimension):
    """A square map that meets (17) with a small epsilon, which no wide map does in few dimensions."""
    return np.linalg.qr(rng.normal(size=(dimension, dimension)))[0] + rng.normal(
        0, 0.03, (dimension, dimension)
    )


@pytest.mark.parametrize(("points", "epsilon"), [(2, 0.9), (1000, 0.5), (10**6, 0.1)])
def test_dimension_is_scikit_learns_rounded_up(points, epsilon):
    assert jl_dimension(points, epsilon) == johnson_lindenstrauss_min_dim(points, eps=epsilon) + 1


@pytest.mark.parametrize("draw", [gaussian_map, sparse_map])
def test_maps_of_that_dimension_keep_distances(draw):
    points = np.random.default_rng(0).normal(size=(30, 500))
    units = jl_dimension(30, 0.5)
    maps = [draw(units, 500, seed) for seed in range(20)]
    assert np.mean([distortion(f, points) <= 0.5 for f in maps]) >= 0.9
    assert np.var(maps) * units == pytest.approx(1, rel=0.01)


def test_sparse_map_is_two_thirds_zeros():
    assert np.mean(sparse_map(100, 1000) == 0) == pytest.approx(2 / 3, abs=0.01)


def test_distortion_on_the_basis_equals_that_of_all_pairs():
    for seed in range(10):
        f = gaussian_map(5 + 20 * seed, 12, seed)
        assert distortion(f) == pytest.approx(distortion(f, basis(12)))
    assert distortion(np.diag([1.0, 1.1])) == pytest.approx(0.21)


def test_q_norm_of_the_basis_is_the_l1_norm():
    assert q_norm([1, -2, 0.5], basis(3)) == pytest.approx(3.5)
    assert q_constants(basis(5)) == pytest.approx((1, math.sqrt(5)))
    assert q_constants([[2.0], [-3.0]]) == pytest.approx((3, 1 / 3))
    assert q_norm([0, 1], [[1, 0]]) == math.inf


def test_inequalities_of_the_q_norm():
    """Lemma III.1, (20) and (22)."""
    rng = np.random.default_rng(1)
    half = rng.normal(size=(7, 4))
    points = np.vstack([half, -half])
    longest, constant = q_constants(points)
    f = near_isometry(rng, 4)
    epsilon = distortion(f, points)
    assert epsilon < 1
    for v, w in rng.normal(size=(20, 2, 4)):
        size, length, lost = q_norm(v, points), np.linalg.norm(v), v - f.T @ f @ v
        assert length / longest <= size <= constant * length
        assert size <= q_norm(v, points[:5]) + 1e-9
        assert abs(w @ lost) <= epsilon * longest**2 * size * q_norm(w, points)
        assert np.linalg.norm(lost) <= epsilon * (longest * constant) ** 2 * length


def test_gordons_bound_is_close():
    mean = np.mean([np.linalg.norm(gaussian_map(30, 80, seed), 2) for seed in range(50)]) * math.sqrt(30)
    assert 0.9 * expected_norm_bound(30, 80) < mean <= expected_norm_bound(30, 80)


def tanh_system(rng, dimension, contraction):
    rotation = np.linalg.qr(rng.normal(size=(dimension, dimension)))[0]
    gains = rng.normal(size=dimension)
    return (lambda x, z: np.tanh(contraction * rotation @ x + gains * z)), np.linalg.norm(gains)


@pytest.mark.parametrize("own_points", [False, True])
def test_projected_system_contracts_and_meets_its_bounds(own_points):
    """(24) to (29), on a nonlinear system."""
    rng = np.random.default_rng(2)
    f = near_isometry(rng, 5) if own_points else gaussian_map(150, 200)
    points = np.vstack([basis(5), np.ones(5), -np.ones(5)]) if own_points else None
    contraction = 0.5 / np.linalg.norm(f, 2) ** 2
    step, drive = tanh_system(rng, f.shape[1], contraction)
    projected = Projection(step, f, contraction, drive)
    epsilon = distortion(f, points)
    assert epsilon < 1

    inputs = rng.uniform(-1, 1, 100)
    lifted = projected.run(inputs) @ f
    assert np.allclose(lifted, iterate(lambda x, z: f.T @ f @ step(x, z), f.shape[1], inputs))
    error = np.linalg.norm(iterate(step, f.shape[1], inputs) - lifted, axis=1).max()
    assert 0 < error <= min(projected.bounds(epsilon, points))
    for a, b in rng.normal(size=(10, 2, len(f))):
        assert np.linalg.norm(projected.step(a, 0.3) - projected.step(b, 0.3)) <= 0.5 * np.linalg.norm(a - b)


def test_bounds_have_their_printed_values():
    projected = Projection(lambda x, z: x / 8, 2 * np.eye(4), 1 / 8, 1)
    assert projected.bounds(0.25, radius=7) == pytest.approx((0.5 * 4**0.75 * 5**0.5 * 8, 0.25 * 4 * 8))
    assert projected.bounds(0.25, basis(4), radius=7) == pytest.approx((0.5 * 2 * 5**0.5 * 8, 0.25 * 4 * 8))


def test_bounds_fail_with_the_printed_radius_and_hold_with_ours():
    f, contraction = np.diag([1.1, 1.0]), 0.82
    projected = Projection(lambda x, z: contraction * x + [z, 0], f, contraction, 1)
    inputs = np.ones(3000)
    error = np.linalg.norm(iterate(projected.original, 2, inputs) - projected.run(inputs) @ f, axis=1).max()
    assert error == pytest.approx(1.21 / (1 - 0.82 * 1.21) - 1 / 0.18)
    for points in (None, basis(2)):
        assert max(projected.bounds(distortion(f), points, radius=1 / 0.18)) < error
        assert error <= min(projected.bounds(distortion(f), points))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jl_dimension(10, 1), "epsilon"),
        (lambda: gaussian_map(100, 3**20), "348,678,440,100 entries"),
        (lambda: q_constants([[1, 0], [2, 0]]), "do not span"),
        (lambda: q_constants(basis(40)), "1,099,511,627,776 faces"),
        (lambda: Projection(np.add, 2 * np.eye(2), 0.5, 1), "under 0.25"),
    ],
)
def test_unmet_hypotheses_and_huge_sizes_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
