"""Checking the core round a physical reservoir, under cocotb, in a loop with a simulated device.

The bench records both converters' pins in every clock. The host then masks the same inputs and reads out
the same ADC samples, and every bit must agree.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hwres.cosim.physical_script import Trial, load, save
from hwres.engine import Runner
from hwres.files import PathName
from hwres.fixed import Program
from hwres.graph.netlist import Integers, Reals
from hwres.graph.validity import ensure
from hwres.physical.delay import Converters, DelayReservoir
from hwres.physical.fpga import Loop
from hwres.progress import log
from hwres.schedule.layout import Layout, Layouts
from hwres.schedule.registers import parameter_writes

MAX_CLOCKS = 20_000_000
_RANDOM_CLOCKS, _TRIAL_STEPS = 20_000, 12


@dataclass(frozen=True, eq=False)
class LoopVerdict:
    """`outputs` are the core's, in the target's units, and `nodes` are what it read from the ADC."""

    passed: bool
    message: str
    mismatches: int
    samples: int
    cycles: int
    latency: int | None
    simulator: str
    outputs: Reals
    nodes: Reals


class _Case(NamedTuple):
    """What the host needs to judge a trial."""

    name: str
    codes: Integers
    delay: int
    program: Program


def cosim_loop(
    loop: Loop,
    inputs: ArrayLike | None = None,
    device: DelayReservoir | None = None,
    *,
    rtl: PathName | None = None,
    name: str | None = None,
    simulator: str | None = None,
    seed: int = 0,
) -> LoopVerdict:
    """Feed `inputs`, or random ones, at full rate; then more with stalls, another delay and other weights.

    The core is exported from `loop`, or is the one that lies in `rtl`.
    """
    from hwres.cosim.simulator import simulate
    from hwres.cosim.tools import default_simulator
    from hwres.export.manifest import read_manifest

    simulator, random = simulator or default_simulator(), np.random.default_rng(seed)
    cases = _cases(loop, inputs, random)
    with tempfile.TemporaryDirectory(prefix="hwres-") as scratch:
        manifest = read_manifest(rtl, name) if rtl else loop.export(scratch)[1]
        ensure("physical" in manifest, f"the core in {rtl} has no converters: check it with hwres cosim")
        trials = [_trial(loop, manifest, case, device or DelayReservoir(), random) for case in cases]
        save(scratch, trials)
        log.info(
            "simulating %s clocks with %s", f"{len(cases[0].codes) * loop.gathering.period:,}", simulator
        )
        sources = [Path(rtl or scratch, file) for file in manifest["files"]]
        simulate(sources, manifest["top"], "hwres.cosim.physical", scratch, simulator)
        trials = load(scratch)
    found = [
        (count, f"Mismatch {case.name}: {text}.")
        for case, trial in zip(cases, trials, strict=True)
        for count, text in _findings(loop, manifest, case, trial)
    ]
    first, model = trials[0], loop.model
    outputs = nodes = np.empty((0, 0))
    if not first.fault and len(first.taken) == len(first.sent):
        outputs = model.decode(_unpacked(first.received[0], Layouts.of(model).outputs))
        nodes = model.inputs[0].decode(_gathered(loop, manifest, cases[0], first))
    return LoopVerdict(
        passed=not found,
        message=found[0][1] if found else "The core's DAC codes and outputs equal the host's in every bit.",
        mismatches=sum(count for count, _ in found),
        samples=len(cases[0].codes),
        cycles=len(first.dac),
        latency=first.given[0] - first.taken[0] if first.given and first.taken else None,
        simulator=simulator,
        outputs=outputs,
        nodes=nodes,
    )


def _cases(loop: Loop, inputs: ArrayLike | None, random: np.random.Generator) -> list[_Case]:
    from hwres.cosim.episodes import random_codes

    def drawn(steps: int) -> Integers:
        return random_codes(loop.drive.masking.program, steps, random)[:, :-1]

    program, period = loop.model.program, loop.gathering.period
    codes = drawn(max(_RANDOM_CLOCKS // period, 8)) if inputs is None else loop.drive.encode(inputs)
    ensure(len(codes), "there are no samples to simulate")
    ensure(
        len(codes) * period <= MAX_CLOCKS, f"more than {MAX_CLOCKS:,} clocks: pick fewer steps with --rows"
    )
    reloaded = program.with_parameters({name: values[::-1] for name, values in program.parameters.items()})
    other_delay = (loop.adc_delay + period + 3) % (loop.max_adc_delay + 1)
    return [
        _Case("at full rate", codes, loop.adc_delay, program),
        _Case("with stalls, another ADC_DELAY and other weights", drawn(_TRIAL_STEPS), other_delay, reloaded),
    ]


def _trial(
    loop: Loop, manifest: dict[str, Any], case: _Case, device: DelayReservoir, random: np.random.Generator
) -> Trial:
    gathering, steps = loop.gathering, len(case.codes)
    beats = [
        int.from_bytes(beat.tobytes(), "little")
        for beat in Layout.of_ports(loop.drive.ports).pack(case.codes)
    ]
    sent = list(zip(beats, (random.random(steps) < 0.2).tolist(), strict=True))
    converters = Converters(device, loop.drive, gathering.adc, case.delay, int(random.integers(1 << 32)))
    clocks = (steps + 2) * gathering.period + manifest["latency"] + case.delay + 100
    if case.program is loop.model.program:
        return Trial(converters, sent, clocks)
    writes = [(gathering.register.address, case.delay), *parameter_writes(case.program)]
    return Trial(converters, sent, 50 * clocks + 2000 * len(writes), writes, pause=2 * gathering.period)


def _findings(loop: Loop, manifest: dict[str, Any], case: _Case, trial: Trial) -> Iterator[tuple[int, str]]:
    """Each thing that is wrong: in how many places, and the first of them."""
    if trial.fault or len(trial.taken) != len(trial.sent):
        yield 1, trial.fault or f"{len(trial.taken)} beats were taken, and {len(trial.sent)} came out"
        return
    drive, layouts, nodes = loop.drive, Layouts.of(loop.model), _gathered(loop, manifest, case, trial)
    played = drive.dac.from_bus(np.take(trial.dac, _clocks(loop, manifest, trial), mode="clip"))
    yield from _differences(
        "dac_data, clock", played, np.repeat(drive.masked(case.codes), drive.hold, axis=1)
    )
    streams = [("m_axis", layouts.outputs, None), ("m_axis_state", layouts.states, case.program.states)]
    lasts = np.array([last for _, last in trial.sent], int)
    for beats, (bus, layout, wires) in zip(trial.received, streams, strict=False):
        wanted = Runner(case.program).run(nodes, wires).values
        yield from _differences(f"{bus}_tdata, channel", _unpacked(beats, layout), wanted)
        yield from _differences(f"{bus}_tlast", np.array([last for _, last in beats], int), lasts)
    if not trial.pause:
        latency, period = manifest["latency"] + case.delay, manifest["cycles_per_sample"]
        yield from _differences("the latency", np.subtract(trial.given, trial.taken), latency)
        yield from _differences("the time to the next step", np.diff(trial.taken), period)


def _differences(what: str, found: Integers, wanted: ArrayLike) -> Iterator[tuple[int, str]]:
    stated = np.broadcast_to(wanted, found.shape)
    if len(wrong := np.argwhere(found != stated)):
        step, *at = first = tuple(wrong[0])
        yield (
            len(wrong),
            f"in step {step}, {' '.join([what, *map(str, at)])} is {found[first]}, not {stated[first]}",
        )


def _clocks(loop: Loop, manifest: dict[str, Any], trial: Trial) -> Integers:
    """The clocks in which each step is on the DAC."""
    first: int = manifest["physical"]["dac_latency"]
    return np.add.outer(np.array(trial.taken, np.int64), first + np.arange(loop.gathering.period))


def _gathered(loop: Loop, manifest: dict[str, Any], case: _Case, trial: Trial) -> Integers:
    samples = np.take(trial.adc, _clocks(loop, manifest, trial) + case.delay, mode="clip")
    return loop.gathering(loop.gathering.adc.from_bus(samples))


def _unpacked(beats: list[tuple[int, bool]], layout: Layout) -> Integers:
    data = b"".join(word.to_bytes(layout.width // 8, "little") for word, _ in beats)
    return layout.unpack(np.frombuffer(data, np.uint8).reshape(len(beats), -1))
