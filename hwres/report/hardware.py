"""The core: exported once, then simulated and, for a named device, synthesised."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from hwres import synth
from hwres.cosim import Verdict, cosim
from hwres.errors import CheckError
from hwres.export import export
from hwres.export.manifest import Manifest
from hwres.graph.netlist import Reals
from hwres.model import Model
from hwres.schedule import CoreOptions

DEFAULT_DEVICE = "ecp5-85"
MAX_PARALLEL, FOLDED_ONTO = 512, 8  # a larger parallel core fits few chips, and takes minutes to simulate
MAX_SAMPLES, MAX_CLOCKS, LEAST_SAMPLES = 2000, 100_000, 16


@dataclass(frozen=True, eq=False)
class Hardware:
    """None is a step that was not run. `refusal` is why a synthesis that was asked for gave no figures."""

    manifest: Manifest
    estimate: synth.Estimate
    verdict: Verdict | None
    synthesis: synth.Report | None
    refusal: str | None


def examine(
    model: Model,
    recordings: Sequence[Reals],
    options: CoreOptions | None,
    device: str | synth.Device | None,
    simulate: bool,
    simulator: str | None,
) -> Hardware:
    if options is None and model.cost.multiplications > MAX_PARALLEL:
        options = CoreOptions(multipliers=FOLDED_ONTO)
    estimate = synth.estimate(model, options, device or DEFAULT_DEVICE)
    verdict = synthesis = refusal = None
    with tempfile.TemporaryDirectory(prefix="hwres-") as folder:
        manifest = export(model, folder, estimate.options).manifest
        if simulate:
            samples = min(max(int(MAX_CLOCKS / estimate.cycles_per_sample), LEAST_SAMPLES), MAX_SAMPLES)
            verdict = cosim(model, _first(recordings, samples), rtl=folder, simulator=simulator)
    if device:
        try:
            synthesis = synth.synth(model, device, estimate.options)
        except CheckError as error:
            refusal = str(error)
    return Hardware(manifest, estimate, verdict, synthesis, refusal)


def _first(recordings: Sequence[Reals], samples: int) -> list[Reals]:
    parts = []
    for recording in recordings:
        parts.append(recording[:samples])
        samples -= len(parts[-1])
    return [part for part in parts if len(part)]
