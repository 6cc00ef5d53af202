"""A core on a development board, behind a serial port. None of it has run on silicon."""

from hwres.board.bitstream import Built, build
from hwres.board.boards import BOARDS, Board
from hwres.board.design import Design
from hwres.board.pins import NetlistTransport, PinTransport

__all__ = ["BOARDS", "Board", "Built", "Design", "NetlistTransport", "PinTransport", "build"]
