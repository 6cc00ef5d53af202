"""A local worker: pickled calls come in on standard input, and their results go out."""

import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any


def serve() -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # the sweep decides when to stop
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # unwinding ends tools and removes scratch files
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a tool prints must not mix with the results
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[calls], daemon=True).start()
    while True:
        task, arguments, keywords = calls.get()
        try:
            answer = pickle.dumps((task(*arguments, **keywords), None))
        except Exception as error:
            answer = pickle.dumps((None, error))
        results.write(answer)
        results.flush()


def _listen(calls: SimpleQueue[Any]) -> None:
    """The pipe closes however the sweep ends, so no worker outlives it."""
    try:
        with suppress(EOFError), os.fdopen(os.dup(0), "rb") as pipe:
            while True:
                calls.put(pickle.load(pipe))
    finally:
        os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    serve()
