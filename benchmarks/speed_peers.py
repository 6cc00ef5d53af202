"""The peers' models, for `benchmarks.speed` and `benchmarks.features`."""

import numpy as np
import rclib
from apytypes import APyFixedArray, OverflowMode, QuantizationMode, reset_thread_pool
from reservoirpy.nodes import Reservoir, Ridge

from benchmarks.timing import FIXED_ESN

ESN = FIXED_ESN["options"]


def reservoirpy_esn(units):
    """Drawn, but not trained."""
    reservoir = Reservoir(
        units, lr=ESN["leak"], sr=ESN["radius"], input_scaling=ESN["input_scale"],
        rc_connectivity=ESN["density"], input_connectivity=1.0, seed=0,
    )  # fmt: skip
    return reservoir >> Ridge(1e-6)


def rclib_esn(units):
    """Drawn, but not trained."""
    model = rclib.ESN()
    drawn = units, ESN["radius"], ESN["density"], ESN["leak"], ESN["input_scale"]
    model.add_reservoir(rclib.reservoirs.RandomSparse(*drawn, include_bias=True))
    model.set_readout(rclib.readouts.Ridge(1e-6, include_bias=True))
    return model


def apytypes_dense_sas(program):
    """x = A0 x + z round(A1 x) + b0 + b1 z, with the program's own coefficients, formats and rounding.

    Takes input codes and gives the states' codes. APyTypes has one format for an array, so it works on
    codes, and each wire's scale lies in the coefficients.
    """
    reset_thread_pool(1)
    x, mixed, (z,) = program.node("x").wires, program.node("mixed").wires, program.inputs

    def matrix(wires, left, right):
        """The coefficients of left * right in each of the wires, in units of that wire's last bit."""
        terms, values = program.terms_of(wires), np.zeros((len(wires), len(left)))
        for first, second in ((terms.left, terms.right), (terms.right, terms.left)):
            chosen = np.isin(first, left) & (second == right)
            values[terms.wire[chosen] - wires[0], first[chosen] - left[0]] = terms.coefficient[chosen]
        return np.ldexp(values, -program.shift[wires, None])

    def fixed(values):
        """In the narrowest format that is exact, since APyTypes is fastest within one machine word."""
        fraction = next(bits for bits in range(64) if not (np.ldexp(values, bits) % 1).any())
        whole = int(np.abs(values).max()).bit_length() + 1
        return APyFixedArray.from_float(values, int_bits=whole, frac_bits=fraction)

    def narrowed(values, wires):
        return values.cast(int(program.width[wires].max()), 0, QuantizationMode.RND, OverflowMode.SAT)

    a0, a1, b0, b1 = (fixed(matrix(*reads, 0)) for reads in ((x, x), (mixed, x), (x, [0]), (x, [z])))
    gains = fixed(np.diag(matrix(x, mixed, z))[:, None])

    def run(codes):
        state, states = narrowed(fixed(np.zeros((len(x), 1))), x), []
        for sample in APyFixedArray.from_float(codes[:, 0], int_bits=int(program.width[z]), frac_bits=0):
            state = narrowed(a0 @ state + (gains * narrowed(a1 @ state, mixed) + b1) * sample + b0, x)
            states.append(state)
        return states

    return run
