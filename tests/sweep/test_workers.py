"""Sweeps that lose a process, a worker or their own life. All sockets are on the loopback interface."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from distributed import Client

from hwres.cli import main
from hwres.errors import InputError
from hwres.sweep import sweep, trials, workers

PATIENCE = 300  # seconds; only a broken run waits for it
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def outputs(folder):
    return {path.name: path.read_bytes() for path in [*folder.glob("*.csv"), *folder.glob("models/*")]}


@pytest.fixture
def dask(tmp_path):
    """Starts a Dask command in a folder of its own, and ends it with the test."""
    with ExitStack() as stack:

        def start(name, *words):
            (tmp_path / name).mkdir()
            command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path / name))
            stack.callback(process.kill)
            return process

        yield start


def scheduler_address(tmp_path):
    path = tmp_path / "scheduler" / "address.json"
    wait_for(lambda: path.exists() and path.read_text().endswith("}"))
    return json.loads(path.read_text())["address"]


def test_a_cluster_that_loses_a_worker_gives_the_local_results(
    dask, local, recording, space, tmp_path, monkeypatch
):
    dask("scheduler", "scheduler", "--port", "0", "--scheduler-file", "address.json")
    address = scheduler_address(tmp_path)
    options = ["--no-nanny", "--nthreads", "1", "--local-directory", "."]
    doomed, _ = (dask(name, "worker", address, "--name", name, *options) for name in ("doomed", "spared"))
    monkeypatch.chdir(tmp_path)  # the sweep's folder is relative, so it would mean another to a worker
    with Client(address, set_as_default=False) as client, ThreadPoolExecutor() as background:
        client.wait_for_workers(2, PATIENCE)
        running = background.submit(sweep, *recording, folder="out", scheduler=address, **space[0])

        def has_a_trial():
            return any("attempt" in key for keys in client.processing(["doomed"]).values() for key in keys)

        wait_for(lambda: running.done() or (any(tmp_path.glob("out/trials/*.json")) and has_a_trial()))
        doomed.kill()
        assert not running.done(), running.result()
        results = running.result(PATIENCE)
        assert len(client.nthreads()) == 1
    assert results.rows == local.rows
    assert outputs(tmp_path / "out") == outputs(local.folder)
    assert not list(tmp_path.glob("*/out"))


@pytest.mark.slow
def test_a_lost_scheduler_ends_the_sweep_with_a_message(dask, data_file, tmp_path, capsys):
    scheduler = dask("scheduler", "scheduler", "--port", "0", "--scheduler-file", "address.json")
    address = scheduler_address(tmp_path)
    with ThreadPoolExecutor() as background:
        running = background.submit(
            main, ["sweep", data_file, "-o", str(tmp_path / "out"), "--scheduler", address]
        )
        with Client(address, set_as_default=False) as client:
            wait_for(lambda: client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) == 4)
        scheduler.kill()
        assert running.result(PATIENCE) == 1
    assert "run the sweep again to resume" in capsys.readouterr().err


def test_a_scheduler_that_does_not_answer_is_bad_input(recording, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
            sweep(*recording, folder=tmp_path, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_a_worker_with_another_version_is_refused():
    with pytest.raises(InputError, match=r"needs 0\.0"):
        trials.attempt("0.0", print)


@pytest.mark.parametrize(
    ("ending", "status"), [(signal.SIGINT, 130), pytest.param(signal.SIGKILL, -9, marks=pytest.mark.slow)]
)
def test_an_interrupted_sweep_resumes(local, data_file, space, tmp_path, ending, status):
    folder = tmp_path / "out"
    command = [sys.executable, "-m", "hwres", "sweep", data_file, "-o", folder, "--jobs", "1", *space[1]]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(lambda: len(list(folder.glob("trials/*.json"))) >= 2 or process.poll() is not None)
        (child,) = psutil.Process(process.pid).children()
        process.send_signal(ending)
        messages = process.communicate(timeout=PATIENCE)[1]  # the worker holds this pipe until it ends
    assert process.returncode == status and "Traceback" not in messages, messages
    assert not (folder / "results.csv").exists()
    finished = {path: path.stat().st_mtime_ns for path in folder.glob("trials/*.json")}

    assert main(["sweep", data_file, "-o", str(folder), "--jobs", "1", *space[1]]) == 0
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    assert (folder / "results.csv").read_bytes() == (local.folder / "results.csv").read_bytes()
    assert has_ended(child)


def test_stopping_ends_the_tools_that_a_worker_runs_and_removes_its_scratch_files():
    with workers.workers(1, None, None) as (executor, _):
        worker = psutil.Process(executor.submit(os.getpid).result())
        scratch = executor.submit(tempfile.mkdtemp).result()
        executor.submit(subprocess.call, [sys.executable, "-c", f"import time; time.sleep({2 * PATIENCE})"])
        (tool,) = wait_for(worker.children)
    wait_for(lambda: has_ended(worker) and has_ended(tool))
    assert not Path(scratch).exists()


def test_a_process_that_crashes_takes_only_its_own_task():
    with workers.workers(1, None, None) as (executor, _):
        before, crash, refusal, after = (
            executor.submit(*call) for call in [(os.getpid,), (os._exit, 7), (int, "x"), (os.getpid,)]
        )
        assert "status 7" in str(crash.exception())
        assert isinstance(refusal.exception(), ValueError)
        assert len({before.result(), after.result(), os.getpid()}) == 3
        assert executor.submit(print, "noise on standard output").result() is None
