"""Limits on size, checked from a file's header wherever it has one."""

from hwres.errors import InputError

MAX_BYTES = 8 << 30
MAX_WORKBOOK_BYTES = 1 << 30
MAX_VALUES = 500_000_000
MAX_CHANNELS = 20_000
MAX_LINE = 1 << 20
MAX_HEADER_LINES = 16_384


def within(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{count:,} {what} are more than the limit of {limit:,}")
