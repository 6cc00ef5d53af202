"""cocotb tests of a reference core's registers, to run with run.py."""

import cocotb
from cocotb.triggers import Combine
from cocotbext.axi import AxiResp

from hwres.cosim.bus import Bus
from hwres.schedule import registers
from hwres.schedule.registers import Command, Control
from rtl.generate import reference_model

PROGRAM = reference_model().program
WEIGHT = registers.PARAMETER_BASE
END = WEIGHT + registers.WORD_BYTES * len(registers.parameter_codes(PROGRAM))


async def started(dut):
    bus = Bus(dut)
    await bus.reset()
    bus.stall(seed=2)
    return bus


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def names_itself(dut):
    bus = await started(dut)
    assert (await bus.read(registers.ID.address)).to_bytes(4, "big") == b"HWR1"
    assert f"{await bus.read(registers.HASH.address):08x}" == PROGRAM.digest[:8]


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def refuses_what_the_map_does_not_allow(dut):
    bus = await started(dut)
    weight = await bus.read(WEIGHT)
    for address in (registers.COMMAND.address, registers.CAPTURE_COUNT.address, WEIGHT - 4, END, 0xFFC):
        assert (await bus.registers.read(address, 4)).resp == AxiResp.SLVERR
    for address, size in ((registers.ID.address, 4), (END, 4), (WEIGHT, 2), (registers.CONTROL.address, 1)):
        assert (await bus.registers.write(address, b"\xff" * size)).resp == AxiResp.SLVERR
    assert await bus.read(WEIGHT) == weight and await bus.read(registers.CONTROL.address) == 0


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def counts_samples_until_told_to_start_again(dut):
    bus = await started(dut)
    await bus.exchange([(0, False)] * 5)
    assert await bus.read(registers.SAMPLES.address) == 5 * (await bus.read(registers.SHAPE.address) & 0xFFFF)
    await bus.write(registers.COMMAND.address, int(Command.ZERO_COUNTERS))
    assert await bus.read(registers.SAMPLES.address) == 0


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def serves_reads_and_writes_that_come_together(dut):
    bus = await started(dut)
    writes = [cocotb.start_soon(bus.write(WEIGHT + 4 * k, (k - 2) % 2**32)) for k in range(4)]
    reads = [cocotb.start_soon(bus.read(registers.ID.address)) for _ in range(4)]
    await Combine(*writes, *reads)
    assert [read.result() for read in reads] == [registers.MAGIC] * 4
    assert [await bus.read(WEIGHT + 4 * k) for k in range(4)] == [2**32 - 2, 2**32 - 1, 0, 1]


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def reset_restores_the_modes_and_keeps_the_parameters(dut):
    bus = await started(dut)
    await bus.write(registers.CONTROL.address, int(Control.BYPASS))
    await bus.write(WEIGHT, 0x7FFFF123)  # only the low 12 bits exist
    await bus.reset()
    assert await bus.read(registers.CONTROL.address) == 0 and await bus.read(WEIGHT) == 0x123
