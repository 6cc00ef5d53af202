"""The whole design, simulated at its serial pins."""

import random
from collections import Counter

import numpy as np
import pytest
from amaranth.hdl import Signal

from hwres.board import BOARDS, Design, PinTransport
from hwres.hdl.core import Core
from hwres.host import Driver, LinkError, ModelTransport, SerialTransport, pseudo_terminal
from hwres.link.packets import ACCESS, WORD, Deframer, Operation, framed
from hwres.schedule import CoreOptions, registers
from tests.host.lines import Faults, Line, exercise, noise, seed_sessions, small_model

pytestmark = pytest.mark.slow

BOARD, BAUD, CAPTURE = BOARDS["icebreaker"], 1_500_000, 16


@pytest.fixture(scope="module")
def model():
    return small_model(3)


@pytest.fixture(scope="module")
def simulation(model):
    design = Design(Core(model, CoreOptions(capture=CAPTURE)), BOARD, BAUD)
    design.baud = round(BAUD * 1.02)  # the adapter's clock is not the board's
    transport = PinTransport(design)
    yield transport
    transport.close()


@pytest.fixture
def pins(simulation):
    """The one simulation, which outlives each test's driver."""
    line = Line(simulation, lambda way, data: data)
    line.close = lambda: None
    return line


def test_the_real_driver_on_a_pseudo_terminal(model, pins):
    with pseudo_terminal(pins) as port, Driver(model, SerialTransport(port, BAUD, timeout=60)) as driver:
        exercise(driver, 40)
        u = noise(300)  # more than a packet
        assert np.array_equal(driver.run(u), model.run(u))
        trained = driver.train(u[:60], u[:60], washout=5)
        assert np.array_equal(driver.run(u[:20]), trained.run(u[:20]))
    assert driver.link.retries == 0


def test_the_bridge_survives_dropped_flipped_and_delayed_bytes(model, pins, monkeypatch):
    seed_sessions(monkeypatch)
    faults = Faults(0, rate=0.008)
    with Driver(model, Line(pins, faults), attempts=40, packet_bytes=64) as driver:
        exercise(driver, 60)
    assert len(faults.counts) == 8 and driver.link.retries > 15


def test_the_bridge_answers_odd_requests_as_the_software_server_does(model, pins):
    Driver(model, pins).link.write([(registers.COMMAND.address, 0b111)])
    software, rng, number, statuses = ModelTransport(model, False, CAPTURE), random.Random(0), -3, Counter()
    addresses = [0x00, 0x04, 0x10, 0x1C, 0x20, 0xFC, 0x100, 0x104, 0x800, 0x10100, 1 << 31]
    for k in range(150):
        operation = rng.choice([*Operation, *Operation, 5, 0x7E]) if k else Operation.HELLO
        accesses = (ACCESS.pack(rng.choice(addresses), rng.randrange(1, 4)) for _ in range(rng.randrange(3)))
        arguments = b"".join(accesses) if operation else b""
        number += rng.choice([1] * 10 + [0, 0, 2])
        request = framed(WORD.pack(number % 2**32) + bytes([operation]) + arguments)
        replies = []
        for end in (pins, software):
            end.send(request)
            (reply,) = Deframer().feed(end.receive(0))
            replies.append(reply[:4] + reply[8:] if len(reply) == 25 else reply)  # their buffers differ
        assert replies[0] == replies[1], k
        statuses[reply[-1]] += 1
    assert len(statuses) == 4


def test_an_overlong_packet_is_ignored(model, pins):
    driver = Driver(model, pins)
    before = driver.counters()
    pins.send(framed(WORD.pack(driver.link._sequence + 1) + bytes([Operation.STREAM]) + bytes(1024)))
    assert pins.receive(0) == b""
    assert driver.counters() == before


@pytest.mark.parametrize("multipliers", [None, 1])
def test_a_slow_link_captures_a_core_at_full_rate(model, multipliers):
    step, width, frame = 100_003, model.inputs[0].width, 64

    class Fed(Design):
        def connect_streams(self, m):
            source, code, count = self.core.s_axis, Signal(width), Signal(range(frame))
            m.d.comb += [source.tdata.eq(code), source.tvalid.eq(1), source.tlast.eq(count == frame - 1)]
            m.d.comb += self.core.m_axis.tready.eq(1)
            with m.If(source.tready):
                m.d.sync += [code.eq(code + step), count.eq(count + 1)]

    core = Core(model, CoreOptions(multipliers, capture=CAPTURE))
    with Driver(model, PinTransport(Fed(core, BOARD, BAUD)), load=False) as driver:
        with pytest.raises(LinkError, match="something else feeds it"):
            driver.feed(noise(3))
        driver.arm()
        first = driver.fetch()
        driver.arm(on_frame=True)
        second = driver.fetch()
    assert second.start % frame == 0 and second.start - first.start > 10 * CAPTURE
    codes = model.inputs[0].from_bus(np.arange(second.start + CAPTURE) * step)
    u = model.inputs[0].decode(codes)
    for record in (first, second):
        rows = slice(record.start, record.start + CAPTURE)
        assert np.array_equal(record.states, model.states(u)[rows])
        assert np.array_equal(record.outputs, model.run(u)[rows])
