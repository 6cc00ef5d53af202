"""Writing arrays as CSV or NPY: losslessly, and without harm to an existing file on failure."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hwres.data.cells import number
from hwres.data.recording import Array
from hwres.errors import InputError
from hwres.files import PathName, replacing


def check_writable(path: PathName) -> None:
    """Refuse a name that `write` would refuse, before the work that leads to it."""
    if Path(path).suffix.lower() not in (".csv", ".npy") or Path(path).is_dir():
        raise InputError(f"cannot write {path}: the output must be a file that ends in .csv or .npy")


def write(
    path: PathName, values: Array, names: Sequence[str] | None = None, classes: Sequence[str] = ()
) -> None:
    """Write time by channel. With `classes`, the first column indexes them, and a CSV has their text."""
    check_writable(path)
    values = values[:, None] if values.ndim == 1 else values
    with replacing(path) as scratch, scratch.open("wb") as file:
        if scratch.suffix.lower() == ".npy":
            np.save(file, values)
            return
        import pyarrow as pa
        import pyarrow.csv

        names = names or [f"y{column + 1}" for column in range(values.shape[1])]
        header = io.StringIO()
        # A name that is a number would be read back as a sample.
        headings = [_inert(name) if number(name) is None else f"channel {name}" for name in names]
        csv.writer(header, lineterminator="\n").writerow(headings)
        file.write(header.getvalue().encode())
        # pa.array and pa.table would import pandas, which takes longer than most writes.
        kind = pa.from_numpy_dtype(values.dtype)
        buffers = (pa.py_buffer(np.ascontiguousarray(column)) for column in values.T)
        columns = [pa.Array.from_buffers(kind, len(values), [None, buffer]) for buffer in buffers]
        if classes and all(number(label) is not None for label in classes):
            columns[0] = pa.array(np.array(classes, float)[values[:, 0].astype(int)])
        elif classes:
            columns[0] = pa.array([_inert(label) for label in classes]).take(values[:, 0].astype(int))
        table = pa.Table.from_arrays(columns, names=headings)
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False, batch_size=16_384))


def _inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    line = " ".join(text.splitlines())
    return f"'{line}" if line.lstrip().startswith(("=", "+", "-", "@")) else line
