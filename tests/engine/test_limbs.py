"""Dense matrices in small integers, against Python's integers, up to the sums that they must not take."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hwres.engine import Runner, kernel
from hwres.fixed import quantize
from hwres.graph import Builder
from tests.graphs import evaluate, random_codes


def products(matrix, code_bits, seed=0):
    """The kinds of step that ran. Each row meets the codes that drive its sum furthest, and random ones."""
    rows, columns = matrix.shape
    g = Builder()
    u, x = g.input("u", columns), g.declare("x", columns, peak=1)
    g.define(x, u + 0.5 * x.delayed(1))  # in a loop, so that its wires lie side by side
    y = g.sum("y", np.ones(matrix.shape) @ x)
    program = quantize(g.build(states=x, outputs=y))
    terms = program.terms
    coefficient = (terms.left_lag == 0).astype(np.int64)
    coefficient[program.rows_of(program.outputs)] = matrix.ravel()
    width = np.array([2, *[code_bits] * 2 * columns, *[52] * rows])
    runner = Runner(
        replace(program, terms=replace(terms, coefficient=coefficient), width=width, shift=0 * width)
    )

    half = 2 ** (code_bits - 1)
    extremes = [np.where(matrix > 0, *ends) for ends in ((half - 1, -half), (-half, half - 1), (-1, 0))]
    codes = np.vstack([*extremes, np.random.default_rng(seed).integers(-half, half, (20, columns))])
    assert runner.run(codes).values.tolist() == (codes.astype(object) @ matrix.T.astype(object)).tolist()
    return set(runner._plan[2]["kind"]) & {kernel.NARROW, kernel.WIDE, kernel.DENSE}


@settings(max_examples=40)
@given(
    st.integers(0, 10**6), st.integers(8, 40), st.integers(62, 100), st.integers(2, 24), st.integers(2, 24)
)
def test_any_matrix_gives_the_exact_sums(seed, rows, columns, coefficient_bits, code_bits):
    rng, half = np.random.default_rng(seed), 2 ** min(coefficient_bits - 1, 41 - code_bits)
    products(rng.integers(-half, half, (rows, columns)) << rng.integers(3, size=(rows, 1)), code_bits, seed)


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize(
    ("coefficient", "code_bits", "kind"),
    [
        (2**15 - 1, 19, kernel.NARROW),  # 64 products with high limbs of 2^10 come to just under 2^31
        (2**15 - 1, 20, kernel.DENSE),
        (2**15 + 1, 18, kernel.WIDE),
        (2**23 - 2**16 - 1, 19, kernel.WIDE),
        (2**23 - 2**16 - 1, 20, kernel.DENSE),
        (2**23 + 1, 12, kernel.DENSE),
        (3, 23, kernel.NARROW),
        (3, 25, kernel.DENSE),
    ],
)
def test_limbs_are_used_up_to_their_limits(coefficient, code_bits, kind, sign):
    assert products(np.full((16, 64), sign * coefficient), code_bits) == {kind}


@pytest.mark.parametrize("column", [0, 17, 69])
def test_a_rare_large_coefficient_leaves_the_rest_narrow(column):
    matrix = np.random.default_rng(0).integers(-9000, 9000, (20, 70))
    matrix[3, column] = 2**15
    assert products(matrix, 18) == {kernel.NARROW}


def test_two_matrices_in_one_sum_each_read_their_own_vector():
    a, b = np.random.default_rng(0).uniform(-0.05, 0.05, (2, 66, 66))
    g = Builder()
    x = g.declare("x", 66, peak=4)
    g.define(x, a @ x.delayed(1) + b @ x.delayed(2) + np.linspace(-1, 1, 66) * g.input("u", 1))
    program = quantize(g.build(states=x))
    runner, codes = Runner(program), random_codes(program, 8)
    assert np.isin(runner._plan[2]["kind"], [kernel.NARROW, kernel.WIDE]).sum() == 10
    assert runner.run(codes, np.arange(program.size)).values.tolist() == evaluate(program, codes)[0].tolist()
