"""Of the reservoirs that a family proposes, the one that validates best, as a trained model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hwres.data import expected_of
from hwres.errors import InputError
from hwres.families import custom, family
from hwres.families.problem import Candidate, Problem
from hwres.fixed.cycles import has_loop_delay
from hwres.fixed.prices import ADDERS_PER_MULTIPLICATION
from hwres.graph.netlist import Graph, Reals
from hwres.model.assembly import ModelTemplate
from hwres.model.loss import Loss
from hwres.model.model import Model
from hwres.model.narrowing import narrowed
from hwres.model.repeats import period
from hwres.model.scaling import FrontEnd
from hwres.model.splitting import Training, segments_of
from hwres.model.tasks import Task
from hwres.progress import progress
from hwres.readout import Grid, Segment, layer, train
from hwres.readout.segments import abridged

_COMPARISON_ROWS = 20_000


def best_model(training: Training, task: Task, front: FrontEnd, reservoir: Graph | None, slow: bool) -> Model:
    settings, outputs = task.settings, task.output_ports(training, front.ports, front.ranges)
    template = ModelTemplate(front, outputs, expected_of(training), task)
    segments = segments_of(training, settings, front, task.readout_targets(outputs))
    problem = Problem(segments, settings, training.complex and not task.coding, slow)
    problem = replace(problem, decides=bool(task.coding) and not training.frames)
    if slow:
        problem = replace(problem, repeats=float(np.mean([len(u) / period(u) for u in training.inputs])))
    loss = task.loss(front.ranges, outputs)
    if settings.budget and (stage := task.stage_multiplications(len(outputs), training.complex)):
        problem = problem.with_settings(budget=max(settings.budget - stage, 1))
    if reservoir:
        proposed = [custom.candidate(reservoir, problem, front.ranges, outputs)]
    else:
        proposed = list(family(settings.family).propose(_posed(problem, loss)))
    sample = segments if slow else abridged(segments, _COMPARISON_ROWS)
    model = _winner(template, proposed, segments, sample, loss)
    if refusal := _refusal(model):
        raise InputError(refusal)
    return replace(model, details=model.details | task.details)


def _posed(problem: Problem, loss: Loss | None) -> Problem:
    """Only a grown reservoir can be trained for a loss; of the others, the readout is.

    A search behind a device is slow, and the first guesses for real signals need the plain targets.
    """
    if loss is None or problem.settings.family != "grown" or problem.settings.options.get("linear"):
        return problem

    problem = replace(problem, floor=loss.floor)

    def behind(each: Loss) -> Problem:
        return replace(problem, segments=tuple(map(each.behind, problem.segments)), frozen=each.graph)

    if not problem.complex:
        return replace(behind(loss), simpler=problem)
    return replace(behind(loss), simpler=behind(Loss.weighted(loss.taps, 2)) if loss.wanted else None)


def _winner(
    template: ModelTemplate,
    candidates: list[Candidate],
    segments: Sequence[Segment],
    sample: Sequence[Segment],
    loss: Loss | None,
) -> Model:
    """Rivals are compared by their bit-exact free run on the validation rows of `sample`."""
    best, grid, margin = candidates[0], template.grid, template.settings.margin
    if len(candidates) > 1:
        rivals = progress(candidates, "comparing reservoirs")
        best, model = min(
            ((rival, _trained(template, rival, sample, grid, loss)) for rival in rivals), key=_rank
        )
        if margin is None and sum(map(len, segments)) == sum(map(len, sample)):
            return model
    if margin is not None:
        best, grid = narrowed(template, best, segments)
    return _trained(template, best, segments, grid, loss)


def _rank(trial: tuple[Candidate, Model]) -> tuple[int, float]:
    """By error; models that are refused come last, the cheapest first."""
    candidate, model = trial
    error = candidate.handicap * model.details["validation_nmse"]
    return model.cost.multiplications + 1 if _refusal(model) else 0, error


def _trained(
    template: ModelTemplate, candidate: Candidate, segments: Sequence[Segment], grid: Grid, loss: Loss | None
) -> Model:
    program = template.quantized(candidate.graph)
    everything = np.ones((segments[0][:1].targets.shape[1], len(program.states)), bool)
    mask, scales = everything if candidate.mask is None else candidate.mask, layer.state_scales(program)
    imitated = None if candidate.weights is None else candidate.weights * np.append(scales, 1)
    if loss:
        readout = loss.readout(program, segments, grid, mask, imitated)
    else:
        readout = train(program, segments, grid, mask, decides=bool(template.task.coding), imitated=imitated)
    model = template.assemble(candidate.graph, scales, mask, readout.rounded, readout.ideal, grid)
    return replace(
        model, details=candidate.details | readout_details(readout.penalties, readout.errors, segments)
    )


def readout_details(penalties: Reals, errors: Reals, segments: Sequence[Segment]) -> dict[str, Any]:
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
