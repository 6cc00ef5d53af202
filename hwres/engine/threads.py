"""Dividing work over the processor's cores. The kernels and BLAS release the interpreter's lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADED_ROWS = 5000  # a shorter run takes less time than handing it to a thread
_MOST_THREADS = 4  # beyond these the interpreter sets the pace


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], worth_it: bool = True
) -> Iterator[Result]:
    """`map`, in order, so that no bit depends on the cores. It reads only a few items ahead."""
    threads = min(os.cpu_count() or 1, _MOST_THREADS) if worth_it else 1
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
