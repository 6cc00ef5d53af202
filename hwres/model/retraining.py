"""From a model and new data to a new readout."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from numpy.typing import ArrayLike

from hwres.data import expected_of
from hwres.errors import InputError
from hwres.graph.netlist import Integers
from hwres.model import scaling
from hwres.model.arrays import Data, as_dataset
from hwres.model.forecasting import with_noise
from hwres.model.inverse import lessons
from hwres.model.model import Model
from hwres.model.scoring import scored
from hwres.model.selection import readout_details
from hwres.model.splitting import hold_out, segments_of
from hwres.model.task import check_task, output_ports_for
from hwres.readout import layer, one_thread, train


@one_thread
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
    model.check_reloadable()
    changes = {name: value for name, value in (("washout", washout), ("delay", delay)) if value is not None}
    settings = replace(model.settings, test=test, **changes)  # type: ignore[arg-type]
    dataset = model.dataset(inputs, targets)
    model.check_channels(dataset)
    if dataset.classes != model.classes:
        raise InputError(
            "the core's decision is fixed: it needs data with the classes that it was fitted with"
        )
    training, starts = hold_out(dataset, test)
    check_task(training, settings)
    if settings.peak:
        states = None  # an inverse's lessons are not the inputs that a core was fed
        outputs = model.outputs  # the limiter's constants depend on their scale
        recorded, _ = hold_out(as_dataset(inputs, targets), test)
        training = lessons(recorded, complex(*model.details["gain"]), settings.peak)
    else:
        outputs = output_ports_for(training, settings, model.inputs, model.input_range, model.coding)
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
    details = model.details | readout_details(readout.penalties, readout.errors, segments)
    model = replace(model, outputs=outputs, expected=expected_of(dataset), settings=settings, details=details)
    return scored(model.with_shares(readout.rounded, readout.ideal), dataset, starts)
