"""Writing files so that a failure never harms what was there."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

PathName = str | PathLike[str]


@contextmanager
def replacing(path: PathName) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".hwres-") as folder:
        scratch = Path(folder, target.name)
        yield scratch
        scratch.replace(target)
