"""Putting an export's files into a folder that may hold the user's own."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from hwres.errors import InputError
from hwres.files import PathName, replacing

_SIGNATURE, _HEAD_BYTES = b"by hwres", 512


def check_folder(folder: PathName) -> None:
    if any(path.is_file() for path in (Path(folder), *Path(folder).parents)):
        raise InputError(f"{folder} is a file or lies in one, and the output goes to a folder")


def write_files(folder: PathName, contents: Mapping[str, str]) -> list[Path]:
    """Write all the texts or none. They replace an earlier export, and no other file of the same name."""
    check_folder(folder)
    files = [Path(folder, name) for name in contents]
    present = [path for path in files if path.exists()]
    if present and not any(map(_is_signed, present)):
        raise InputError(
            f"{present[0]} is not from an earlier export, and would be lost: choose another --name or folder"
        )
    with ExitStack() as stack:
        for path, text in zip(files, contents.values(), strict=True):
            stack.enter_context(replacing(path)).write_text(text, encoding="ascii", newline="\n")
    return files


def _is_signed(path: Path) -> bool:
    """Verilog and C say at their top who wrote them."""
    with path.open("rb") as file:
        return _SIGNATURE in file.read(_HEAD_BYTES)
