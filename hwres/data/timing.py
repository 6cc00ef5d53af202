"""Telling time and index columns from channels, and even sampling from uneven."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from hwres.data import cells
from hwres.data.limits import MAX_CHANNELS, within
from hwres.data.recording import Array, Channel, Recording
from hwres.errors import InputError

JITTER = 0.02
_TIME = re.compile(
    r"((elapsed|relative|rel|absolute|sample) ?)?(time ?(stamp)?s?|zeit|temps|tiempo)"
    r"( \w{1,3}| \w*seconds| tags)?"
    r"|seconds?|x axis|x value|date( ?time)?"
)
_SHORT_TIME = re.compile(r"ts?|tout|secs?|s|t \w?s|in s")
_NAMELESS = re.compile(r"(.*[ _])?x( ?[(\[].*)?|.*\.1", re.I)  # an abscissa, or a matrix's first column
_INDEX = re.compile(
    r"(sample |row )?(index|idx|number|nr|no|num)|samples?( in \w+)?|sequence|rows?|steps?|points?"
    r"|unnamed 0|id|[nk]"
)


def _words(name: str | None) -> str:
    """A name's words, without its unit or the groups that hold it."""
    stem = re.sub(r"^.*/(?=\w{4})", "", cells.split_unit(name or "")[0])
    return " ".join(re.findall(r"[^\W_]+", stem.lower()))


def names_time(name: str) -> bool:
    """Whether a heading may be that of a time or index column."""
    words = _words(name)
    return words in ("", "x") or any(kind.fullmatch(words) for kind in (_TIME, _SHORT_TIME, _INDEX))


def _unit(column: Channel) -> float | None:
    """Seconds per unit, where the column says."""
    suffix = _words(column.name).rpartition(" ")[2]
    stated = (column.unit or "", cells.split_unit(column.name or "")[1], suffix)
    return next(filter(None, map(cells.seconds, stated)), None)


def _is_axis(column: Channel, first: bool) -> bool:
    """A name must be borne out by the values, and the weaker the name the more so."""
    words = _words(column.name)
    if column.values.dtype.kind != "f" or not (first or (words and names_time(words))):
        return False
    steps = np.diff(column.values[:100_000])
    steps = steps[np.isfinite(steps)]
    if not len(steps):
        return bool(_TIME.fullmatch(words))
    if _TIME.fullmatch(words) or (first and _unit(column)):
        return bool(np.mean(steps >= 0) >= 0.7)
    if _SHORT_TIME.fullmatch(words) or _INDEX.fullmatch(words):
        step = np.median(steps)
        regular = step > 0 and np.mean(np.abs(steps - step) <= JITTER * step) >= 0.7
        return bool(regular or (np.mean(steps > 0) >= 0.95 and not _INDEX.fullmatch(words)))
    enough = len(steps) >= 7 or column.unit is not None
    nameless = _NAMELESS.fullmatch(column.name or "") or not words
    return bool(first and nameless and enough and steps.min() >= 0 and np.mean(steps > 0) > 0.9)


def _axes(columns: Sequence[Channel], stated: float | None) -> list[Channel]:
    """Columns that are named as axes, or that count the rows, step by the stated interval or copy an axis."""
    found = [c for i, c in enumerate(columns) if len(columns) > 1 and _is_axis(c, first=i == 0)]
    others = [c for c in columns if c not in found and c.values.dtype.kind == "f"]
    for column in others[:]:
        head = column.values[:1000]
        if len(head) < 8 or not head[0] < head[1] < head[-1] or len(others) < 2:
            continue
        counts = len(others) > 2 and head[0] in (0, 1) and np.all(np.diff(head) == 1)
        paced = (
            stated and abs(np.ptp(head) / (len(head) - 1) / stated - 1) < 1e-3 and first_uneven(head) is None
        )
        if counts or paced or any(np.array_equal(column.values, axis.values) for axis in found):
            found.append(column)
            others.remove(column)
    return found


def _in_seconds(axis: Channel) -> Channel:
    """The axis with the unit 's', or with none if it only counts."""
    scale = _unit(axis)
    if scale is None:
        head = axis.values[:1000]
        counts = np.array_equal(head, np.round(head), equal_nan=True)
        if counts or cells.split_unit(axis.name or "")[1] or _INDEX.fullmatch(_words(axis.name)):
            return replace(axis, unit=None)
    return replace(axis, values=axis.values * scale if scale and scale != 1 else axis.values, unit="s")


