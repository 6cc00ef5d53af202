"""The last stage of an inverse model, which keeps it from overdriving the device."""

from collections.abc import Sequence

import numpy as np

from hwres.fixed import Port
from hwres.graph import MAX_TABLE, Builder, Signal
from hwres.model.scaling import shares


def limiter_multiplications(channels: int, paired: bool) -> int:
    return 5 * (channels // 2) * paired


def add_limiter(g: Builder, y: Signal, ports: Sequence[Port], peak: float, paired: bool) -> Signal:
    """Hold each channel, or each I/Q pair's magnitude, within `peak`, in the ports' units."""
    widths = np.array([port.width for port in ports])
    step = np.ldexp(1.0, 1 - widths)
    ends = shares(ports, np.outer([-peak, peak], np.ones(len(ports))))
    if not paired:
        low, high = np.clip([np.ceil(ends[0] / step) * step, np.floor(ends[1] / step) * step], -1, 1 - step)
        under = g.select("under_peak", g.sum("over", y - high, bits=widths + 2), y, high, peak=1, bits=widths)
        return g.select("limited", g.sum("under", y - low, bits=widths + 2), low, under, peak=1, bits=widths)
    # The rounding that follows must not cross the limit.
    limit = max(min(np.abs(ends).min(), 1.5) - 2 * step.max(), 0)
    per_power = MAX_TABLE / 2  # the power is at most 2
    power = g.sum("power", y[0::2] * y[0::2] + y[1::2] * y[1::2])
    # Entry i serves powers up to limit^2 + i / per_power. It holds the cut, since 1 does not fit a format.
    cuts = 1 - limit / np.sqrt(limit**2 + np.arange(MAX_TABLE) / per_power + 1e-300)
    cut = g.table("cut", per_power * (power - limit**2) + 0.5, cuts)
    return g.sum("limited", y - cut[np.arange(y.size) // 2] * y, peak=1, bits=widths)
