"""The cocotb test of a core round a physical reservoir. It runs trials; the caller judges their records."""

import random
from collections.abc import Iterator
from typing import Any

import cocotb
from cocotb.triggers import FallingEdge, SimTimeoutError, with_timeout

from hwres.cosim.bus import CLOCK_NS, Bus, RefusedError
from hwres.cosim.physical_script import Trial, load, save


@cocotb.test()
async def close_the_loop(dut: Any) -> None:
    trials = load(".")
    bus = Bus(dut)
    dut.adc_data.value = 0
    for trial in trials:
        await bus.reset()
        converters = cocotb.start_soon(_convert(dut, trial))
        try:
            await with_timeout(_play(bus, trial), trial.clocks * CLOCK_NS, "ns")
        except SimTimeoutError:
            trial.fault = "the core stopped answering"
        except (RefusedError, ValueError) as error:  # a ValueError is an unknown value on a bus
            trial.fault = f"on the bus: {error}"
        converters.cancel()
    save(".", trials)


async def _play(bus: Bus, trial: Trial) -> None:
    for address, word in trial.writes:
        await bus.write(address, word)
    if trial.pause:
        for seed, end in enumerate([bus.source, *bus.sinks]):
            end.set_pause_generator(_pauses(random.Random(seed), trial.pause * (1 + 2 * bool(seed))))
    trial.received = [list(map(tuple, stream)) for stream in await bus.exchange(trial.sent)]  # type: ignore[arg-type]


async def _convert(dut: Any, trial: Trial) -> None:
    """In the middle of each clock, answer the DAC's pins on the ADC's, and note the handshakes."""
    edge = FallingEdge(dut.aclk)
    handshakes = [
        (dut.s_axis_tready, dut.s_axis_tvalid, trial.taken),
        (dut.m_axis_tvalid, dut.m_axis_tready, trial.given),
    ]
    while True:
        await edge
        for first, second, clocks in handshakes:
            if first.value == 1 and second.value == 1:
                clocks.append(len(trial.dac))
        trial.dac.append(dut.dac_data.value.to_unsigned())
        trial.adc.append(trial.device(trial.dac[-1]))
        dut.adc_data.value = trial.adc[-1]


def _pauses(rng: random.Random, longest: int) -> Iterator[bool]:
    while True:
        yield from [rng.random() < 0.5] * rng.randint(1, longest)
