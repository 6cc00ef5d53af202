"""What goes over the wire. The bridge's logic and both ends in Python take their constants from here.

    request = sequence number (4 bytes), operation (1), arguments
    reply   = its complement (4 bytes), results, status (1)

Numbers are little-endian. A packet is followed by its CRC-32 and set between two flags, with flags and
escapes inside it escaped as in PPP, so a receiver finds its footing again at the next flag.
"""

import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

VERSION = 1
BAUD = 1_000_000  # divides the oscillators of both boards, and both of their USB adapters can do it
FLAG, ESCAPE, ESCAPE_FLIP = 0x7E, 0x7D, 0x20
SEQUENCE_BYTES = CHECKSUM_BYTES = 4
SEQUENCES = 1 << 8 * SEQUENCE_BYTES
OVERHEAD = SEQUENCE_BYTES + 1 + CHECKSUM_BYTES
ACCESS = struct.Struct("<II")
WORD = struct.Struct("<I")

_FLAG, _ESCAPE = bytes([FLAG]), bytes([ESCAPE])
_ESCAPED_FLAG, _ESCAPED_ESCAPE = (bytes([ESCAPE, byte ^ ESCAPE_FLIP]) for byte in (FLAG, ESCAPE))


class Operation(IntEnum):
    HELLO = 0  # opens a session at this sequence number; gives the Shape
    READ = 1  # pairs of an address and how often to read it; gives the words
    WRITE = 2  # pairs of an address and a word
    STREAM = 3  # beats; gives each one's output, then its states if they are tapped
    STREAM_LAST = 4  # the same, with TLAST on the final beat


class Status(IntEnum):
    OK = 0
    REFUSED = 1  # an access, or samples; the rest of the packet was not applied
    MALFORMED = 2
    OUT_OF_STEP = 3  # neither the last sequence number nor the next; nothing was applied


class Shape(NamedTuple):
    """The far end's sizes, in bytes: its longest packet, and each part of a beat."""

    packet: int
    input: int
    output: int
    state: int = 0
    version: int = VERSION

    def to_bytes(self) -> bytes:
        return b"".join(map(WORD.pack, self))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Shape":
        return cls(*(word for (word,) in WORD.iter_unpack(data)))


def reply_number(sequence: int) -> bytes:
    """How the reply to a request begins. It differs, or a line that echoes would answer for the core."""
    return WORD.pack(~sequence % SEQUENCES)


def framed(packet: bytes) -> bytes:
    checked = packet + WORD.pack(zlib.crc32(packet))
    return _FLAG + checked.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(_FLAG, _ESCAPED_FLAG) + _FLAG


class Deframer:
    """Finds the packets in bytes that arrive in pieces."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes | None]:
        """The packets that `data` completes, with None for each damaged one."""
        *frames, self._unfinished = (self._unfinished + data).split(_FLAG)
        return [_opened(frame) for frame in frames if frame]


def _opened(frame: bytes) -> bytes | None:
    checked = frame.replace(_ESCAPED_FLAG, _FLAG).replace(_ESCAPED_ESCAPE, _ESCAPE)
    packet, checksum = checked[:-CHECKSUM_BYTES], checked[-CHECKSUM_BYTES:]
    return packet if len(checked) >= OVERHEAD and checksum == WORD.pack(zlib.crc32(packet)) else None
