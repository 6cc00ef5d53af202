"""Users' text in the files that we write."""

import re

from hwres.errors import InputError
from hwres.hdl.keywords import RESERVED_WORDS

MAX_NAME = 100

_C_WORDS = "auto char double float goto inline long register short sizeof switch volatile"
_RESERVED = RESERVED_WORDS | set(_C_WORDS.split())


def check_name(name: str) -> None:
    """A core's name must be an identifier in Verilog and C."""
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name) or len(name) > MAX_NAME:
        raise InputError(
            f"{name!r} cannot name a core: use up to {MAX_NAME} letters, digits and single underscores,"
            " with a letter first and no underscore last"
        )
    if name in _RESERVED:
        raise InputError(f"{name!r} cannot name a core: it is a reserved word of Verilog or C")


def inert(text: str) -> str:
    """Text that stays text in a comment of Verilog or C, or in a Markdown table."""
    return re.sub(r"[^A-Za-z0-9 _.,:=()+-]", lambda found: f"%{ord(found[0]):02X}", text)
