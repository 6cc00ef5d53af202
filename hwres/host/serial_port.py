"""A serial port as a transport, and any transport as a serial port."""

import os
import select
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event

from hwres.errors import InputError, require
from hwres.link import LinkError, Transport
from hwres.link.packets import BAUD

_BITS_PER_BYTE = 2 * 10  # a start and a stop bit, and at worst every byte is escaped
_POLL_SECONDS = 0.02


class SerialTransport:
    """Eight data bits, no parity, one stop bit. `timeout` is the seconds allowed beyond the bytes' own."""

    def __init__(self, port: str, baud: int = BAUD, timeout: float = 0.25) -> None:
        serial = require("serial", "serial")
        if not (baud > 0 and 0 < timeout < float("inf")):
            raise InputError(f"the baud rate and the time-out must be positive, not {baud} and {timeout}")
        self.baud, self.timeout = baud, timeout
        try:
            # Two programs on one port would each end the other's session.
            self._port = serial.Serial(port, baud, exclusive=True, write_timeout=self.patience(1 << 16))
        except (OSError, ValueError, OverflowError) as error:
            raise InputError(f"cannot open the serial port {port} at {baud} baud: {error}") from None

    def send(self, data: bytes) -> None:
        with self._attended():
            self._port.write(data)

    def receive(self, seconds: float) -> bytes:
        with self._attended():
            self._port.timeout = seconds
            return bytes(self._port.read(1) + self._port.read(self._port.in_waiting))

    def patience(self, size: int) -> float:
        return self.timeout + size * _BITS_PER_BYTE / self.baud

    def close(self) -> None:
        self._port.close()

    @contextmanager
    def _attended(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LinkError(f"lost the serial port {self._port.name}: {error}") from None


@contextmanager
def pseudo_terminal(transport: Transport) -> Iterator[str]:
    """The path of a serial port behind which the transport's core answers. It closes the transport."""
    import tty

    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    finished = Event()

    def relay() -> None:
        unsent = b""
        while not finished.is_set():
            if select.select([ours], [ours] if unsent else [], [], _POLL_SECONDS)[0]:
                transport.send(os.read(ours, 1 << 16))
            unsent += transport.receive(0)
            with suppress(BlockingIOError):
                unsent = unsent[os.write(ours, unsent) :]

    with ThreadPoolExecutor(1) as pool:
        relaying = pool.submit(relay)
        try:
            yield os.ttyname(theirs)
        finally:
            finished.set()
            pool.shutdown()
            os.close(ours)
            os.close(theirs)
            transport.close()
            relaying.result()
