"""The cocotb module behind `hwres.board.PinTransport`: the host's bytes as levels on `rx` and `tx`."""

import os
from contextlib import suppress
from multiprocessing.connection import Client
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import FallingEdge, Timer

from hwres.link.packets import FLAG

_PICOSECONDS = 10**12


class _Line:
    """A serial adapter. Its bits are timed by the baud rate alone, not by the design's clock."""

    def __init__(self, dut: Any, baud: int) -> None:
        self.dut, self.heard = dut, bytearray()
        self.bit = _PICOSECONDS // baud

    async def send(self, data: bytes) -> None:
        for byte in data:
            for position in range(10):
                self.dut.rx.value = (0x200 | byte << 1) >> position & 1
                await Timer(self.bit, "ps")

    async def listen(self) -> None:
        while True:
            await FallingEdge(self.dut.tx)
            await Timer(self.bit // 2, "ps")
            frame = 0
            for position in range(9):
                await Timer(self.bit, "ps")
                frame |= int(self.dut.tx.value) << position
            assert frame >> 8, "a byte on tx has no stop bit"
            self.heard.append(frame & 0xFF)

    async def collect(self, patience: int) -> bytes:
        """What the design says before it falls silent. It has `patience` picoseconds to begin."""
        pause, before = 30 * self.bit, 0
        while len(self.heard) > before or (not self.heard and patience > 0):
            before, patience = len(self.heard), patience - pause
            await Timer(pause, "ps")
        heard, self.heard = bytes(self.heard), bytearray()
        return heard


@cocotb.test()
async def serve(dut: Any) -> None:
    names = "HERTZ", "BAUD", "START_CLOCKS", "REPLY_CLOCKS"
    hertz, baud, start, clocks = (int(os.environ[f"HWRES_{name}"]) for name in names)
    period, line = 2 * round(_PICOSECONDS / hertz / 2), _Line(dut, baud)
    dut.rx.value = dut.button.value = 1  # the button is not pressed: the design must start by itself
    Clock(dut.clock, period, "ps", impl="gpi").start(start_high=False)
    await Timer(start * period, "ps")
    cocotb.start_soon(line.listen())
    with Client(os.environ["HWRES_LINK"], "AF_UNIX") as host, suppress(EOFError, ConnectionError):
        while True:
            data = host.recv_bytes()
            await line.send(data)
            host.send_bytes(await line.collect(clocks * period if FLAG in data else 0))
