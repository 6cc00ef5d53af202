"""How linear a device is behind a predistorter. All of it is simulated, on a model of the device."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hwres.errors import InputError
from hwres.graph.netlist import Reals
from hwres.model.arrays import recording
from hwres.model.drive import main_tap
from hwres.model.model import Model

_SEGMENT = 2048
_EDGE = 64  # samples left out at each end, where filters fill and drain
_BAND_FLOOR = 1e-3  # of the strongest bin


@dataclass(frozen=True)
class Linearity:
    """Of one output signal.

    `aclr_db` is the power in the worse adjacent channel over that of the strongest carrier. `evm_db` is the
    in-band error against the input, `delay` whole samples late and times `gain`, the least-squares gain.
    `output_power_db` is the mean square. `peak_drive` is the largest magnitude fed to the device.
    `bandwidth` is in cycles per sample.
    """

    aclr_db: float
    evm_db: float
    output_power_db: float
    gain: float
    delay: int
    peak_drive: float
    bandwidth: float


def score_through(
    model: Model | None,
    device: Model | Callable[[np.ndarray], np.ndarray],
    inputs: ArrayLike,
    *,
    bandwidth: float | None = None,
    carriers: int = 1,
) -> Linearity:
    """Feed `inputs` through `model` (None: straight through), then `device`.

    The signal is one real channel or one I/Q pair; a callable device gets and gives a flat array, complex
    for a pair. It fills `bandwidth` cycles per sample about zero (by default, as much as it is seen to),
    with equal `carriers` side by side. An adjacent channel is as wide as one carrier.
    """
    from scipy.signal import welch

    wanted = recording(inputs, "inputs")
    drive = _flat(wanted if model is None else model.run(wanted))
    output = _flat(device.run(recording(drive, "drive"))) if isinstance(device, Model) else device(drive)
    x, y = _flat(wanted)[_EDGE:-_EDGE], np.ravel(output)[_EDGE:-_EDGE]
    if len(x) < 256 or (x == x[0]).all():
        raise InputError(
            f"a spectrum needs a signal of at least {256 + 2 * _EDGE} samples that is not constant"
        )
    _, delay = main_tap(x[:, None], y[:, None])
    x, y = x[max(-delay, 0) : len(x) - max(delay, 0)], y[max(delay, 0) : len(y) - max(-delay, 0)]
    gain = np.vdot(x, y) / np.vdot(x, x)
    frequency, (source, result, error) = welch(
        np.array([x, y, y - gain * x]),
        window="blackmanharris",
        nperseg=min(_SEGMENT, len(x)),
        detrend=False,
        return_onesided=False,
    )
    if bandwidth is None:
        bandwidth = 2 * float(np.abs(frequency[source > _BAND_FLOOR * source.max()]).max() + 2 * frequency[1])
    if carriers < 1 or not 0 < bandwidth < 1 - 4 * frequency[1]:
        raise InputError(
            f"a bandwidth of {bandwidth:.3g} cycles per sample leaves no adjacent channel to measure"
        )
    channel = np.floor((frequency + bandwidth / 2) / (bandwidth / carriers))
    powers = [result[channel == index].sum() for index in range(-1, carriers + 1)]
    in_band = np.abs(frequency) <= bandwidth / 2
    return Linearity(
        aclr_db=_decibels(max(powers[0], powers[-1]) / max(powers[1:-1])),
        evm_db=_decibels(error[in_band].sum() / (abs(gain) ** 2 * source[in_band].sum())),
        output_power_db=_decibels(np.mean(np.abs(y) ** 2)),
        gain=float(abs(gain)),
        delay=delay,
        peak_drive=float(np.abs(drive).max()),
        bandwidth=bandwidth,
    )


def _flat(values: Reals) -> np.ndarray:
    if values.shape[1] > 2:
        raise InputError(
            f"linearity is measured on one channel or one I/Q pair, not on {values.shape[1]} channels"
        )
    return (np.ascontiguousarray(values).view(complex) if values.shape[1] == 2 else values)[:, 0]


def _decibels(ratio: float) -> float:
    return float(10 * np.log10(max(ratio, 1e-300)))
