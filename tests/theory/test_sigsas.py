import itertools
from functools import reduce

import numpy as np
import pytest

from hwres.errors import InputError
from hwres.theory.projection import iterate
from hwres.theory.sigsas import SigSAS, power_sum
from hwres.theory.volterra import Volterra, truncation_bound

SYSTEMS = [
    SigSAS(1, 0, 0.3),
    SigSAS(1, 4, 0.45),
    SigSAS(2, 2, 0.25, sign=-1),
    SigSAS(3, 2, 0.05, bound=2, index_set=(1, 3)),
    SigSAS(3, 1, 0.5, bound=0.5, index_set=(1, 2, 4), sign=-1),
]


def inputs_for(system, count=80):
    return np.random.default_rng(0).uniform(-system.bound, system.bound, count)


def printed_closed_form(system, recent):
    """(13), term by term, on tensors; `recent` is z[t - l], ..., z[t]."""
    size, lag, decay = system.degree + 1, system.lag, system.decay
    powers = [value ** np.arange(size) for value in recent]
    total = decay ** (lag + 1) / (1 - decay) * reduce(np.multiply.outer, powers)
    for back in range(lag + 1):
        term = np.zeros((size,) * (lag + 1))
        for index in system.index_set or range(1, size + 1):
            term[(0,) * lag + (index - 1,)] = recent[lag - back] ** (index - 1)
        for later in powers[lag - back + 1 :]:
            term = np.multiply.outer(term[0], later)
        total = total + decay**back * term
    return system.sign * total.ravel()


@pytest.mark.parametrize("system", SYSTEMS, ids=str)
def test_recursion_equals_the_closed_form(system):
    inputs = inputs_for(system)
    padded = np.r_[np.zeros(system.lag), inputs]
    expected = np.array([printed_closed_form(system, padded[t : t + system.lag + 1]) for t in range(80)])
    assert np.allclose(system.run(inputs), expected, rtol=1e-12, atol=0)
    assert np.allclose(system.closed_form(inputs), expected, rtol=1e-12, atol=0)
    assert np.allclose(system.monomials(inputs) @ system.matrix(), expected, rtol=1e-12, atol=0)
    assert np.allclose(iterate(system.step, system.dimension, inputs)[50:], expected[50:], rtol=1e-12, atol=0)


@pytest.mark.parametrize("system", SYSTEMS, ids=str)
def test_state_map_contracts_and_keeps_its_ball(system):
    """(11) and (12)."""
    rng = np.random.default_rng(1)
    for value in (-system.bound, 0.3 * system.bound, system.bound):
        a, b = rng.normal(size=(2, system.dimension))
        assert np.linalg.norm(
            system.step(a, value) - system.step(b, value)
        ) <= system.contraction * np.linalg.norm(a - b)
        assert np.linalg.norm(system.step(system.radius * a / np.linalg.norm(a), value)) <= system.radius
    assert np.linalg.norm(system.run(np.full(20, system.bound)), axis=1).max() <= system.radius


def test_constants():
    assert power_sum(0.5, 3) == pytest.approx((1 - 0.5**4) / (1 - 0.5))
    system = SigSAS(2, 3, 0.25)
    assert (system.dimension, system.contraction, system.radius) == (81, 0.75, 12)


