"""Made-up devices with feedback, integrators, conditions or depth.

Each maps a generator to (recordings to train on, one to test on). A recording is (inputs, targets), and
starts from the same state as the others. `DEVICES` names them.
"""

import numpy as np
from scipy.signal import butter, lfilter

from benchmarks.accuracy_systems import coloured, measured


def steps(rng, length, hold, low, high):
    return rng.uniform(low, high, length // hold + 1).repeat(hold)[:length]


def simulated(rng, drives, change, start, shown, substeps=4):
    """Euler's rule, a few steps to a sample. The last drive is the test's."""
    recordings = []
    for u in drives:
        x, y = np.array(start, float), []
        for sample in u:
            for _ in range(substeps):
                x = x + np.array(change(*x, sample)) / substeps
            y.append(shown(*x, sample))
        recordings.append((u, measured(rng, np.array(y))))
    return recordings[:-1], recordings[-1]


def pendulum(rng):
    drives = [0.012 * coloured(rng, 8000, 0.1) for _ in range(2)]
    return simulated(
        rng, drives, lambda a, w, u: (w, u - 0.04 * np.sin(a) - 0.06 * w), (0, 0), lambda a, w, u: a
    )


def drag(rng):
    """A mass on a spring, in a fluid."""
    drives = [0.1 * coloured(rng, 8000, 0.2) for _ in range(2)]
    change = lambda x, v, u: (v, u - 0.1 * x - 0.05 * v - 0.6 * v * abs(v))  # noqa: E731
    return simulated(rng, drives, change, (0, 0), lambda x, v, u: x)


def end_stop(rng):
    drives = [0.08 * coloured(rng, 8000, 0.15) for _ in range(2)]
    change = lambda x, v, u: (v, u - 0.05 * x - 0.1 * v - 0.4 * max(x - 1, 0))  # noqa: E731
    return simulated(rng, drives, change, (0, 0), lambda x, v, u: x)


def three_tanks(rng):
    def change(a, b, c, u):
        first, second, third = 0.02 * np.sqrt(np.maximum([a, b, c], 0))
        return 0.02 * u - first, first - second, second - third

    drives = [steps(rng, 4000, 120, 0.2, 1.6) for _ in range(2)]
    return simulated(rng, drives, change, (0.3, 0.3, 0.3), lambda a, b, c, u: c, 1)


def heater(rng):
    """Power goes with the square of the voltage, and is radiated with the fourth power of the temperature."""
    drives = [steps(rng, 6000, 150, 0, 1) for _ in range(2)]
    change = lambda a, b, u: (0.02 * u * u - 0.001 * (a**4 - 1) - 0.01 * (a - b), 0.01 * (a - b))  # noqa: E731
    return simulated(rng, drives, change, (1, 1), lambda a, b, u: b, 1)


def motor(rng):
    """Its angle, against dry and viscous friction."""
    drives = [coloured(rng, 8000, 0.01) for _ in range(3)]
    change = lambda a, w, u: (0.01 * w, 0.05 * (u - 0.4 * np.tanh(20 * w) - 0.5 * w))  # noqa: E731
    return simulated(rng, drives, change, (0, 0), lambda a, w, u: a)


def flat_cell(rng):
    """A battery with a plateau, and a resistance that rises as it empties."""

    def voltage(charge, slow, current):
        rest = 3.2 + 0.15 * charge + 0.25 * np.exp(-20 * (1 - charge)) - 0.6 * np.exp(-9 * charge)
        return rest + slow + current * (0.03 + 0.05 * np.exp(-5 * charge))

    drives = [
        steps(rng, 9000, hold, -mean - 2, -mean + 2)
        for hold, mean in ((9, 1), (20, 1.3), (5, 0.9), (12, 1.6))
    ]
    drives = [u[: np.argmax(np.cumsum(u) < -6800)] for u in drives]
    return simulated(rng, drives, lambda q, v, i: (i / 7200, (0.02 * i - v) / 60), (1, 0), voltage, 1)


def coupled_tanks(rng):
    """Two pumps, and two levels that flow into each other."""

    def change(a, b, u):
        across = 0.015 * np.tanh(2 * (a - b))
        return 0.03 * u[0] - 0.02 * np.sqrt(max(a, 0)) - across, 0.02 * u[1] - 0.02 * np.sqrt(
            max(b, 0)
        ) + across

    drives = [np.column_stack([steps(rng, 4000, hold, 0.2, 1.2) for hold in (70, 110)]) for _ in range(2)]
    return simulated(rng, drives, change, (1, 1), lambda a, b, u: (a, b), 1)


def pedal(rng):
    """A clipper with a drive knob, recorded at three settings and tested between them."""
    recordings = []
    for knob in (0.0, 0.5, 1.0, 0.75):
        u = 0.3 * coloured(rng, 6000, 0.2)
        y = lfilter(*butter(1, 0.3), np.tanh((1 + 5 * knob) * lfilter([1, -0.8], [1, -0.5], u)))
        recordings.append((np.column_stack([u, np.full(len(u), knob)]), measured(rng, y)))
    return recordings[:-1], recordings[-1]


def preamplifier(rng):
    """Three lopsided stages, coupled through capacitors."""
    recordings = []
    for length in (60_000, 15_000):
        y = u = coloured(rng, length, 0.06) * steps(rng, length, 1500, 0.02, 0.5)
        for gain, bias in ((6, 0.3), (4, -0.4), (3, 0.2)):
            y = lfilter(*butter(1, [0.004, 0.35], "bandpass"), np.tanh(gain * y + bias) - np.tanh(bias))
        recordings.append((u, measured(rng, y)))
    return recordings[:-1], recordings[-1]


def ram(rng):
    """A hydraulic ram behind a valve with a dead band. It goes out faster than it comes back."""

    def change(position, spool, u):
        opening = np.sign(spool) * max(abs(spool) - 0.2, 0)
        return 0.01 * opening * (1 if opening > 0 else 0.7), 0.15 * (u - spool)

    drives = [steps(rng, 5000, hold, -1.1, 1) for hold in (40, 60, 50)]
    return simulated(rng, drives, change, (0, 0), lambda position, spool, u: position, 1)


def capacitor(rng):
    """A supercapacitor that grows with its voltage, at three temperatures, and tested between them."""

    def change(fast, slow, u):
        across = (fast - slow) / 4
        return (u[0] - across) / (300 + 100 * fast), across / 150

    drives = [
        np.column_stack([steps(rng, 6000, 30, -0.8, 0.56), np.full(6000, warmth)])
        for warmth in (-10, 20, 45, 5)
    ]
    return simulated(
        rng, drives, change, (2.5, 2.5), lambda fast, slow, u: fast + 0.2 * u[0] * 0.98 ** u[1], 1
    )


def loudspeaker(rng):
    """The cone's travel. Its motor weakens, and its suspension stiffens, away from the middle."""

    def change(x, v, current, u):
        motor = 1 - 0.1 * x - 0.25 * x * x / (1 + 0.25 * x * x)
        return (
            v,
            0.02 * motor * current - 0.02 * x * (1 + 0.3 * x * x) - 0.03 * v,
            0.5 * (u - current - 4 * motor * v),
        )

    drives = [0.8 * coloured(rng, length, 0.08) for length in (16_000, 6000)]
    return simulated(rng, drives, change, (0, 0, 0), lambda x, v, current, u: x)


def fuzz(rng):
    """A transistor whose input current charges its coupling capacitor, and so shifts its bias."""
    drives = [
        coloured(rng, length, 0.08) * steps(rng, length, 1200, 0.02, 0.6) for length in (60_000, 15_000)
    ]

    def change(charge, tone, u):
        base = u - charge
        return 0.004 * base + 0.05 * max(base - 0.15, 0), 0.4 * (np.tanh(12 * base + 0.4) - tone)

    return simulated(rng, drives, change, (0, np.tanh(0.4)), lambda charge, tone, u: tone, 1)


def piezo(rng):
    """An actuator with three plays side by side, and a resonance."""
    recordings, widths = [], np.array([0.15, 0.4, 0.8])
    for length in (8000, 4000):
        u, plays, strain = coloured(rng, length, 0.02), np.zeros(3), []
        for sample in u:
            plays = plays.clip(sample - widths, sample + widths)
            strain.append(sample + plays @ [0.4, 0.3, 0.2])
        recordings.append((u, measured(rng, lfilter([0.1], [1, -1.75, 0.85], strain))))
    return recordings[:-1], recordings[-1]


DEVICES = {
    device.__name__.replace("_", " "): device
    for device in (
        pendulum,
        drag,
        end_stop,
        three_tanks,
        heater,
        motor,
        flat_cell,
        coupled_tanks,
        pedal,
        preamplifier,
        *(ram, capacitor, loudspeaker, fuzz, piezo),
    )
}
