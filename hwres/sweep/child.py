"""A local worker: pickled calls come in on standard input, and their results go out."""

import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import Any


def serve() -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)  # `_listen` sends it to this process's whole group
    tempfile.tempdir = scratch = tempfile.mkdtemp(prefix="hwres-")
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a tool prints must not mix with the results
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=[calls, scratch], daemon=True).start()
    while True:
        task, arguments, keywords = calls.get()
        try:
            answer = pickle.dumps((task(*arguments, **keywords), None))
        except Exception as error:
            answer = pickle.dumps((None, error))
        with suppress(BrokenPipeError):
            results.write(answer)
            results.flush()


def _listen(calls: SimpleQueue[Any], scratch: str) -> None:
    """The pipe closes however the sweep ends, so neither a worker nor the tools that it runs outlive it."""
    try:
        with os.fdopen(os.dup(0), "rb") as pipe:
            while True:
                calls.put(pickle.load(pipe))
    finally:
        if sys.platform != "win32":
            os.killpg(os.getpid(), signal.SIGTERM)
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


if __name__ == "__main__":
    serve()
