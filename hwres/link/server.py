"""The core's end of the protocol, for cores that are software. `hwres.hdl.bridge` is the same in logic."""

from typing import Protocol

from hwres.link.packets import (
    ACCESS,
    SEQUENCE_BYTES,
    SEQUENCES,
    WORD,
    Deframer,
    Operation,
    Shape,
    Status,
    framed,
    reply_number,
)

PACKET_BYTES = 1 << 16


class Refused(Exception):
    """The register bus answered with an error."""


class Buses(Protocol):
    """A core's registers and streams."""

    shape: Shape

    def read(self, address: int) -> int: ...

    def write(self, address: int, word: int) -> None: ...

    def stream(self, beats: bytes, last: bool) -> bytes: ...


class Server:
    def __init__(self, core: Buses) -> None:
        self.core = core
        self._deframer = Deframer()
        self._sequence: int | None = None
        self._reply = b""

    def feed(self, data: bytes) -> bytes:
        """The bytes that answer these. A damaged request gets no answer."""
        return b"".join(self._answer(packet) for packet in self._deframer.feed(data) if packet)

    def _answer(self, packet: bytes) -> bytes:
        (sequence,), operation = WORD.unpack_from(packet), packet[SEQUENCE_BYTES]
        step = None if self._sequence is None else (sequence - self._sequence) % SEQUENCES
        if operation == Operation.HELLO or step == 1:
            self._sequence, results = sequence, bytearray()
            status = self._apply(operation, packet[SEQUENCE_BYTES + 1 :], results)
            self._reply = framed(reply_number(sequence) + results + bytes([status]))
        elif step != 0:
            self._sequence, self._reply = None, framed(reply_number(sequence) + bytes([Status.OUT_OF_STEP]))
        return self._reply

    def _apply(self, operation: int, arguments: bytes, results: bytearray) -> Status:
        core, streams = self.core, operation in (Operation.STREAM, Operation.STREAM_LAST)
        if operation > max(Operation) or len(arguments) % (core.shape.input if streams else ACCESS.size):
            return Status.MALFORMED
        if operation == Operation.HELLO:
            results += core.shape.to_bytes()
        elif streams:
            results += core.stream(arguments, operation == Operation.STREAM_LAST) if arguments else b""
        else:
            try:
                for address, value in ACCESS.iter_unpack(arguments):
                    if operation == Operation.WRITE:
                        core.write(address, value)
                    else:
                        results += b"".join(WORD.pack(core.read(address)) for _ in range(value))
            except Refused:
                return Status.REFUSED
        return Status.OK
