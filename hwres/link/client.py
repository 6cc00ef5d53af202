"""The host's end: one request at a time, sent again until its reply arrives whole."""

import secrets
import time
from collections.abc import Iterable, Iterator
from typing import Protocol

from hwres.errors import CheckError, InputError
from hwres.link.packets import (
    ACCESS,
    OVERHEAD,
    SEQUENCE_BYTES,
    SEQUENCES,
    VERSION,
    WORD,
    Deframer,
    Operation,
    Shape,
    Status,
    framed,
    reply_number,
)

ATTEMPTS = 8

_COMPLAINTS: dict[int, str] = {
    Status.REFUSED: "the core refused a register access, or samples because something else feeds it",
    Status.MALFORMED: "the core could not make sense of a request",
    Status.OUT_OF_STEP: "the core was reset, or another program is talking to it: connect again",
}


class LinkError(CheckError):
    """An exchange failed for good."""


class Transport(Protocol):
    """Carries bytes in order. It may lose, damage or delay them."""

    def send(self, data: bytes) -> None: ...

    def receive(self, seconds: float) -> bytes:
        """What has arrived, or arrives first within this time; empty if nothing does."""

    def patience(self, size: int) -> float:
        """The seconds within which an exchange of this many bytes should be over."""

    def close(self) -> None: ...


class Link:
    """A session with a core.

    The far end answers a repeated request from memory, so a retry never applies a sample twice. If all
    `attempts` at an exchange fail, it is unknown whether the core acted on it, and the link refuses further
    use. On a noisy line, a small `packet_bytes` lets more packets through. `retries` counts the repeats.
    """

    def __init__(
        self, transport: Transport, attempts: int = ATTEMPTS, packet_bytes: int | None = None
    ) -> None:
        self.transport, self.attempts, self.retries = transport, attempts, 0
        self._deframer, self._in_doubt = Deframer(), False
        # Random, so that a late reply to an earlier session is not taken for ours.
        self._sequence = secrets.randbelow(SEQUENCES)
        self.shape = Shape.from_bytes(self._call(Operation.HELLO, b"", len(Shape._fields) * WORD.size))
        if self.shape.version != VERSION:
            raise LinkError(f"the core speaks version {self.shape.version} of the protocol, not {VERSION}")
        self._room = min(self.shape.packet, packet_bytes or self.shape.packet) - OVERHEAD

    def read(self, addresses: Iterable[int]) -> list[int]:
        requests = b"".join(ACCESS.pack(address, 1) for address in addresses)
        replies = (
            self._call(Operation.READ, piece, len(piece) // ACCESS.size * WORD.size)
            for piece in self._pieces(requests, ACCESS.size, WORD.size)
        )
        return [word for (word,) in WORD.iter_unpack(b"".join(replies))]

    def drain(self, address: int, words: int) -> bytes:
        """Read one address again and again."""
        most = max(self._room // WORD.size, 1)
        counts = (min(most, words - done) for done in range(0, words, most))
        return b"".join(self._call(Operation.READ, ACCESS.pack(address, n), n * WORD.size) for n in counts)

    def write(self, writes: Iterable[tuple[int, int]]) -> None:
        """Write (address, word) pairs, in order."""
        for piece in self._pieces(b"".join(ACCESS.pack(*write) for write in writes), ACCESS.size, 0):
            self._call(Operation.WRITE, piece, 0)

    def stream(self, beats: bytes, last: bool = False) -> bytes:
        """Each beat's output and tapped states. With `last`, the final beat ends a frame."""
        size, answer = self.shape.input, self.shape.output + self.shape.state
        if len(beats) % size:
            raise InputError(f"{len(beats)} bytes are not a whole number of beats of {size}")
        replies, unsent = [], len(beats)
        for piece in self._pieces(beats, size, answer):
            unsent -= len(piece)
            operation = Operation.STREAM_LAST if last and not unsent else Operation.STREAM
            replies.append(self._call(operation, piece, len(piece) // size * answer))
        return b"".join(replies)

    def _pieces(self, items: bytes, size: int, answer: int) -> Iterator[bytes]:
        """As many items at a time as fit in a request, and their answers in a reply."""
        step = size * max(self._room // max(size, answer), 1)
        return (items[start : start + step] for start in range(0, len(items), step))

    def _call(self, operation: Operation, arguments: bytes, expected: int) -> bytes:
        if self._in_doubt:
            raise LinkError(
                "an earlier exchange did not finish, so the core's state is unknown: connect again"
            )
        self._in_doubt = True
        self._sequence = (self._sequence + 1) % SEQUENCES
        request = framed(WORD.pack(self._sequence) + bytes([operation]) + arguments)
        reply = self._exchange(request, reply_number(self._sequence), expected)
        self._in_doubt = False
        results, status = reply[SEQUENCE_BYTES:-1], reply[-1]
        if status != Status.OK:
            raise LinkError(_COMPLAINTS.get(status, f"the core answered with the unknown status {status}"))
        if len(results) != expected:
            raise LinkError(f"the core answered with {len(results)} bytes where {expected} were due")
        return results

    def _exchange(self, request: bytes, number: bytes, expected: int) -> bytes:
        patience, damaged = self.transport.patience(len(request) + expected + OVERHEAD), False
        for attempt in range(self.attempts):
            self.retries += attempt > 0
            self.transport.send(request)
            # Waiting longer each time lets a far end that is merely slow catch up.
            deadline = time.monotonic() + patience * (attempt + 1)
            while (left := deadline - time.monotonic()) > 0 and (data := self.transport.receive(left)):
                packets = self._deframer.feed(data)
                for packet in packets:
                    if packet and packet.startswith(number):
                        return packet
                damaged |= None in packets
        cause = "its replies arrive damaged" if damaged else "it does not answer"
        raise LinkError(
            f"gave up on the core after {self.attempts} attempts: {cause}. "
            "Check the port, the baud rate, and that the bitstream is loaded"
        )
