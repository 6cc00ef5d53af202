"""Bad lines, and small models to talk to over them."""

import random
from collections import Counter

import numpy as np

import hwres

SAS = {"family": "sas", "degree": 1, "options": {"ring": 0.5, "share": 1 / 16, "recent": True}}


def noise(samples, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, samples)


def small_model(units=5, **settings):
    u = noise(600)
    return hwres.fit(u, np.roll(u, 1) * u + np.roll(u, 2), units=units, **SAS | settings)


def seed_sessions(monkeypatch):
    """A session's first sequence number is random, and decides which bytes are escaped."""
    monkeypatch.setattr("hwres.link.client.secrets.randbelow", random.Random(0).randrange)


class Line:
    """A transport round another, whose bytes pass through `spoil` in both directions."""

    def __init__(self, transport, spoil):
        self.transport, self.spoil = transport, spoil
        self.patience, self.close = transport.patience, transport.close

    def send(self, data):
        if spoilt := self.spoil("out", data):
            self.transport.send(spoilt)

    def receive(self, seconds):
        return self.spoil("back", self.transport.receive(seconds))


class Faults:
    """Drops, flips and invents bytes, and delays a byte and all behind it until the line is next used."""

    KINDS = ("dropped", "flipped", "invented", "delayed")

    def __init__(self, seed, rate):
        self.rng, self.rate, self.counts = random.Random(seed), rate, Counter()
        self.held = {"out": b"", "back": b""}

    def __call__(self, direction, data):
        passed, self.held[direction] = bytearray(self.held[direction]), b""
        for position, byte in enumerate(data):
            kind = self.rng.choice(self.KINDS) if self.rng.random() < self.rate else None
            if kind:
                self.counts[direction, kind] += 1
            if kind == "delayed":
                self.held[direction] = data[position:]
                break
            if kind == "invented":
                passed.append(self.rng.choice([0x7E, 0x7D, 0x00, 0xFF]))
            if kind != "dropped":
                passed.append(byte ^ (kind == "flipped") << self.rng.randrange(8))
        return bytes(passed)


def exercise(driver, samples):
    """Stream, read states and reload, checking every number and that each sample was taken once."""
    model, u, before = driver.model, noise(samples, 1), driver.counters().samples
    assert np.array_equal(driver.run(u), model.run(u))
    assert np.array_equal(driver.states(u), model.states(u))
    other = hwres.retrain(model, noise(300), np.roll(noise(300), 1))
    driver.load(other)
    assert np.array_equal(driver.run(u), other.run(u))
    assert driver.counters().samples - before == 3 * samples
    driver.load(model)
