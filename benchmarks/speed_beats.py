"""The usual way to co-simulate: cocotbext-axi drives and receives every beat. Runs inside the simulator."""

import json
import logging
import time
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamSink, AxiStreamSource


@cocotb.test()
async def drive_every_beat(dut):
    Clock(dut.aclk, 10, "ns").start()
    source, sink = (
        kind(AxiStreamBus.from_prefix(dut, prefix), dut.aclk, dut.aresetn, False, byte_lanes=1)
        for kind, prefix in ((AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis"))
    )
    for end in (source, sink):
        end.log.setLevel(logging.ERROR)
    dut.aresetn.value = 0
    await ClockCycles(dut.aclk, 4)
    dut.aresetn.value = 1
    beats = json.loads(Path("beats.json").read_text())
    wall, processor = time.perf_counter(), time.process_time()
    await source.send(beats)
    frame = await sink.recv()
    times = {"wall": time.perf_counter() - wall, "processor": time.process_time() - processor}
    Path("answer.json").write_text(json.dumps(times | {"beats": list(frame.tdata)}))
