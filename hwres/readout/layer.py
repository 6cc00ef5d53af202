"""The readout as nodes of a graph, and its weights as parameters.

    y = (weights . states + bias) * 2^gain

Here a weight multiplies its state's share of full scale, and y is a share of the output port's.
"""

import numpy as np

from hwres.errors import InputError
from hwres.fixed import Program
from hwres.fixed.cost import FIXED_READOUT
from hwres.fixed.rounding import to_codes
from hwres.graph import EXACT, Builder, Signal
from hwres.graph.netlist import Flags, Integers, Reals
from hwres.readout.grid import BIAS_RANGE, GREATEST_GAIN, LEAST_GAIN, Grid, gain

WEIGHTS, BIAS, SHIFT, OUTPUT = "readout_weights", "readout_bias", "readout_shift", "readout"

_SHIFT_BITS = (GREATEST_GAIN - LEAST_GAIN).bit_length()
_CENTRE_GAIN = GREATEST_GAIN - 2 ** (_SHIFT_BITS - 1)  # the gain at a shift of zero
_REGISTER_BITS = 32


def state_scales(program: Program) -> Reals:
    """The full scale of each state's format."""
    return np.ldexp(program.lsb[program.states], program.width[program.states] - 1)


def add_reloadable(
    g: Builder, states: Signal, scales: Reals, mask: Flags, bits: int, widths: Integers, peak: int
) -> Signal:
    """Outputs of the given widths, with parameters that are all zero; see `parameters`."""
    rows, columns = np.nonzero(mask)
    zeros = np.zeros(len(mask))
    weights = g.parameter(WEIGHTS, np.zeros(len(rows)), peak=1 / scales[columns], bits=bits)
    bias = g.parameter(BIAS, zeros, peak=BIAS_RANGE, bits=min(bits + 14, _REGISTER_BITS))
    shift = g.parameter(SHIFT, zeros, peak=2 ** (_SHIFT_BITS - 1), bits=_SHIFT_BITS)
    total = g.sum("readout_sum", (weights * states[columns]).sum(rows, len(mask)) + bias, bits=EXACT)
    return g.shift(OUTPUT, 2.0**_CENTRE_GAIN * total, shift, peak=peak, bits=widths)


def add_fixed(
    g: Builder, states: Signal, scales: Reals, weights: Reals, bias: Reals, widths: Integers, peak: int
) -> Signal:
    return g.sum(FIXED_READOUT, (weights / scales) @ states + bias, peak=peak, bits=widths)


def parameters(
    program: Program, mask: Flags, rounded: Reals, ideal: Reals
) -> tuple[dict[str, Integers], dict[str, Reals]]:
    """The parameters' codes for one readout, and their real values for another, with the same shifts.

    Each readout has a row for each output: its weights, then its bias.
    """
    gains = np.array([gain(row[:-1], row[-1]) for row in rounded])
    if np.abs(rounded[:, :-1]).max() > 2**GREATEST_GAIN:
        raise InputError(
            f"a weight turns its state's full scale into {np.abs(rounded[:, :-1]).max():.3g} times the "
            f"output's, and the hardware's limit is {2**GREATEST_GAIN}"
        )

    def values(readout: Reals) -> dict[str, Reals]:
        scaled = np.ldexp(readout, -gains[:, None])
        weights = (scaled[:, :-1] / state_scales(program))[mask]
        return {WEIGHTS: weights, BIAS: scaled[:, -1], SHIFT: (_CENTRE_GAIN - gains).astype(float)}

    def codes(name: str, reals: Reals) -> Integers:
        span = program.node(name).span
        return to_codes(reals, program.width[span], program.fraction[span])

    return {name: codes(name, reals) for name, reals in values(rounded).items()}, values(ideal)


def readout_of(program: Program, mask: Flags) -> Reals:
    """The readout that a program holds: the inverse of `parameters`."""
    weights, bias, shift = (
        program.parameters[name] * program.lsb[program.node(name).span] for name in (WEIGHTS, BIAS, SHIFT)
    )
    matrix = np.zeros(mask.shape)
    matrix[mask] = weights
    return np.asarray(
        np.column_stack([matrix * state_scales(program), bias]) * 2 ** (_CENTRE_GAIN - shift[:, None])
    )


def grid_of(program: Program) -> Grid:
    return Grid(int(program.width[program.node(WEIGHTS).first]))
