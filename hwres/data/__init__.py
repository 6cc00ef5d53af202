"""Recordings: `read` shows a file as it is, `load` checks it and picks inputs and targets."""

from hwres.data.dataset import Dataset, Expected, expected_of
from hwres.data.loading import load
from hwres.data.options import Options, ReadOptions
from hwres.data.reading import read
from hwres.data.recording import Channel, Recording
from hwres.data.santafe import santafe_laser
from hwres.data.summary import describe
from hwres.data.writing import check_writable, write

__all__ = [
    "Channel",
    "Dataset",
    "Expected",
    "Options",
    "ReadOptions",
    "Recording",
    "check_writable",
    "describe",
    "expected_of",
    "load",
    "read",
    "santafe_laser",
    "write",
]
