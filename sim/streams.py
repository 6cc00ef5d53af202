"""cocotb tests of a reference core's streams, to run with run.py and to copy for a core of your own."""

import os

import cocotb
import numpy as np

from hwres.cosim.bus import Bus
from hwres.schedule import registers
from hwres.schedule.layout import Layouts
from rtl.generate import CORES, reference_model

MODEL = reference_model()
LAYOUTS = Layouts.of(MODEL, CORES[os.environ["CORE"]].samples_per_clock)
SWEEP = np.sin(np.arange(120) ** 2 / 50)[:, None]


async def answer(bus, inputs):
    """The core's outputs for these inputs, both in their own units."""
    beats = LAYOUTS.inputs.pack(MODEL.encode(inputs))
    (received,) = await bus.exchange((int.from_bytes(beat, "little"), False) for beat in beats)
    data = [list(beat.data.to_bytes(LAYOUTS.outputs.width // 8, "little")) for beat in received]
    return MODEL.decode(LAYOUTS.outputs.unpack(np.array(data, np.uint8)))


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def equals_the_model_under_stalls(dut):
    bus = Bus(dut)
    await bus.reset()
    bus.stall(seed=1)
    assert np.array_equal(await answer(bus, SWEEP), MODEL.run(SWEEP))


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def switches_its_readout_between_two_samples(dut):
    other = MODEL.with_readout([[-0.3, 0.8, 0.1, -0.6]], [0.0])
    bus = Bus(dut)
    await bus.reset()
    before = await answer(bus, SWEEP[:60])
    for address, word in registers.parameter_writes(other.program):
        await bus.write(address, word)
    after = await answer(bus, SWEEP[60:])
    assert await bus.read(registers.SWITCHED_AT.address) == 60
    assert np.array_equal(before, MODEL.run(SWEEP)[:60])
    assert np.array_equal(after, other.run(SWEEP)[60:])
