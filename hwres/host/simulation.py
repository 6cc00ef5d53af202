"""A simulator as a transport."""

import socket
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from hwres.errors import InputError
from hwres.files import PathName
from hwres.link import LinkError, Lockstep
from hwres.model import Model
from hwres.schedule import CoreOptions

_POLL_SECONDS = 0.05


class Simulation(Lockstep):
    """Verilog under a cocotb module that answers each message of bytes with another.

    The module gives up after a number of clocks, so its time-outs do not depend on the machine's load.
    """

    def __init__(
        self,
        sources: Sequence[PathName],
        top: str,
        module: str,
        simulator: str | None,
        env: Mapping[str, str],
    ) -> None:
        from hwres.cosim.simulator import simulate

        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="hwres-"))
            pool, address = stack.enter_context(ThreadPoolExecutor(1)), str(Path(folder, "link"))
            with socket.socket(socket.AF_UNIX) as listener:
                listener.bind(address)
                listener.listen()
                listener.settimeout(_POLL_SECONDS)
                environment = {**env, "HWRES_LINK": address}
                self._run = pool.submit(simulate, sources, top, module, folder, simulator, environment)
                self._connection = stack.enter_context(self._accept(listener))
            self._resources = stack.pop_all()

    def _accept(self, listener: socket.socket) -> Connection:
        while not self._run.done():
            with suppress(TimeoutError):
                accepted, _ = listener.accept()
                accepted.setblocking(True)
                return Connection(accepted.detach())
        self._run.result()
        raise LinkError("the simulation ended before it was spoken to")

    def answer(self, data: bytes) -> bytes:
        try:
            self._connection.send_bytes(data)
            return self._connection.recv_bytes()
        except (EOFError, OSError):
            raise LinkError(f"the simulation has ended: {self._run.exception() or 'it was closed'}") from None

    def close(self) -> None:
        self._resources.close()


class RtlTransport(Simulation):
    """A core's Verilog under cocotb, driven at its AXI buses. By default the core has a tap."""

    def __init__(
        self, model: Model, options: CoreOptions | None = None, simulator: str | None = None
    ) -> None:
        from hwres.export import export

        options = options or CoreOptions(tap=True)
        if options.bare:
            raise InputError("the driver needs the buses that --bare leaves out")
        with tempfile.TemporaryDirectory(prefix="hwres-") as folder:
            core = export(model, folder, options)
            clocks = {"HWRES_BEAT_CLOCKS": str(core.schedule.latency + core.schedule.cycles_per_beat)}
            super().__init__(
                core.files[:1], core.manifest["top"], "hwres.cosim.serve_buses", simulator, clocks
            )
