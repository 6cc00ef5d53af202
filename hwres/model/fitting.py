"""From data to a model."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hwres.data import Dataset
from hwres.data.causality import check_lead
from hwres.data.outliers import check_arrays
from hwres.errors import InputError
from hwres.families import custom, trait
from hwres.families.settings import CUSTOM, WITHOUT_DEGREE, Settings
from hwres.graph.netlist import Graph, Reals
from hwres.model import scaling
from hwres.model.adaptive import fit_adaptive
from hwres.model.arrays import Data, as_dataset, labelled
from hwres.model.delay import with_delay
from hwres.model.model import Model
from hwres.model.predistortion import Bench, predistorter
from hwres.model.repeats import is_slow, rest_level
from hwres.model.scaling import FrontEnd
from hwres.model.selection import best_model
from hwres.model.splitting import Training, default_washout, hold_out
from hwres.model.tasks import Task, check_task, tasks_for
from hwres.model.verdict import judged
from hwres.model.washout import settled
from hwres.readout import one_thread


@one_thread
def fit(
    inputs: Data,
    targets: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    reservoir: Graph | None = None,
    bench: Bench | Callable[[np.ndarray], ArrayLike] | None = None,
    through: Model | None = None,
    **settings: Any,
) -> Model:
    """Fit a model to a `Dataset`, or to arrays shaped time by channel.

    The keywords are those of `Settings`. `labels`, in place of `targets`, makes a classifier. `reservoir`
    is a graph of your own, from inputs in [-1, 1) to states, in place of a family's. The score on the
    held-out data is in `model.details["score"]`.

    With `inverse`, a predistorter can be trained on a `bench`, or `through` a model of the device. The inputs
    are then the wanted signal, and there are no targets.
    """
    if unknown := sorted(settings.keys() - {field.name for field in fields(Settings)}):
        raise InputError(f"fit has no setting {unknown[0]!r}")
    if reservoir:
        settings.setdefault("family", CUSTOM)
    chosen = Settings.of(settings)
    if chosen.family == CUSTOM and reservoir is None:
        raise InputError("a custom family needs its graph, as `reservoir`")
    if chosen.degree is not None and chosen.family in WITHOUT_DEGREE:
        raise InputError(f"--degree has no effect on the {chosen.family} family")
    if bench is not None or through is not None:
        if targets is not None or labels is not None:
            raise InputError("a bench, or a model to train through, needs only the wanted signal")
        return predistorter(inputs, partial(fit, reservoir=reservoir, **settings), chosen, bench, through)
    if labels is not None and (targets is not None or isinstance(inputs, Dataset)):
        raise InputError("labels take the place of targets: give one or the other")
    dataset = as_dataset(inputs, targets) if labels is None else labelled(inputs, labels)  # type: ignore[arg-type]
    settings = with_delay(dataset, settings)
    chosen = Settings(**settings)
    if chosen.pooling != Settings.pooling and not dataset.frames:
        raise InputError("--pooling is for a classifier of sequences: add --label and --sequence")
    if chosen.adaptive:
        return fit_adaptive(dataset, chosen, partial(fit, reservoir=reservoir, **settings))
    training, starts = hold_out(dataset, chosen.test, paths=not trait(chosen.family, "FADES", True))
    for u, y in () if isinstance(inputs, Dataset) else zip(training.inputs, training.targets, strict=True):
        check_arrays(u, y)
    tasks, models, refusals = tasks_for(dataset, training, chosen, fit), [], []
    for task in tasks:
        try:
            models.append((task, _fit_task(task, training, reservoir, settings.get("delay"))))
        except InputError as refusal:  # the budget may allow another variant
            refusals.append(refusal)
    if not models:
        raise refusals[0]
    task, model = (
        models[0] if len(models) == 1 else max(models, key=lambda pair: pair[0].merit(pair[1], training))
    )
    return judged(model, task.examples(dataset), training, starts)


def _fit_task(task: Task, recorded: Training, reservoir: Graph | None, delay: int | None) -> Model:
    settings = task.settings
    check_task(recorded, settings)
    training = task.training_data(recorded)
    fades = trait(settings.family, "FADES", True)
    if fades and not settings.closed_loop:
        check_lead(training, delay)
    learns_start = trait(settings.family, "LEARNS_START", False) or custom.has_unknowns(reservoir)
    learns_start &= not (training.frames or training.ahead or settings.closed_loop)
    slow = learns_start and is_slow(training.targets)
    rest = rest_level(training.inputs, training.targets) if learns_start else None
    front = _front_end(training, settings, rest, learns_start, fades, slow)

    def train(washout: int) -> Model:
        return best_model(
            training, replace(task, settings=replace(settings, washout=washout)), front, reservoir, slow
        )

    if settings.washout is not None or not fades or training.frames or rest is not None or slow:
        return train(settings.washout or 0)
    return settled(train, training, default_washout(training), dear=learns_start)


def _front_end(
    training: Training, settings: Settings, rest: Reals | None, learns_start: bool, fades: bool, slow: bool
) -> FrontEnd:
    """A reservoir starts as if its input had been 0 for ever, and an integrator is still only there.

    So where it matters, that is the level at which the recordings start at rest, or else the data's own zero.
    """
    inputs = training.seen(training.inputs)
    centre, half = scaling.extent(inputs, False, near=0)
    reach = 1 if learns_start else 0 if fades else 2
    zero = np.where(np.abs(centre) <= reach * half, 0, np.nan)
    zero = zero if rest is None else np.where(np.isnan(rest), zero, rest)
    names = scaling.channel_names(training.input_names, len(zero), "u")
    headroom = scaling.SLOW_HEADROOM if slow else scaling.INPUT_HEADROOM
    front = scaling.front_end(inputs, names, training.complex, settings, zero, headroom)
    low, high = front.ranges.T
    if not ((centre + half > low) & (centre - half < high)).any():
        raise InputError(
            f"every input sample lies outside the core's range of {low[0]:g} to {high[0]:g}, and would be "
            f"clipped: the data run from {centre[0] - half[0]:g} to {centre[0] + half[0]:g}"
        )
    return front
