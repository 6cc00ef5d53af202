import numpy as np
import pytest
from scipy.special import expit

from hwres.engine import Runner
from hwres.errors import InputError
from hwres.fixed import quantize
from hwres.graph import MAX_TABLE, Builder, functions


def program_of(define, bits, input_bits, peak):
    g = Builder()
    y = define(g, g.input("x", 1, peak=peak, bits=input_bits))
    return quantize(g.build(states=y, outputs=y), bits)


def sweep(program):
    """Every input code, or 200,000 spread over all of them; the inputs and outputs as reals."""
    half = 2 ** int(program.width[program.inputs[0]] - 1)
    codes = np.unique(np.linspace(-half, half - 1, 200_003).astype(np.int64))
    trace = Runner(program).run(codes[:, None])
    assert not trace.saturations.any()
    return codes * program.lsb[program.inputs[0]], trace.values[:, 0] * program.lsb[program.outputs[0]]


@pytest.mark.parametrize("bits", range(3, 29))
def test_tanh_is_accurate_at_every_word_length(bits):
    program = program_of(lambda g, x: functions.tanh(g, "y", x, bits), bits, min(bits + 8, 32), 32)
    x, y = sweep(program)
    assert np.abs(y - np.tanh(x)).max() <= 1.25 * 2.0 ** (1 - bits)
    assert max(map(len, program.tables.values())) <= MAX_TABLE
    assert (len(program.tables) == 1) == (bits <= 8)


@pytest.mark.parametrize("bits", [3, 4, 6])
@pytest.mark.parametrize(("input_bits", "peak"), [(3, 1), (4, 4), (6, 4), (12, 16)])
def test_narrow_tanh_is_monotone_on_every_code(bits, input_bits, peak):
    x, y = sweep(program_of(lambda g, x: functions.tanh(g, "y", x, bits), bits, input_bits, peak))
    assert len(x) == 2**input_bits
    assert (np.diff(y) >= 0).all()
    assert np.abs(y - np.tanh(x)).max() <= 2.0 ** (1 - bits)


@pytest.mark.parametrize("bits", [5, 11, 18])
@pytest.mark.parametrize(("function", "reach", "peak"), [(expit, 16, 1), (np.sin, 4, 1), (np.exp, 2, 8)])
def test_other_functions(function, reach, peak, bits):
    program = program_of(
        lambda g, x: functions.apply(g, "y", x, function, reach=reach, bits=bits), bits, 24, reach
    )
    x, y = sweep(program)
    assert np.abs(y - function(x)).max() <= 1.25 * peak * 2.0 ** (1 - bits)


@pytest.mark.parametrize(
    ("function", "message"), [(np.sign, "too rough"), (lambda x: x + np.inf, "not finite")]
)
def test_functions_that_tables_cannot_hold_are_refused(function, message):
    with pytest.raises(InputError, match=message):
        program_of(
            lambda g, x: functions.apply(g, "y", x, lambda v: function(v - 0.3), reach=1, bits=16), 16, 16, 1
        )
