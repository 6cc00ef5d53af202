"""Volterra series: Theorem II.1 of "Discrete-time signatures and randomness in reservoir computing"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hwres.errors import InputError
from hwres.graph.netlist import Reals

BLOCK_ENTRIES = 2**20


@dataclass(frozen=True, eq=False)
class Volterra:
    """y[t] = sum over j and m_1 ... m_j of g_j[m_1, ..., m_j] z[t - m_1] ... z[t - m_j], as in (3).

    `kernels[j]` is g_j: j axes of one length, then one axis of outputs. Index 0 is the present
    sample; with several channels an index is `lag * channels + channel`. `kernels[0]` is a constant.
    """

    kernels: tuple[Reals, ...]
    channels: int = 1

    def __post_init__(self) -> None:
        shapes = [kernel.shape for kernel in self.kernels]
        taps, outputs = shapes[1] if len(shapes) > 1 and len(shapes[1]) == 2 else (0, 0)
        if (
            not taps
            or taps % self.channels
            or shapes != [(taps,) * j + (outputs,) for j in range(len(shapes))]
        ):
            raise InputError(
                f"kernel j needs j axes of one length, a multiple of {self.channels}, "
                f"then an axis of outputs; the shapes are {shapes}"
            )

    @classmethod
    def of(cls, kernels: Sequence[ArrayLike], channels: int = 1) -> "Volterra":
        """The series with one output and no constant, from g_1, g_2, ... without an axis of outputs."""
        return cls((np.zeros(1), *(np.asarray(kernel, float)[..., None] for kernel in kernels)), channels)

    @property
    def degree(self) -> int:
        return len(self.kernels) - 1

    @property
    def lag(self) -> int:
        return len(self.kernels[1]) // self.channels - 1

    def run(self, inputs: ArrayLike) -> Reals:
        """The outputs, time by channel, with zero input before the start."""
        recent = windows(inputs, self.lag, self.channels)
        outputs = np.tile(self.kernels[0], (len(recent), 1))
        block = max(1, BLOCK_ENTRIES // self.kernels[-1][0].size)
        for start in range(0, len(recent), block):
            rows = recent[start : start + block].reshape(-1, len(self.kernels[1]))
            for kernel in self.kernels[1:]:
                partial = np.tensordot(rows, kernel, 1)
                while partial.ndim > 2:
                    partial = np.einsum("tm,tm...->t...", rows, partial)
                outputs[start : start + block] += partial
        return outputs


def windows(inputs: ArrayLike, lag: int, channels: int = 1) -> Reals:
    """`result[t, m]` is the input at time t - m, which is zero before the start."""
    values = np.asarray(inputs, float)
    if values.shape[1:] != (channels,) and (values.ndim, channels) != (1, 1):
        raise InputError(f"the inputs have the shape {values.shape}, where (time, {channels}) is needed")
    padded = np.vstack([np.zeros((lag + 1, channels)), values.reshape(-1, channels)])
    return np.lib.stride_tricks.sliding_window_view(padded, lag + 1, axis=0)[1:, :, ::-1].swapaxes(1, 2)


def truncation_bound(
    w: Sequence[float], *, lag: int, degree: int, amplitude: float, input_bound: float, output_bound: float
) -> float:
    """The bound (5), which is also (15): w_l + L r^(p+1) / (1 - r), with r = amplitude / M.

    The filter is analytic for inputs under `input_bound` (M), and there under `output_bound` (L),
    complex inputs included. `w[l]` bounds how far its output moves when all inputs older than l
    samples are set to zero.
    """
    if not 0 <= amplitude < input_bound:
        raise InputError(f"(5) needs an amplitude under the input bound {input_bound}, not {amplitude}")
    if not 0 <= lag < len(w):
        raise InputError(f"w has {len(w)} entries, and none for the lag {lag}")
    ratio = amplitude / input_bound
    return float(w[lag]) + output_bound * ratio ** (degree + 1) / (1 - ratio)
