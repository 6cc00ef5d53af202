import numpy as np
import pytest
import roughpy
from scipy import stats
from scipy.linalg import expm

from hwres.errors import InputError
from hwres.families.signature import dimension, projected_fields
from hwres.theory.projection import distortion, gaussian_map
from hwres.theory.signatures import r_sig, r_sig_bound, randomized_signature, signature


def walk(samples, channels, step=0.2, seed=0):
    return np.random.default_rng(seed).normal(0, step, (samples, channels)).cumsum(axis=0)


def roughpy_signature(path, depth):
    context = roughpy.get_context(width=path.shape[1], depth=depth, coeffs=roughpy.DPReal)
    stream = roughpy.LieIncrementStream.from_increments(np.diff(path, axis=0, prepend=0), ctx=context)
    return np.array(stream.signature(roughpy.RealInterval(0, len(path))))


def tensor_product(a, b, letters, depth):
    ends = [dimension(letters, length) for length in range(depth)]
    a, b = np.split(a, ends), np.split(b, ends)
    return np.concatenate([sum(np.kron(a[k], b[n - k]) for k in range(n + 1)) for n in range(depth + 1)])


@pytest.mark.parametrize(("channels", "depth"), [(2, 1), (2, 6), (3, 4), (5, 2)])
def test_signature_equals_roughpy(channels, depth):
    path = walk(30, channels)
    streamed = signature(path, depth)
    for samples in (2, 11, 30):
        assert np.allclose(streamed[samples - 1], roughpy_signature(path[:samples], depth), atol=1e-12)


def test_time_is_one_more_channel():
    path = walk(30, 1)
    assert np.allclose(
        signature(path[:, 0], 4, 0.1)[-1], roughpy_signature(np.c_[np.arange(1, 31) / 10, path], 4)
    )


def test_chens_identity():
    path = walk(40, 3)
    joined = tensor_product(signature(path[:15], 4)[-1], signature(path[15:] - path[14], 4)[-1], 3, 4)
    assert np.allclose(signature(path, 4)[-1], joined)


def test_signature_is_a_reservoir_for_a_linear_equation():
    """A readout of the signature gives dY = sum of V_i Y du_i, with an error that falls with the depth."""
    fields, path = np.random.default_rng(1).normal(size=(2, 3, 3)), walk(20, 2, 0.03)
    solution = np.ones(3)
    for step in np.diff(path, axis=0, prepend=0):
        solution = expm(np.tensordot(step, fields, 1)) @ solution
    words, errors = [np.ones((1, 3))], []
    for depth in range(1, 7):
        words.append(np.einsum("iab,wb->wia", fields, words[-1]).reshape(-1, 3))
        errors.append(np.linalg.norm(signature(path, depth)[-1] @ np.vstack(words) - solution))
    assert (np.diff(np.log(errors)) < -0.5).all()
    assert errors[-1] < 1e-5


def test_r_sig_solves_its_equation_from_f_of_one():
    f, path = gaussian_map(6, 15), walk(25, 2, 0.05)

    def field(state, letter):
        return f @ tensor_product(f.T @ state, np.eye(15)[1 + letter], 2, 3)

    matrices = np.array(
        [np.transpose([field(column, letter) for column in np.eye(6)]) for letter in range(2)]
    )
    state = f @ np.eye(15)[0]
    for step, streamed in zip(np.diff(path, axis=0, prepend=0), r_sig(path, f), strict=True):
        state = expm(np.tensordot(step, matrices, 1)) @ state
        assert np.allclose(streamed, state)


def test_r_sig_through_an_isometry_is_the_signature():
    f, path = stats.ortho_group.rvs(15, random_state=0), walk(25, 1)
    assert np.allclose(r_sig(path, f, 0.1, order=3) @ f, signature(path, 3, 0.1))


def test_r_sig_meets_its_bound():
    f, path = gaussian_map(100, 127), walk(40, 2, 0.02)
    epsilon = distortion(f)
    errors, bounds = np.abs(signature(path, 6)[-1] - r_sig(path, f)[-1] @ f), r_sig_bound(path, f, epsilon)
    assert epsilon < 1
    assert (errors <= bounds).all()
    assert errors.max() > bounds.max() / 100


def test_fields_of_r_sig_become_gaussian_with_depth():
    def fit(depth):
        entries = [projected_fields(gaussian_map(10, dimension(2, depth), seed), 2) for seed in range(40)]
        return stats.kstest(np.ravel(entries) * 10 / np.sqrt(dimension(2, depth - 1)), "norm").pvalue

    assert fit(1) < 1e-6 < 0.05 < fit(9)


@pytest.mark.parametrize(("activation", "sigma"), [("tanh", np.tanh), ("linear", np.positive)])
def test_randomized_signature_equals_its_equation(activation, sigma):
    rng, path = np.random.default_rng(2), walk(50, 2, 0.1)
    matrices, shifts, state = rng.normal(0, 0.4, (3, 5, 5)), rng.normal(size=(3, 5)), np.zeros(5)
    streamed = randomized_signature(path, matrices, shifts, activation, time_step=0.02)
    for step, row in zip(np.diff(path, axis=0, prepend=0), streamed, strict=True):
        state = state + np.r_[0.02, step] @ sigma(matrices @ state + shifts)
        assert np.allclose(row, state, atol=1e-8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: signature(walk(5, 10), 9), "1,111,111,110 states"),
        (lambda: signature(np.zeros((2, 5, 1)), 2), r"\(2, 5, 1\)"),
        (lambda: r_sig(walk(5, 2), gaussian_map(4, 14)), "depth 3 has 15 words"),
    ],
)
def test_bad_sizes_are_refused_with_the_figure(call, message):
    with pytest.raises(InputError, match=message):
        call()
