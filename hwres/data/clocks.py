"""Columns of dates, times of day and durations, as seconds from their first row."""

import re
from datetime import date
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
_DATE = r"^(?:\pL+,? )?(?P<date>\w+[-./ ]+\w+[-./, ]+\d+)$"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ORDERS = ((0, 1, 2), (2, 1, 0), (2, 0, 1))  # the places of year, month and day
_DURATION = r"^(?P<number>-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?) ?(?P<unit>\pL+)$"


def text_channel(name: str | None, texts: Any, first: bool = False) -> Channel:
    """Arrow strings: seconds if they are times and come first or are named so, and otherwise text."""
    texts = pc.utf8_trim_whitespace(texts.fill_null(""))
    if first or names_time(name or ""):
        # A few cells without a digit, such as 'Total', are faults in the times and do not make them text.
        timed = np.asarray(pc.match_substring_regex(texts, r"\d"), bool)
        if 2 * timed.sum() > len(timed) and (seconds := _seconds(texts.filter(timed))) is not None:
            values = np.full(len(timed), np.nan)
            values[timed] = seconds
            words = {int(row): word for row in np.flatnonzero(~timed) if (word := texts[row].as_py())}
            return Channel(name or "time", values, "s", words)
    return Channel(name, texts.to_numpy(zero_copy_only=False))


def _seconds(texts: Any) -> Array | None:
    for zone in (None, "UTC"):
        try:
            return clock_channel(None, texts.cast(pa.timestamp("ns", zone))).values
        except pa.ArrowInvalid:
            continue
    for parse in (_times_of_day, _durations):
        if (seconds := parse(texts)) is not None:
            return seconds if np.ptp(seconds) else None
    return days * _DAY if _fields(texts, _DATE) and (days := _days(texts)) is not None else None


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
    fields = _fields(texts, _TIME_OF_DAY)
    if fields is None or not (fields["date"][0].as_py() or fields["second"][0].as_py()):
        return None  # 12:30 alone may be minutes and seconds.

    def number(key: str, prefix: str = "0") -> Array:
        return np.asarray(pc.binary_join_element_wise(prefix, fields[key], "").cast(pa.float64()))

    hours, dates = number("hour"), fields["date"]
    if fields["half"][0].as_py():
        hours = hours % 12 + 12 * np.asarray(pc.starts_with(fields["half"], "p", ignore_case=True))
    whole = 3600 * hours + 60 * number("minute") + number("second")
    if (days := _days(dates)) is None:  # Then only the clock's fall tells that a day has begun.
        changed, steps = np.asarray(pc.not_equal(dates[1:], dates[:-1])), np.diff(whole)
        days = np.concatenate([[0], np.cumsum(steps < np.where(changed, 0, -_DAY / 2))])
    return np.asarray(whole - whole[0] + _DAY * days + number("fraction", "0."))


def _days(dates: Any) -> Array | None:
    """Days from the first date. Where each has several rows, 01/02 and 02/02 are taken to be neighbours."""
    distinct = pc.unique(dates)
    parts = [_date_parts(text) for text in distinct.to_pylist()]
    readings = {
        tuple(day - days[0] for day in days) for order in _ORDERS if (days := _ordinals(parts, order))
    }
    if not readings or (len(readings) > 1 and len(distinct) == len(dates)):
        return None
    return np.asarray(np.array(min(readings, key=np.ptp), float)[np.asarray(pc.index_in(dates, distinct))])


def _date_parts(text: str) -> list[str]:
    return re.findall(rf"\d+|{'|'.join(_MONTHS)}", text.lower())


def _ordinals(dates: list[list[str]], order: tuple[int, int, int]) -> list[int] | None:
    """The day numbers, if the dates can be read in this order. A lone number counts days itself."""
    if all(len(parts) == 1 and parts[0].isdigit() for parts in dates):
        return [int(parts[0]) for parts in dates]
    days = []
    try:
        for year, month, day in ((parts[place] for place in order) for parts in dates):
            number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
            days.append(date(int(year) + 2000 * (len(year) == 2), number, int(day)).toordinal())
    except (IndexError, ValueError, OverflowError):
        return None
    return days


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
