"""From data to a model, and from a model and new data to a new readout."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from hwres.data import Dataset, expected_of
from hwres.data.causality import lead_warning
from hwres.errors import InputError
from hwres.families import family
from hwres.families.problem import Candidate, Problem
from hwres.families.settings import CUSTOM, Settings
from hwres.fixed import Port
from hwres.fixed.cost import ADDERS_PER_MULTIPLICATION
from hwres.fixed.cycles import has_loop_delay
from hwres.graph.netlist import Graph, Integers, Reals
from hwres.model import scaling, scoring
from hwres.model.arrays import Data, as_dataset, labelled
from hwres.model.assembly import Surroundings
from hwres.model.decision import Coding, codings
from hwres.model.forecasting import NOISE_LEVELS, valid_steps, with_noise
from hwres.model.inverse import inverted, largest_drive, lessons, safe_gain
from hwres.model.limiter import limiter_multiplications
from hwres.model.model import Model
from hwres.model.narrowing import narrowed
from hwres.model.splitting import default_washout, hold_out, segments_of
from hwres.progress import log, progress
from hwres.readout import Grid, Segment, layer, train
from hwres.readout.segments import abridged

_COMPARISON_ROWS = 20_000

# BLAS gives other bits on other thread counts, and a search would amplify the difference.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@one_thread  # type: ignore[untyped-decorator]
def fit(
    inputs: Data,
    targets: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    reservoir: Graph | None = None,
    **settings: Any,
) -> Model:
    """Fit a model to a `Dataset`, or to arrays shaped time by channel.

    The keywords are those of `Settings`. `labels`, in place of `targets`, makes a classifier. `reservoir`
    is a graph of your own, from inputs in [-1, 1) to states, in place of a family's. The score on the
    held-out data is in `model.details["score"]`.
    """
    if unknown := sorted(settings.keys() - {field.name for field in fields(Settings)}):
        raise InputError(f"fit has no setting {unknown[0]!r}")
    if reservoir:
        settings.setdefault("family", CUSTOM)
    chosen = Settings(**settings)
    if chosen.family == CUSTOM and reservoir is None:
        raise InputError("a custom family needs its graph, as `reservoir`")
    dataset = as_dataset(inputs, targets) if labels is None else labelled(inputs, labels)  # type: ignore[arg-type]
    training, starts = hold_out(dataset, chosen.test)
    details = {}
    if chosen.inverse:
        if dataset.classes or chosen.closed_loop:
            raise InputError("--inverse is for the recording of a device, not for labels or a closed loop")
        safe = safe_gain(training)
        gain = complex(chosen.gain or safe)
        peak = chosen.peak or largest_drive(training)
        chosen, details["gain"] = replace(chosen, peak=peak), [gain.real, gain.imag]
        dataset, training = inverted(dataset, gain), lessons(training, gain, peak)
    _check_task(training, chosen)
    fades = _fades(chosen)
    if chosen.washout is None:
        chosen = replace(chosen, washout=default_washout(training) if fades else 0)
    may_lead = fades and not (dataset.classes or _is_forecast(training))
    if may_lead and (warning := lead_warning(training, chosen.delay)):
        log.warning(warning)
    if dataset.classes:
        model = _fit_classifier(training, chosen, reservoir)
    elif chosen.closed_loop:
        model = _fit_forecaster(training, chosen, reservoir)
    else:
        model = _fit(training, chosen, reservoir, None)
    return scored(replace(model, details=model.details | details), dataset, starts)


@one_thread  # type: ignore[untyped-decorator]
def retrain(
    model: Model,
    inputs: Data,
    targets: ArrayLike | None = None,
    *,
    test: float = 0.2,
    washout: int | None = None,
    delay: int | None = None,
    states: Sequence[Integers] | None = None,
) -> Model:
    """A new readout for the same hardware. Output ports are scaled anew, unless they are pinned.

    `states` are the codes that a core gave for these inputs, an array for each recording, to train on in
    place of the model's own.
    """
    changes = {name: value for name, value in (("washout", washout), ("delay", delay)) if value is not None}
    settings = replace(model.settings, test=test, **changes)  # type: ignore[arg-type]
    dataset = model.dataset(inputs, targets)
    model.check_channels(dataset)
    if dataset.classes != model.classes:
        raise InputError(
            "the core's decision is fixed: it needs data with the classes that it was fitted with"
        )
    if settings.fixed_readout:
        raise InputError("this model's readout is fixed in its hardware: fit a new model instead")
    training, starts = hold_out(dataset, test)
    _check_task(training, settings)
    if settings.peak:
        if states is not None:
            raise InputError("an inverse model learns from the device's recording, not from a core's states")
        outputs = model.outputs  # the limiter's constants depend on their scale
        recorded, _ = hold_out(as_dataset(inputs, targets), test)
        training = lessons(recorded, complex(*model.details["gain"]), settings.peak)
    else:
        outputs = _output_ports(training, settings, model.inputs, model.input_range, model.coding)
    if settings.closed_loop and states is None:
        training = with_noise(training, model.details["input_noise"])
    convert = model.coding or partial(scaling.shares, outputs)
    segments = segments_of(training, settings, partial(scaling.shares, model.inputs), convert)
    measured = (
        None if states is None else [codes for codes, start in zip(states, starts, strict=True) if start]
    )
    readout = train(
        model.program, segments, layer.grid_of(model.program), model.mask, measured, alike=bool(model.classes)
    )
    details = model.details | _readout_details(readout.penalties, readout.errors, segments)
    model = replace(model, outputs=outputs, expected=expected_of(dataset), settings=settings, details=details)
    return scored(model.with_shares(readout.rounded, readout.ideal), dataset, starts)


def _check_task(training: Dataset, settings: Settings) -> None:
    if all((y == training.targets[0][0]).all() for y in training.targets):
        raise InputError("the target is constant over the training rows, so there is nothing to learn")
    if training.frames and settings.delay:
        raise InputError("a sequence is decided on its last sample: leave out --delay")
    own_format = settings.output_format not in (None, settings.input_format)
    if settings.closed_loop and (settings.delay or own_format or not _is_forecast(training)):
        raise InputError(
            "a closed loop needs the input one sample ahead as its target (--ahead 1), no delay, "
            "and no output format of its own"
        )


def _fades(settings: Settings) -> bool:
    return settings.family == CUSTOM or getattr(family(settings.family), "FADES", True)


def _is_forecast(dataset: Dataset) -> bool:
    return all(np.array_equal(u[1:], y[:-1]) for u, y in zip(dataset.inputs, dataset.targets, strict=True))


def _output_ports(
    training: Dataset, settings: Settings, inputs: tuple[Port, ...], ranges: Reals, coding: Coding | None
) -> tuple[Port, ...]:
    if coding:
        return (coding.port,)
    if settings.closed_loop:
        return inputs
    names = scaling.channel_names(training.target_names, training.targets[0].shape[1], "y")
    overdrive = scaling.overdrive(training.inputs, ranges, settings)
    return scaling.output_ports(training.targets, names, training.complex, settings, overdrive)


def _fit_classifier(training: Dataset, settings: Settings, reservoir: Graph | None) -> Model:
    """Of the codings that the budget allows, the first that decides the training data best."""
    models, refusals = [], []
    for coding in codings(training.classes):
        try:
            models.append(_fit(training, settings, reservoir, coding))
        except InputError as refusal:
            refusals.append(refusal)
    if not models:
        raise refusals[0]
    return max(models, key=lambda model: scoring.score(model, training).accuracy or 0)


def _fit_forecaster(training: Dataset, settings: Settings, reservoir: Graph | None) -> Model:
    models = {level: _fit(with_noise(training, level), settings, reservoir, None) for level in NOISE_LEVELS}
    level = max(models, key=lambda level: valid_steps(models[level], training))
    return replace(models[level], details=models[level].details | {"input_noise": level})


def _fit(training: Dataset, settings: Settings, reservoir: Graph | None, coding: Coding | None) -> Model:
    names = scaling.channel_names(training.input_names, training.inputs[0].shape[1], "u")
    front = scaling.front_end(training.inputs, names, training.complex, settings, _fades(settings))
    outputs = _output_ports(training, settings, front.ports, front.ranges, coding)
    surroundings = Surroundings(front, outputs, expected_of(training), settings, coding)
    segments = segments_of(training, settings, front, coding or partial(scaling.shares, outputs))
    problem = Problem(segments, settings, training.complex and not coding)
    if settings.inverse and settings.budget:
        limiter = limiter_multiplications(len(outputs), training.complex)
        problem = problem.with_settings(budget=max(settings.budget - limiter, 1))
    proposed = [Candidate(reservoir)] if reservoir else family(settings.family).propose(problem)
    best, grid = _best(surroundings, proposed, segments), surroundings.grid
    if settings.margin is not None:
        best, grid = narrowed(surroundings, best, segments)
    model = _trained(surroundings, best, segments, grid)
    if refusal := _refusal(model):
        raise InputError(refusal)
    return model


def _best(
    surroundings: Surroundings, proposed: Iterable[Candidate], segments: Sequence[Segment]
) -> Candidate:
    candidates = list(proposed)
    if len(candidates) == 1:
        return candidates[0]
    sample = abridged(segments, _COMPARISON_ROWS)

    def rank(candidate: Candidate) -> tuple[int, float]:
        model = _trained(surroundings, candidate, sample, surroundings.grid)
        return model.cost.multiplications + 1 if _refusal(model) else 0, model.details["validation_nmse"]

    return min(progress(candidates, "comparing reservoirs"), key=rank)


def _trained(
    surroundings: Surroundings, candidate: Candidate, segments: Sequence[Segment], grid: Grid
) -> Model:
    if len(candidate.graph.inputs) != len(surroundings.front.ports):
        raise InputError(
            f"the reservoir takes {len(candidate.graph.inputs)} inputs, which the data do not have"
        )
    program = surroundings.quantized(candidate.graph)
    everything = np.ones((segments[0][:1].targets.shape[1], len(program.states)), bool)
    mask = everything if candidate.mask is None else candidate.mask
    readout = train(program, segments, grid, mask, alike=surroundings.coding is not None)
    scales = layer.state_scales(program)
    model = surroundings.around(candidate.graph, scales, mask, readout.rounded, readout.ideal, grid)
    return replace(
        model, details=candidate.details | _readout_details(readout.penalties, readout.errors, segments)
    )


def _readout_details(penalties: Reals, errors: Reals, segments: Sequence[Segment]) -> dict[str, Any]:
    variance = np.vstack([segment.targets for segment in abridged(segments, _COMPARISON_ROWS)]).var(axis=0)
    return {
        "penalties": penalties.tolist(),
        "validation_nmse": float(errors.sum() / max(variance.sum(), 1e-300)),
    }


def _refusal(model: Model) -> str | None:
    """Why a model is not what was asked for, if it is not."""
    budget, delay = model.settings.budget, model.settings.loop_delay
    if budget is not None and not model.cost.within(budget):
        return (
            f"this model needs {model.cost.multiplications:,} multiplications and {model.cost.adders:,} "
            f"adders, but the budget allows {budget:,} and {ADDERS_PER_MULTIPLICATION * budget:,}: "
            "raise it, or use fewer units"
        )
    if delay > 1 and not has_loop_delay(model.program, delay):
        return (
            f"this model's loops cannot have a loop delay of {delay}; the grown and sparse SAS families' can"
        )
    return None


def scored(model: Model, dataset: Dataset, starts: list[int]) -> Model:
    """The model with its score on the rows from `starts`, or on all if none was held out."""
    held_out = any(start < len(u) for start, u in zip(starts, dataset.inputs, strict=True))
    score = scoring.score(model, dataset, starts if held_out else None)
    scored_on = "held-out data" if held_out else "training data"
    return replace(model, details=model.details | {"score": score.as_dict(), "scored_on": scored_on})
