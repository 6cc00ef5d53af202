"""What a user says about their files, and what a model remembers of them."""

from dataclasses import dataclass
from typing import Literal

from hwres.files import PathName


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read one file or folder. Plain files need none of these."""

    encoding: str | None = None
    decimal: Literal[".", ","] | None = None
    skip_lines: int = 0
    sheet: str | None = None
    files_are: Literal["channels", "steps"] | None = None
    column: str | None = None
    resample: float | None = None


@dataclass(frozen=True, kw_only=True)
class Options(ReadOptions):
    """Which channels and rows to use. Channels are names, or numbers from 1, separated by commas."""

    input: str | None = None
    target: str | None = None
    target_files: tuple[PathName, ...] = ()
    ahead: int = 0
    rows: slice | None = None
    label: str | None = None
    sequence: str | None = None
    complex: bool = False
    ignore_time: bool = False


@dataclass(frozen=True, kw_only=True)
class Expected:
    """The channels that a model was fitted with: counts, and the fields of that `Dataset`."""

    inputs: int
    targets: int
    input_names: tuple[str, ...] | None = None
    target_names: tuple[str, ...] | None = None
    complex: bool = False
    ahead: int = 0
    classes: tuple[str, ...] = ()
    frames: bool = False
    sample_interval: float | None = None
