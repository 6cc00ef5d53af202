"""A simulated bench: a single nonlinear node with delayed feedback, and an oscilloscope.

response * dx/dt = -x + f(feedback * x(t - loop) + gain * drive(t) + bias + noise)
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from hwres.fixed import Port
from hwres.graph.netlist import Reals
from hwres.graph.validity import ensure
from hwres.model.arrays import recording
from hwres.physical.drive import Drive
from hwres.physical.traces import SETTLE, node_means

NONLINEARITIES = ("sine", "tanh", "mackey-glass")
_POINTS = 32  # for each node, at least, when the device is watched in continuous time


@dataclass(frozen=True)
class DelayReservoir:
    """Times are in nodes, and the loop is `detune` nodes longer than a step. `sine` is sin squared."""

    nonlinearity: str = "sine"
    feedback: float = 0.95
    gain: float = 0.1
    bias: float = 0.3
    response: float = 0.2
    detune: int = 1
    noise: float = 0.0

    def __post_init__(self) -> None:
        ensure(self.nonlinearity in NONLINEARITIES, f"the nonlinearity is one of {', '.join(NONLINEARITIES)}")
        ensure(np.isfinite([self.feedback, self.gain, self.bias]).all(), "the device's gains must be finite")
        ensure(self.response > 0 and self.noise >= 0, "the response must be positive, the noise not negative")

    def start(self, nodes: int, points: int, seed: int = 0) -> "Running":
        """The device at rest, to be stepped `points` times in each node."""
        ensure(nodes + self.detune >= 1, "the loop must be at least one node long")
        return Running(self, (nodes + self.detune) * points, points, seed)


class Running:
    """A device in motion. `line` is the light, or the charge, that is on its way round the loop."""

    def __init__(self, device: DelayReservoir, loop: int, points: int, seed: int) -> None:
        self._device, self._points, self._random = device, points, np.random.default_rng(seed)
        self._line, self._at = np.zeros(loop), 0
        self.advance(np.zeros(100 * loop))

    def advance(self, levels: ArrayLike) -> Reals:
        """The output at the end of each of these drive levels."""
        device = self._device
        signal: Reals = device.gain * np.asarray(levels, float) + device.bias
        if device.noise:  # white, with the given RMS over one node
            signal += device.noise * np.sqrt(self._points) * self._random.standard_normal(len(signal))
        leak = -np.expm1(-1 / (device.response * self._points))
        _integrate(
            signal, self._line, self._at, device.feedback, leak, NONLINEARITIES.index(device.nonlinearity)
        )
        self._at = (self._at + len(signal)) % len(self._line)
        return signal


class Converters:
    """A device between a DAC and an ADC, whose samples arrive `delay` clocks late. Call it once a clock."""

    def __init__(self, device: DelayReservoir, drive: Drive, adc: Port, delay: int, seed: int = 0) -> None:
        self._dac, self._adc, self._points = drive.dac, adc, 2 * -(-_POINTS // (2 * drive.hold))
        self._running = device.start(drive.nodes, self._points * drive.hold, seed)
        self._under_way = deque([0] * delay)

    def __call__(self, dac_bits: int) -> int:
        """The bits on the ADC's pins, for those on the DAC's. The ADC samples in the middle of a clock."""
        signal = self._running.advance(np.full(self._points, self._dac.decode(self._dac.from_bus(dac_bits))))
        self._under_way.append(int(self._adc.to_bus(self._adc.encode(signal[self._points // 2 - 1]))))
        return self._under_way.popleft()


@njit(cache=True)
def _integrate(signal: Reals, line: Reals, at: int, feedback: float, leak: float, kind: int) -> None:
    x = line[at - 1]
    for k in range(len(signal)):
        v = signal[k] + feedback * line[at]
        shaped = np.sin(v) ** 2 if kind == 0 else np.tanh(v) if kind == 1 else v / (1 + v * v)
        x += leak * (shaped - x)
        signal[k] = line[at] = x
        at = at + 1 if at + 1 < len(line) else 0


@dataclass(frozen=True)
class Scope:
    """It starts `delay` seconds before the waveform. `noise` is a share of the signal's RMS swing."""

    rate: float
    delay: float = 0.0
    clock_ppm: float = 0.0
    noise: float = 0.0
    bits: int | None = None
    inverted: bool = False
    ac_cutoff: float | None = None

    def __post_init__(self) -> None:
        ensure(
            np.isfinite([self.rate, self.delay, self.clock_ppm, self.noise]).all(), "a setting is not finite"
        )

    def record(self, signal: Reals, rate: float, random: np.random.Generator) -> Reals:
        """Sample a signal whose first point is at time 0."""
        own_rate = self.rate * (1 + 1e-6 * self.clock_ppm)
        count = int((self.delay + len(signal) / rate) * own_rate)
        ensure(0 < count <= 1 << 28, f"the oscilloscope would record {count:,} samples")
        trace = np.interp((np.arange(count) / own_rate - self.delay) * rate, np.arange(len(signal)), signal)
        swing = trace.std()
        if self.ac_cutoff:
            from scipy.signal import lfilter

            trace = lfilter([1, -1], [1, -np.exp(-2 * np.pi * self.ac_cutoff / own_rate)], trace - trace[0])
        trace += self.noise * swing * random.standard_normal(count)
        return quantised(-trace if self.inverted else trace, self.bits)


def quantised(values: Reals, bits: int | None, like: Reals | None = None) -> Reals:
    """Through a converter for each channel, whose range is that of `like` and a tenth more each way."""
    if bits is None:
        return values
    ensure(2 <= bits <= 32, f"a converter has 2 to 32 bits, not {bits}")
    low, high = (values if like is None else like).min(axis=0), (values if like is None else like).max(axis=0)
    step = np.maximum(1.2 * (high - low) / (2**bits - 1), 1e-300)
    bottom = low - 0.1 * (high - low)
    return np.asarray(bottom + step * np.clip(np.round((values - bottom) / step), 0, 2**bits - 1))


def simulate(
    drive: Drive, waveform: ArrayLike, device: DelayReservoir, scope: Scope, *, part: int = 0, seed: int = 0
) -> tuple[Reals, Reals]:
    """Play one part's levels into the device: the oscilloscope's trace, and the true states.

    The true states are what `capture` would get from a perfect instrument that needs no markers.
    """
    levels = recording(waveform, "waveform values")[:, 0]
    fits = 0 <= part < len(drive.parts) and len(levels) == drive.samples(part)
    ensure(fits, f"the waveform is not part {part + 1} of this drive")
    finer = -(-_POINTS // drive.hold)
    running = device.start(drive.nodes, finer * drive.hold, seed)
    signal = running.advance(np.concatenate([levels[:1], np.repeat(levels, finer)]))
    states = node_means(drive, part, signal, 0.0, finer * drive.hold, SETTLE).mean(axis=0)
    trace = scope.record(signal, drive.rate * finer, np.random.default_rng([seed, 1]))
    return trace, states[drive.overlap if part else 0 :]
