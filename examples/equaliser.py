"""An equaliser follows a channel that changes in mid-stream.

    python examples/equaliser.py

Symbols of four levels cross a dispersive, nonlinear, noisy channel. The core, as RTL under cocotb, decides
each one. The host learns from the core's states and the known symbols by recursive least squares, and
reloads the readout after each block. A copy with a frozen readout shows what the change costs.
"""

import numpy as np

import hwres
from hwres.host import Adapter, Driver, RtlTransport

LEVELS = (-3, -1, 1, 3)
BEFORE, AFTER = (0.1, 1.0, 0.25, -0.12, 0.05), (-0.15, 0.8, -0.35, 0.15, 0.0)  # the first tap is a precursor
DELAY, BLOCK, WINDOWS = 3, 50, 10


def channel(symbols, taps, rng):
    q = np.convolve(symbols, taps)[1 : len(symbols) + 1]
    return q + 0.03 * q**2 - 0.008 * q**3 + rng.normal(0, 0.1, len(q))


def main(units=24, samples=6000):
    """Returns the share of wrong symbols in each window, when adapting and when frozen."""
    rng = np.random.default_rng(0)
    known, sent = rng.choice(LEVELS, 4000), rng.choice(LEVELS, samples)
    law = {"degree": 1, "options": {"ring": 0.5, "share": 1 / 64, "recent": False}}
    model = hwres.fit(
        channel(known, BEFORE, rng), labels=known, family="sas", units=units, delay=DELAY, **law
    )
    print(model)
    heard = np.where(np.arange(samples) < samples // 2, channel(sent, BEFORE, rng), channel(sent, AFTER, rng))

    with Driver(model, RtlTransport(model)) as core:
        adapter = Adapter(core, forgetting=0.995)
        adapting = adapter.run(heard, sent, BLOCK)
    frozen = model.stream()(heard)

    def error_rates(decisions):
        wrong = np.array(model.classes, int)[decisions[DELAY:, 0].astype(int)] != sent[:-DELAY]
        return np.array(
            [window.mean() for window in np.array_split(np.append([False] * DELAY, wrong), WINDOWS)]
        )

    rates = error_rates(adapting), error_rates(frozen)
    print(f"the channel changes at symbol {samples // 2:,}; the core was reloaded {adapter.reloads} times")
    print("from symbol  adapting  frozen")
    for k, (ours, theirs) in enumerate(zip(*rates, strict=True)):
        print(f"{k * samples // WINDOWS:11,}  {ours:8.1%}  {theirs:6.1%}")
    return rates


if __name__ == "__main__":
    main()
