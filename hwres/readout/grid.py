"""The values that a hardware weight can take, and rounding to them at the least loss."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from hwres.graph.netlist import Reals, full_scale

# An output's weights share a range of +-2^gain, for features and an output whose full scale is 1.
LEAST_GAIN, GREATEST_GAIN = -3, 12
BIAS_RANGE = 8  # times that of the weights
_CHEAPNESS = 0.01  # the share of the error that fixed weights may add, to save adders


@dataclass(frozen=True)
class Grid:
    """Weights of `bits` bits. `cheap` ones also have as few signed digits as the error allows."""

    bits: int
    cheap: bool = False

    def round(self, weights: Reals, bias: float, factor: Reals, error: float) -> Reals:
        """Round weights whose loss is `error` + |factor @ (change in weights)|^2."""
        # Each weight also takes up the errors of those before it, so it needs some room to grow.
        step = 2.0 ** (gain(1.05 * weights, 1.05 * bias) + 1 - self.bits)
        allowance = np.sqrt(3 * _CHEAPNESS * error / len(weights)) if self.cheap else 0.0
        limit = 2.0 ** (self.bits - 1) - 1
        return np.asarray(
            step * _round_in_turn(weights / step, np.ascontiguousarray(factor), limit, allowance / step)
        )


def gain(weights: Reals, bias: float) -> int:
    """The least gain whose range holds these weights and this bias, within the hardware's limits."""
    reach = max(np.abs(weights).max(initial=0), abs(bias) / BIAS_RANGE, 2.0**LEAST_GAIN / 2)
    return min(int(full_scale(np.nextafter(reach, np.inf))), GREATEST_GAIN)


@njit(cache=True)
def _round_in_turn(weights: Reals, factor: Reals, limit: float, allowance: float) -> Reals:
    """Babai's nearest plane: the weights not yet rounded make up for the error of each one that is."""
    rounded, change = np.zeros_like(weights), np.zeros_like(weights)
    for i in range(len(weights) - 1, -1, -1):
        pull = 0.0
        for j in range(i + 1, len(weights)):
            pull += factor[i, j] * change[j]
        wanted = min(max(weights[i] - pull / factor[i, i], -limit), limit)
        if allowance == 0:
            rounded[i] = np.rint(wanted)
        while abs(wanted - rounded[i]) > max(0.5, allowance / factor[i, i]) or abs(rounded[i]) > limit:
            rest = wanted - rounded[i]
            rounded[i] += np.sign(rest) * 2.0 ** max(np.floor(np.log2(abs(rest) * 4 / 3)), 0)
        change[i] = rounded[i] - weights[i]
    return rounded
