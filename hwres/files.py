"""Writing files so that a failure never harms what was there, and telling a model from a recording."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

PathName = str | PathLike[str]

MODEL_HEADER = "hwres.json"  # the first member of a model's zip archive


@contextmanager
def replacing(path: PathName) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise FileExistsError(f"cannot write {path}: it is a folder or a device, not a file")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".hwres-") as folder:
        scratch = Path(folder, target.name)
        yield scratch
        with suppress(FileNotFoundError):  # A file that was private stays so.
            shutil.copymode(target, scratch)
        scratch.replace(target)


def is_model(path: PathName) -> bool:
    """Whether a file is named or starts as a model does, even if it is damaged."""
    if Path(path).suffix == ".hwres":
        return True
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        start = file.read(30 + len(MODEL_HEADER))
    return start.startswith(b"PK") and start.endswith(MODEL_HEADER.encode())
