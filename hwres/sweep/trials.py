"""The work of one trial. It takes and gives values, never paths, so a worker needs no shared disk."""

import tempfile
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from hwres.data import Dataset
from hwres.errors import CheckError, InputError
from hwres.model import Model, fit, load_model
from hwres.model.splitting import VALIDATION_SHARE
from hwres.schedule import CoreOptions
from hwres.synth import Device, estimate, synth

VERSION = version("hwres")


class Finding(NamedTuple):
    """A trial's figures, or its `failure`; and from a fit, the model's file."""

    facts: dict[str, Any]
    model: bytes = b""


def attempt(wanted_version: str, trial: Callable[..., Finding], *arguments: Any) -> Finding:
    """A failed check is a finding like any other: trying again would only repeat it."""
    if wanted_version != VERSION:
        raise InputError(f"a worker has hwres {VERSION}, and this sweep needs {wanted_version}")
    _keep_to_one_thread()
    try:
        return trial(*arguments)
    except CheckError as verdict:
        return Finding({"failure": str(verdict)})


def fitted(training: Dataset, keywords: dict[str, Any]) -> Finding:
    """`training` has no test rows, so what this fit holds out is the sweep's validation data."""
    keywords = keywords | {"test": VALIDATION_SHARE}
    model = fit(training, **keywords)
    score = model.details["score"]
    if error_of(model) is None:
        raise InputError("the target is constant over the validation rows, so designs cannot be compared")
    facts = {
        "validation_error": error_of(model),
        "states": model.units,
        **model.cost._asdict(),
        **{name: score[name] for name in ("clipped_inputs", "saturations")},
    }
    with tempfile.TemporaryDirectory(prefix="hwres-") as folder:
        model.save(path := Path(folder, "model.hwres"))
        return Finding(facts, path.read_bytes())


def error_of(model: Model) -> float | None:
    """On the rows that it was last scored on: the NMSE, or a classifier's share of wrong decisions."""
    score = model.details["score"]
    error: float | None = 1 - score["accuracy"] if model.classes else score["nmse"]
    return error


def estimated(model: bytes, options: CoreOptions, device: Device) -> Finding:
    core = estimate(_opened(model), options, device)
    facts = asdict(core.resources) | {
        "cycles_per_sample": core.cycles_per_sample,
        "latency": core.latency,
        "samples_per_second": core.samples_per_second,
        "resources_from": "estimate",
        "speed_from": "estimate",
    }
    return Finding(facts)


def synthesised(model: bytes, options: CoreOptions, device: Device, route: bool) -> Finding:
    """What was measured, to replace the estimates."""
    report = synth(_opened(model), device, options, route=route)
    facts = asdict(report.resources) | {"resources_from": "synthesis"}
    if report.samples_per_second:
        facts |= {"samples_per_second": report.samples_per_second, "speed_from": "place and route"}
    return Finding(facts)


def _opened(model: bytes) -> Model:
    with tempfile.TemporaryDirectory(prefix="hwres-") as folder:
        (path := Path(folder, "model.hwres")).write_bytes(model)
        return load_model(path)


@cache
def _keep_to_one_thread() -> None:
    """For good: on a worker with several threads, a fit that ends must not unpin BLAS for the others."""
    threadpool_limits(1, "blas")
