"""Where trials run: in local processes or on a Dask cluster, both behind `concurrent.futures.Executor`."""

import os
import pickle
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hwres.errors import InputError, require
from hwres.progress import log

CONNECT_SECONDS = 10
_CHILD = Path(__file__).with_name("child.py")


@contextmanager
def workers(jobs: int | None, scheduler: str | None, shared: Any) -> Iterator[tuple[Executor, Any]]:
    """An executor, and what to pass to its tasks in place of `shared`. Leaving stops unfinished work."""
    if scheduler is None:
        processes = Processes(jobs or os.cpu_count())
        try:
            yield processes, shared
        finally:
            processes.stop()
        return
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        if not client.nthreads():
            log.warning("the scheduler at %s has no workers yet: waiting for one", scheduler)
        # The result of a task, unlike scattered data, is made again when the workers that hold it die.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            sent_once = client.submit(pickle.loads, pickle.dumps(shared), pure=False)
        yield client.get_executor(pure=False), sent_once


class Processes(ThreadPoolExecutor):
    """Each thread hands its tasks to a process of its own.

    Unlike in a `ProcessPoolExecutor`, a process that crashes takes only its own task with it, work in
    progress can be stopped, and the caller's script is not imported again.
    """

    def __init__(self, count: int | None) -> None:
        super().__init__(count)
        self._children: dict[int, subprocess.Popen[bytes]] = {}
        self._lock, self._stopped = threading.Lock(), False

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        return super().submit(self._in_child, (task, arguments, keywords))

    def stop(self) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        with self._lock:
            self._stopped = True
            for child in self._children.values():
                assert child.stdin
                with suppress(OSError):
                    child.stdin.close()
        self.shutdown()
        for child in self._children.values():
            _close(child)

    def _in_child(self, call: tuple[Any, ...]) -> Any:
        child = self._child()
        assert child.stdin and child.stdout
        try:
            pickle.dump(call, child.stdin)
            child.stdin.flush()
            result, error = pickle.load(child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise RuntimeError(f"its process ended with status {_close(child)}") from None
        if error:
            raise error
        return result

    def _child(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._stopped:
                raise RuntimeError("the sweep has stopped")
            thread = threading.get_ident()
            if thread not in self._children or self._children[thread].poll() is not None:
                self._children[thread] = subprocess.Popen(
                    [sys.executable, "-P", os.fspath(_CHILD)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                )
            return self._children[thread]


def _close(child: subprocess.Popen[bytes]) -> int:
    with suppress(OSError), child:  # closes the pipes, and waits
        pass
    return child.wait()
