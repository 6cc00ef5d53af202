"""Named arrays, as binary formats hold them, turned into channels."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hwres.data.limits import MAX_CHANNELS, within
from hwres.data.recording import Array, Channel, Recording
from hwres.data.timing import assemble

_FEW = 64  # a workspace also holds coefficients and limits

Named = tuple[str | None, Array]


def natural(name: str) -> list[int | str]:
    """A key that sorts 'ch2' before 'ch10'."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name.casefold()))]


def from_arrays(
    source: str, arrays: Iterable[Named], settings: Iterable[tuple[str, str]] = (), grouped: bool = True
) -> Recording:
    """Scalars are settings, vectors are channels, and a matrix is time by channel.

    With `grouped`, a slash in a name follows a group.
    """
    columns: list[Channel] = []
    found, notes = list(settings), []
    for name, array in _fields(arrays):
        values = np.squeeze(array)
        if values.ndim == 0 and name:
            found.append((name.rpartition("/")[2], str(values)))
        elif values.ndim > 2 or values.size == 0 or values.dtype.kind not in "biufcUSO":
            notes.append(
                f"{name or 'the array'} is left out: {array.dtype} shaped {array.shape} is not a table"
            )
        elif values.ndim < 2:
            columns.append(_channel(name, values.reshape(-1)))
        else:
            if len(values) <= 16 and values.shape[1] > 8 * len(values):
                notes.append(f"{name or 'the array'} is shaped {values.shape}, so its rows are the channels")
                values = values.T
            within(values.shape[1], MAX_CHANNELS, "channels")
            columns += [_channel(name and f"{name}.{i + 1}", column) for i, column in enumerate(values.T)]
    fewest = min(_FEW, max((len(column.values) for column in columns), default=0) // 8)
    signals = [column for column in columns if len(column.values) > fewest]
    if few := [str(column.name) for column in columns if len(column.values) <= fewest]:
        notes.append(f"too short to be signals, and left out: {', '.join(few[:8])}{', ...' * (len(few) > 8)}")
    return assemble(source, _short_names(signals) if grouped else signals, found, notes)


def _fields(arrays: Iterable[Named]) -> Iterable[Named]:
    """Take records apart. A pair of real and imaginary parts is one complex array."""
    for name, array in arrays:
        fields = array.dtype.names
        if fields in (("real", "imag"), ("re", "im"), ("r", "i")):
            yield name, array[fields[0]] + 1j * array[fields[1]]
        elif fields:
            yield from _fields((f"{name}/{field}" if name else field, array[field]) for field in fields)
        else:
            yield name, array


def _channel(name: str | None, values: Array) -> Channel:
    if values.dtype.kind in "USO":
        return Channel(name, np.strings.strip(values.astype(str)))
    return Channel(name, values.astype(complex if values.dtype.kind == "c" else float, copy=False))


def _short_names(columns: list[Channel]) -> list[Channel]:
    """Drop the groups from the names, if they stay distinct."""
    names = [column.name and column.name.rpartition("/")[2] for column in columns]
    if len(set(names)) < len(names):
        return columns
    return [replace(column, name=name) for column, name in zip(columns, names, strict=True)]
