"""Progress and notices, on standard error."""

import logging
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("hwres")


def progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterable[Item]:
    """Show a bar once the loop has taken two seconds, if the `hwres` logger is at INFO."""
    from tqdm import tqdm

    quiet = not log.isEnabledFor(logging.INFO)
    bar: Iterable[Item] = tqdm(items, what, total, leave=False, delay=2, mininterval=1, disable=quiet)
    return bar