def _largest(time: Array) -> Array:
    return time[-200:] if abs(time[-1]) >= abs(time[0]) else time[:200]


def _resolution(time: Array) -> float:
    """The rounding that the largest times show, as printed decimals or as float32."""
    largest = _largest(time)
    top = float(np.abs(largest).max()) or 1.0
    single = float(np.spacing(np.float32(min(top, 1e38))))
    for digits in range(12):
        quantum = 10.0 ** (np.floor(np.log10(top)) - digits)
        if np.abs(largest / quantum - np.round(largest / quantum)).max() < 1e-3:
            return float(quantum + single * (digits >= 6))
    return single if np.array_equal(largest, largest.astype(np.float32)) else float(np.spacing(top))


def first_uneven(time: Array) -> int | None:
    """The first row that does not follow the one before by the usual step, rounding apart."""
    if len(time) < 2:
        return None
    if not np.isfinite(time).all():
        return int(np.argmin(np.isfinite(time)))
    steps = np.diff(time)
    usual, rounding = usual_step(time), _resolution(time)
    if rounding > 0.55 * usual:
        # A clock that ticks about as slowly as the samples come, or more so, can only be held to its line.
        ticks = np.round(np.diff(_largest(time)) / rounding)
        if time[-1] > time[0] and np.mean((ticks == 0) | (ticks != np.median(ticks))) > 0.1:
            return _off_line(time, rounding)
        rounding = 0.0
    wrong = (np.abs(steps - usual) > max(JITTER * usual, 1.01 * rounding)) | (steps <= 0)
    return int(np.argmax(wrong)) + 1 if wrong.any() else None


def _off_line(time: Array, rounding: float) -> int | None:
    """The first jump, or else the row that is furthest from the line, if rounding cannot explain it."""
    steps, line = np.diff(time), np.linspace(time[0], time[-1], len(time))
    jumps = (steps < 0) | (steps > line[1] - line[0] + 1.01 * rounding)
    if jumps.any():
        return int(np.argmax(jumps)) + 1
    distance = np.abs(time - line)
    return int(np.argmax(distance)) if distance.max() > 1.01 * rounding else None


def usual_step(time: Array) -> float:
    stride = 1 + 2 * (len(time) // 200_000)
    return float(np.nanmedian(time[1::stride] - time[:-1:stride]))


def _interval(time: Array, stated: float | None) -> float | None:
    """The mean step of an even time column, in no more digits than the column supports."""
    if len(time) < 2:
        return stated
    if first_uneven(time) is not None:
        return None
    mean = float(time[-1] - time[0]) / (len(time) - 1)
    doubt = float(np.ptp(np.diff(time))) / (len(time) - 1) + 1e-14 * mean
    rounded = (float(f"{mean:.{digits}e}") for digits in range(17))
    return next(step for step in (stated or np.inf, *rounded) if abs(step - mean) <= doubt)


def assemble(
    source: str, columns: Sequence[Channel], settings: Iterable[tuple[str, str]], notes: Sequence[str] = ()
) -> Recording:
    """Sort a file's columns into channels and axes, and find its sample interval."""
    within(len(columns), MAX_CHANNELS, "channels")
    constants = [c for c in columns if c.name and cells.is_timing_key(c.name) and _is_constant(c)]
    stated = cells.stated_interval([*settings, *((str(c.name), str(c.values[0])) for c in constants)])
    columns = [column for column in columns if column not in constants]
    found = _axes(columns, stated)
    channels = tuple(column for column in columns if column not in found)
    if not any(len(channel.values) and not channel.is_text for channel in channels):
        raise InputError("it has no channel of numbers" + "".join(f"; {note}" for note in notes))
    axes = tuple(sorted(map(_in_seconds, found), key=_worth))
    interval = _interval(axes[0].values, stated) if axes and axes[0].unit else stated
    return Recording(source, channels, axes, interval, tuple(notes))


def _worth(axis: Channel) -> tuple[bool, bool]:
    """A time comes before an index, and either before a date that hardly ever changes."""
    head = axis.values[:1000]
    return bool(len(head) > 1 and np.mean(np.diff(head) == 0) > 0.99), axis.unit is None


def _is_constant(column: Channel) -> bool:
    values = column.values
    return values.dtype.kind == "f" and len(values) > 1 and bool(np.all(values == values[0]))
