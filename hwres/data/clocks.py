"""Columns of dates, times of day and durations, as seconds from their first row."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hwres.data import cells
from hwres.data.recording import Array, Channel
from hwres.data.timing import names_time
from hwres.errors import InputError

_DAY = 86_400
_TIME_OF_DAY = (
    r"^(?P<date>(?:.*[ T])?)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d?)(?:[.,:](?P<fraction>\d+))?)?"
    r" ?(?P<half>(?i:[ap]m)?)$"
)
_DURATION = r"^(?P<number>-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?) ?(?P<unit>\pL+)$"


def text_channel(name: str | None, texts: Any, first: bool = False) -> Channel:
    """Arrow strings: seconds if they are times and come first or are named so, and otherwise text."""
    texts = pc.utf8_trim_whitespace(texts.fill_null(""))
    if len(texts) and any(map(str.isdigit, texts[0].as_py())) and (first or names_time(name or "")):
        for zone in (None, "UTC"):
            try:
                return clock_channel(name, texts.cast(pa.timestamp("ns", zone)))
            except pa.ArrowInvalid:
                continue
        for parse in (_times_of_day, _durations):
            if (seconds := parse(texts)) is not None and np.ptp(seconds):
                return Channel(name or "time", seconds, "s")
    return Channel(name, texts.to_numpy(zero_copy_only=False))


def clock_channel(name: str | None, stamps: Any) -> Channel:
    """Arrow time stamps or durations."""
    if stamps.null_count:
        raise InputError(f"row {stamps.is_null().index(True).as_py() + 1} has no time")
    ticks = stamps.cast(pa.int64()).to_numpy()
    return Channel(name or "time", (ticks - ticks[:1]) * cells.seconds(stamps.type.unit), "s")


def _fields(texts: Any, pattern: str) -> dict[str, Any] | None:
    """The groups of a pattern, if every cell matches it."""
    if (
        pc.extract_regex(texts[:1], pattern).null_count
        or (found := pc.extract_regex(texts, pattern)).null_count
    ):
        return None
    return {field.name: column for field, column in zip(found.type, found.flatten(), strict=True)}


def _times_of_day(texts: Any) -> Array | None:
    """A date may be written in any order, so it only tells that a new day has begun."""
    fields = _fields(texts, _TIME_OF_DAY)
    if fields is None or not (fields["date"][0].as_py() or fields["second"][0].as_py()):
        return None  # 12:30 alone may be minutes and seconds.

    def number(key: str, prefix: str = "0") -> Array:
        return np.asarray(pc.binary_join_element_wise(prefix, fields[key], "").cast(pa.float64()))

    hours, dates = number("hour"), fields["date"]
    if fields["half"][0].as_py():
        hours = hours % 12 + 12 * np.asarray(pc.starts_with(fields["half"], "p", ignore_case=True))
    whole = 3600 * hours + 60 * number("minute") + number("second")
    new_day = np.asarray(pc.not_equal(dates[1:], dates[:-1])) | (np.diff(whole) < -_DAY / 2)
    whole[1:] += _DAY * np.cumsum(new_day)
    return np.asarray(whole - whole[0] + number("fraction", "0."))


def _durations(texts: Any) -> Array | None:
    """Numbers with a unit of time, as in '0.25 sec'."""
    fields = _fields(texts, _DURATION)
    if fields is None:
        return None
    units = pc.unique(fields["unit"])
    scales = np.array([cells.seconds(unit) for unit in units.to_pylist()], float)
    if np.isnan(scales).any():
        return None
    which = pc.index_in(fields["unit"], units)
    return np.asarray(np.asarray(fields["number"].cast(pa.float64())) * scales[np.asarray(which)])
