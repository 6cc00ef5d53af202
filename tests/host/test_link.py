"""The protocol over lines that lose, damage and delay bytes."""

import time
from collections import Counter

import numpy as np
import pytest

from hwres.errors import InputError
from hwres.host import Driver, LinkError, ModelTransport, SerialTransport, pseudo_terminal
from hwres.link import Link, Lockstep
from hwres.link.packets import Deframer, framed
from hwres.schedule import registers
from tests.host.lines import Faults, Line, exercise, noise, seed_sessions, small_model


@pytest.fixture(scope="module")
def model():
    return small_model()


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    seed_sessions(monkeypatch)


def test_a_frame_is_as_the_manual_says():
    # 0xCBF43926 is the published check value of CRC-32.
    assert framed(b"123456789") == b"\x7e123456789\x26\x39\xf4\xcb\x7e"
    assert framed(b"\x7e\x7d\x5e").startswith(b"\x7e\x7d\x5e\x7d\x5d\x5e")


def test_no_single_fault_gives_another_packet():
    packet = bytes([0x7E, 0x7D, 0x5E, 0x5D, 0x7D, 0x7E, 0, 255, 0x7F, 0x7C])
    frame = framed(packet)
    assert Deframer().feed(frame) == [packet]
    for k in range(len(frame)):
        for middle in [b"", frame[k : k + 1] * 2, *(bytes([byte]) for byte in range(256))]:
            assert set(Deframer().feed(frame[:k] + middle + frame[k + 1 :] + frame)) - {None} == {packet}


@pytest.mark.parametrize("tap", [True, False])
def test_the_driver_survives_dropped_flipped_and_delayed_bytes(model, tap):
    seen, retries = Counter(), 0
    for seed in range(20):
        faults = Faults(seed, rate=0.005)
        line = Line(ModelTransport(model, tap, capture=16), faults)
        with Driver(model, line, attempts=40, packet_bytes=64) as driver:
            exercise(driver, 100)
        seen, retries = seen + faults.counts, retries + driver.link.retries
    assert len(seen) == 8 and min(seen.values()) > 50 and retries > 500


def test_a_hopeless_line_gives_an_error_and_never_wrong_numbers(model):
    outcomes = Counter()
    for seed in range(20):
        try:
            exercise(Driver(model, Line(ModelTransport(model), Faults(seed, 0.01)), packet_bytes=64), 100)
            outcomes["right"] += 1
        except LinkError as error:
            assert "gave up on the core after 8 attempts" in str(error)
            outcomes["error"] += 1
    assert outcomes["right"] and outcomes["error"]


def test_a_lost_reply_does_not_apply_its_samples_twice(model):
    losing = []
    line = Line(
        ModelTransport(model), lambda way, data: b"" if way == "back" and losing and losing.pop() else data
    )
    driver, u = Driver(model, line), noise(50)
    losing += [True] * 3
    assert np.array_equal(driver.feed(u).outputs, model.run(u))
    assert (driver.link.retries, driver.counters().samples) == (3, 50)

    losing += [True] * 8
    with pytest.raises(LinkError, match="does not answer"):
        driver.feed(u)
    with pytest.raises(LinkError, match="state is unknown"):
        driver.feed(u)
    assert Driver(model, line).counters().samples == 100


def test_a_line_that_echoes_is_not_taken_for_a_core():
    class Echo(Lockstep):
        def answer(self, data):
            return data

        def close(self):
            pass

    with pytest.raises(LinkError, match="does not answer"):
        Link(Echo())


def test_a_reset_or_a_second_program_ends_the_session(model):
    line = Line(ModelTransport(model), lambda way, data: data)
    first = Driver(model, line)
    Driver(model, line)
    with pytest.raises(LinkError, match="another program"):
        first.feed(noise(5))
    third = Driver(model, line)
    assert third.counters().samples == 0
    line.transport = ModelTransport(model)
    with pytest.raises(LinkError, match="was reset"):
        third.feed(noise(5))


def test_refused_accesses_leave_the_link_usable(model):
    link = Link(ModelTransport(model))
    for access in (lambda: link.read([0xFC]), lambda: link.write([(registers.ID.address, 0)])):
        with pytest.raises(LinkError, match="refused"):
            access()
    assert link.read([registers.ID.address]) == [registers.MAGIC]


def test_a_serial_port_survives_faults_and_replies_later_than_its_time_out(model):
    faults, calls = Faults(3, rate=0.002), Counter()

    def slow_and_noisy(way, data):
        calls[way] += bool(data)
        if data and way == "back" and calls[way] % 25 == 0:
            time.sleep(0.05)
        return faults(way, data)

    with (
        pseudo_terminal(Line(ModelTransport(model), slow_and_noisy)) as port,
        Driver(model, SerialTransport(port, timeout=0.01), attempts=40, packet_bytes=64) as driver,
    ):
        exercise(driver, 100)
    assert driver.link.retries > 5


def test_serial_ports_that_are_missing_busy_silent_or_unplugged(model, tmp_path):
    with pytest.raises(InputError, match="cannot open the serial port"):
        SerialTransport(str(tmp_path / "ttyUSB9"))
    silent = Line(ModelTransport(model), lambda way, data: b"")
    with pseudo_terminal(silent) as port, pytest.raises(LinkError, match="does not answer"):
        Driver(model, SerialTransport(port, timeout=0.005))
    with pseudo_terminal(ModelTransport(model)) as port:
        driver = Driver(model, SerialTransport(port, timeout=5))
        with pytest.raises(InputError, match="cannot open the serial port"):
            SerialTransport(port)
    with driver, pytest.raises(LinkError, match="lost the serial port"):
        driver.run(noise(5))
