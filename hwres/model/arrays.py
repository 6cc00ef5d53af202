"""The one rule by which the API reads arrays.

(T,) is one channel and (T, C) is time by channel. (B, T, C), or a list of arrays, is several recordings.
A complex channel is a pair of real ones, I then Q.
"""

import math
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from hwres.data import Dataset
from hwres.errors import InputError
from hwres.graph.netlist import Reals

Data: TypeAlias = ArrayLike | Dataset


def is_batch(values: Any) -> bool:
    if isinstance(values, list | tuple):
        return len(values) > 0 and isinstance(values[0], np.ndarray)
    return bool(np.ndim(values) == 3)


def recordings(values: Any, what: str) -> tuple[Reals, ...]:
    return tuple(recording(part, what) for part in (values if is_batch(values) else [values]))


def recording(values: Any, what: str) -> Reals:
    try:
        array = np.asarray(values)
        paired = array.dtype.kind == "c"
        array = array.astype(complex if paired else float, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"the {what} are not an array of numbers: {error}") from None
    if array.ndim not in (1, 2) or array.shape[1:] == (0,):
        raise InputError(f"the {what} must be shaped (time,) or (time, channels), not {array.shape}")
    array = array[:, None] if array.ndim == 1 else array
    reals = np.ascontiguousarray(array).view(float) if paired else array
    if not _is_finite(reals):
        row, channel = np.argwhere(~np.isfinite(array))[0]
        raise InputError(
            f"the {what} hold {array[row, channel]} at row {row} of channel {channel}, counting from 0"
        )
    return reals


@njit(cache=True, nogil=True)
def _is_finite(values: Reals) -> bool:
    """Unlike NumPy's test, this needs no array of flags, and little time for a single sample."""
    finite = True
    for value in values.flat:
        finite &= math.isfinite(value)
    return finite


def has_complex(values: Any) -> bool:
    return np.iscomplexobj(values[0] if is_batch(values) and len(values) else values)


def as_dataset(inputs: Data, targets: ArrayLike | None = None) -> Dataset:
    """Inputs and targets that match each other, row for row."""
    if isinstance(inputs, Dataset):
        if targets is not None:
            raise InputError("a Dataset has its own targets")
        dataset = replace(
            inputs,
            inputs=tuple(recording(u, "inputs") for u in inputs.inputs),
            targets=tuple(recording(y, "targets") for y in inputs.targets),
        )
    elif targets is None:
        raise InputError("the targets are missing")
    else:
        paired = has_complex(inputs) and has_complex(targets)
        dataset = Dataset(recordings(inputs, "inputs"), recordings(targets, "targets"), complex=paired)
    if len(dataset.inputs) != len(dataset.targets) or not dataset.inputs:
        raise InputError(
            f"{len(dataset.inputs)} recordings of inputs do not match {len(dataset.targets)} of targets"
        )
    for u, y in zip(dataset.inputs, dataset.targets, strict=True):
        if dataset.frames and not len(u):
            raise InputError("a sequence is empty")
        if len(u) != len(y):
            raise InputError(
                f"unequal lengths: inputs of shape {u.shape} and targets of shape {y.shape}; rows are time"
            )
        if (u.shape[1], y.shape[1]) != (dataset.inputs[0].shape[1], dataset.targets[0].shape[1]):
            first = f"{dataset.inputs[0].shape} and {dataset.targets[0].shape}"
            raise InputError(f"recordings differ in their channels: {u.shape} and {y.shape} against {first}")
    return dataset


def labelled(inputs: ArrayLike, labels: Any) -> Dataset:
    """A dataset for classification: a label for each row of one recording, or one for each of several."""
    parts, frames, given = recordings(inputs, "inputs"), is_batch(inputs), np.asarray(labels)
    if labels is None:
        raise InputError("the labels are missing")
    if given.dtype.kind == "f":
        recording(given, "labels")
    found, index = np.unique(given, return_inverse=True)
    names = tuple(str(label).removesuffix(".0") if found.dtype.kind == "f" else str(label) for label in found)
    column = index.reshape(-1, 1).astype(float)
    if frames and len(column) != len(parts):
        raise InputError(f"{len(parts)} sequences need as many labels, not {len(column)}")
    targets = (
        [np.full((len(u), 1), label) for u, label in zip(parts, column, strict=True)] if frames else [column]
    )
    return as_dataset(Dataset(parts, tuple(targets), classes=names, frames=frames))


def with_classes(dataset: Dataset, classes: tuple[str, ...]) -> Dataset:
    """The same labels, numbered as a model numbers them: these data may lack some of its classes."""
    if dataset.classes == classes:
        return dataset
    if not (classes and dataset.classes):
        wanted, found = ("labels", "targets") if classes else ("targets", "labels")
        raise InputError(f"the model was fitted to {wanted}, but these data have {found}")
    if unknown := [name for name in dataset.classes if name not in classes]:
        raise InputError(f"the label {unknown[0]!r} is not one of the model's classes: {', '.join(classes)}")
    numbers = np.array([classes.index(name) for name in dataset.classes], float)
    return replace(dataset, targets=tuple(numbers[y.astype(int)] for y in dataset.targets), classes=classes)
