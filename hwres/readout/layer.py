"""The readout as nodes of a graph, and its weights as parameters.

    y = (weights . states + bias) * 2^gain

Here a weight multiplies its state's share of full scale, and y is a share of the output port's.
"""

import numpy as np

from hwres.fixed import Program
from hwres.fixed.cost import FIXED_READOUT
from hwres.fixed.rounding import to_codes
from hwres.graph import EXACT, Builder, Signal
from hwres.graph.netlist import Flags, Integers, Reals
from hwres.readout.grid import BIAS_RANGE, GREATEST_GAIN, LEAST_GAIN, gain

WEIGHTS, BIAS, SHIFT = "readout_weights", "readout_bias", "readout_shift"

_SHIFT_BITS = (GREATEST_GAIN - LEAST_GAIN).bit_length()
_CENTRE_GAIN = GREATEST_GAIN - 2 ** (_SHIFT_BITS - 1)  # the gain at a shift of zero
_REGISTER_BITS = 32


def state_scales(program: Program) -> Reals:
    """The full scale of each state's format."""
    return np.ldexp(program.lsb[program.states], program.width[program.states] - 1)


def add_reloadable(
    g: Builder, states: Signal, scales: Reals, mask: Flags, bits: int, widths: Integers
) -> Signal:
    """Outputs of the given widths, with parameters that are all zero; see `parameter_values`."""
    rows, columns = np.nonzero(mask)
    zeros = np.zeros(len(mask))
    weights = g.parameter(WEIGHTS, np.zeros(len(rows)), peak=1 / scales[columns], bits=bits)
    bias = g.parameter(BIAS, zeros, peak=BIAS_RANGE, bits=min(bits + 14, _REGISTER_BITS))
    shift = g.parameter(SHIFT, zeros, peak=2 ** (_SHIFT_BITS - 1), bits=_SHIFT_BITS)
    total = g.sum("readout_sum", (weights * states[columns]).sum(rows, len(mask)) + bias, bits=EXACT)
    return g.shift("readout", 2.0**_CENTRE_GAIN * total, shift, peak=1, bits=widths)


def add_fixed(
    g: Builder, states: Signal, scales: Reals, weights: Reals, bias: Reals, widths: Integers
) -> Signal:
    # The bias is split, because one constant keeps only a word length of significant bits.
    coarse = np.round(bias * 8) / 8
    return g.sum(FIXED_READOUT, (weights / scales) @ states + coarse + (bias - coarse), peak=1, bits=widths)


def gains(weights: Reals, bias: Reals) -> Integers:
    return np.array([gain(row, offset) for row, offset in zip(weights, bias, strict=True)])


def parameter_values(
    scales: Reals, mask: Flags, weights: Reals, bias: Reals, gains: Integers
) -> dict[str, Reals]:
    """The real values of the parameter nodes, for these weights."""
    return {
        WEIGHTS: np.ldexp(weights / scales, -gains[:, None])[mask],
        BIAS: np.ldexp(bias, -gains),
        SHIFT: (_CENTRE_GAIN - gains).astype(float),
    }


def parameter_codes(program: Program, values: dict[str, Reals]) -> dict[str, Integers]:
    spans = {name: program.node(name).span for name in values}
    return {
        name: to_codes(values[name], program.width[span], program.fraction[span])
        for name, span in spans.items()
    }