def direct(kernels, inputs):
    """(3) as nested sums, for any number of channels."""
    channels = inputs.shape[1]
    outputs = np.zeros((len(inputs), kernels[0].size))
    for time, kernel in itertools.product(range(len(inputs)), kernels):
        for taps in np.ndindex(kernel.shape[:-1]):
            factors = [
                inputs[time - tap // channels, tap % channels] if tap // channels <= time else 0
                for tap in taps
            ]
            outputs[time] += kernel[taps] * np.prod(factors)
    return outputs


def random_series(degree, taps, channels=1):
    rng = np.random.default_rng(2)
    return Volterra(tuple(rng.normal(size=(taps,) * order + (2,)) for order in range(degree + 1)), channels)


@pytest.mark.parametrize("channels", [1, 2])
def test_series_equals_nested_sums(channels):
    series, inputs = random_series(3, 4, channels), np.random.default_rng(3).normal(size=(12, channels))
    assert np.allclose(series.run(inputs), direct(series.kernels, inputs))
    assert series.run(inputs[:0]).shape == (0, 2)


@pytest.mark.parametrize("system", SYSTEMS, ids=str)
def test_readout_realises_the_kernels_from_the_first_sample(system):
    inputs = inputs_for(system, 20)
    for series in (random_series(system.degree, system.lag + 1), random_series(1, 1)):
        assert np.allclose(
            system.run(inputs) @ system.readout(series), direct(series.kernels, inputs[:, None])
        )


@pytest.mark.parametrize(("degree", "lag"), [(1, 1), (2, 3), (3, 2), (4, 4)])
def test_truncation_bound_holds_for_an_analytic_filter(degree, lag):
    """(5) and (15), for exp(sum of 2^-(m+1) z[t-m]) - 1, which is under e - 1 for |z| < 1."""
    response, amplitude = 0.5 ** np.arange(1, 41), 0.25
    w = np.exp(amplitude) * amplitude * response
    series = Volterra.of(
        [
            reduce(np.multiply.outer, [response[: lag + 1] / j for j in range(1, n + 1)])
            for n in range(1, degree + 1)
        ]
    )
    inputs = amplitude * np.r_[np.ones(50), np.random.default_rng(4).uniform(-1, 1, 200)]
    truth = np.expm1(np.convolve(inputs, response)[: len(inputs)])
    system = SigSAS(degree, lag, 0.9 / (degree + 1))
    bound = truncation_bound(
        w, lag=lag, degree=degree, amplitude=amplitude, input_bound=1, output_bound=np.e - 1
    )
    for outputs in (series.run(inputs), system.run(inputs) @ system.readout(series)):
        assert bound / 10 < np.abs(outputs[:, 0] - truth).max() <= bound


def test_truncation_bound_fails_without_the_hypotheses_that_we_add():
    sizes = {"lag": 0, "amplitude": 0.25, "input_bound": 1}
    # sin(10 z) is under 1 for real inputs, and under cosh(10) for complex ones.
    error = abs(np.sin(2.5) - Volterra.of([[10]]).run([0.25]).item())
    assert truncation_bound([0], degree=1, output_bound=1, **sizes) < error
    assert error < truncation_bound([0], degree=1, output_bound=np.cosh(10), **sizes)
    # z[t] z[t-1] is zero when z[t] is, which is the proof's w_0, but it moves when z[t-1] is dropped.
    error = Volterra.of([[0, 0], [[0, 1], [0, 0]]]).run([0.25, 0.25])[-1, 0]
    assert truncation_bound([0], degree=2, output_bound=1, **sizes) < error
    assert error < truncation_bound([0.25**2], degree=2, output_bound=1, **sizes)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SigSAS(3, 20, 0.1), "4,398,046,511,104 states"),
        (lambda: SigSAS(3, 8, 0.1).graph(), "262,144 states"),
        (lambda: SigSAS(2, 2, 0.1, index_set=(2, 3)), "must hold 1"),
        (lambda: SigSAS(2, 2, 0.1, index_set=(1,)), "must hold 1 and more"),
        (lambda: SigSAS(2, 2, 1), "between 0 and 1"),
        (lambda: SigSAS(2, 2, 0.5).radius, "not 1.5"),
        (lambda: SigSAS(2, 2, 0.1).readout(random_series(3, 2)), "cannot hold"),
        (lambda: SigSAS(2, 2, 0.1).run(np.zeros((1, 9))), r"\(1, 9\)"),
        (lambda: Volterra.of([np.ones(3), np.ones((2, 2))]), "shapes"),
        (
            lambda: truncation_bound([1], lag=0, degree=1, amplitude=1, input_bound=1, output_bound=1),
            "amplitude",
        ),
    ],
)
def test_unmet_hypotheses_and_huge_sizes_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
