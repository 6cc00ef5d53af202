"""What a training set and its settings ask for, in a first fit and in retraining alike."""

from collections.abc import Sequence

import numpy as np

from hwres.data import Dataset
from hwres.errors import InputError
from hwres.families import family
from hwres.families.settings import CUSTOM, Settings
from hwres.fixed import Port
from hwres.graph.netlist import Reals
from hwres.model import scaling
from hwres.model.decision import Coding
from hwres.model.stream import pieces
from hwres.progress import log


def check_task(training: Dataset, settings: Settings) -> None:
    if _is_constant(training.targets):
        raise InputError("the target is constant over the training rows, so there is nothing to learn")
    if _is_constant(training.inputs):
        log.warning(
            "the input is constant over the training rows, so the model can only learn the target's mean"
        )
    if training.frames and settings.delay:
        raise InputError("a sequence is decided on its last sample: leave out --delay")
    own_format = settings.output_format not in (None, settings.input_format)
    if settings.closed_loop and (settings.delay or own_format or not is_forecast(training)):
        raise InputError(
            "a closed loop needs the input one sample ahead as its target (--ahead 1), no delay, "
            "and no output format of its own"
        )


def fades(settings: Settings) -> bool:
    return settings.family == CUSTOM or getattr(family(settings.family), "FADES", True)


def is_forecast(dataset: Dataset) -> bool:
    return all(
        np.array_equal(u[1:][rows], y[:-1][rows])
        for u, y in zip(dataset.inputs, dataset.targets, strict=True)
        for rows in pieces(len(u), u.shape[1])
    )


def _is_constant(arrays: Sequence[Reals]) -> bool:
    return all((a[rows] == arrays[0][0]).all() for a in arrays for rows in pieces(len(a), a.shape[1]))


def output_ports_for(
    training: Dataset, settings: Settings, inputs: tuple[Port, ...], ranges: Reals, coding: Coding | None
) -> tuple[Port, ...]:
    if coding:
        return (coding.port,)
    if settings.closed_loop:
        return inputs
    names = scaling.channel_names(training.target_names, training.targets[0].shape[1], "y")
    overdrive = scaling.overdrive(training.inputs, ranges, settings)
    return scaling.output_ports(training.targets, names, training.complex, settings, overdrive)
