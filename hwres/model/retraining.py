"""From a model and new data to a new readout."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

from numpy.typing import ArrayLike

from hwres.data import Dataset, Expected, expected_of
from hwres.data.pace import Pace
from hwres.families import trait
from hwres.families.settings import Settings
from hwres.fixed import Port
from hwres.graph.netlist import Integers
from hwres.model import scaling
from hwres.model.arrays import Data, as_dataset
from hwres.model.fitting import fit
from hwres.model.model import Model
from hwres.model.selection import readout_details
from hwres.model.splitting import Training, default_washout, hold_out, segments_of
from hwres.model.tasks import Task, check_task, task_of
from hwres.model.verdict import judged
from hwres.model.washout import SETTLING, settled
from hwres.progress import log
from hwres.readout import layer, one_thread, train

_OF_THE_FIT = "linear_nmse", "captures", "through"  # details that a new readout outdates
_LEAST_USE = 1 / 8  # targets that need less of a port's range than this get a finer one


@one_thread
def retrain(
    model: Model,
    inputs: Data,
    targets: ArrayLike | None = None,
    *,
    test: float = Settings.test,
    washout: int | None = None,
    delay: int | None = None,
    states: Sequence[Integers] | None = None,
) -> Model:
    """A new readout for the same hardware. The outputs keep their scale, unless the targets need another.

    `states` are the codes that a core gave for these inputs, an array for each recording, to train on in
    place of the model's own.
    """
    model.check_reloadable()
    changes = {name: value for name, value in (("washout", washout), ("delay", delay)) if value is not None}
    settings = replace(model.settings, test=test, **changes)  # type: ignore[arg-type]
    dataset = model.dataset(inputs, targets)
    model.check_channels(dataset)
    recorded = replace(as_dataset(inputs, targets), complex=dataset.complex) if settings.inverse else dataset
    training, starts = hold_out(recorded, test, paths=not trait(settings.family, "FADES", True))
    check_task(training, settings)
    task = task_of(model, training, settings, fit)
    # An inverse does not train on what a core was fed, and its limiter depends on the ports' scale.
    if settings.inverse:
        states, outputs = None, model.outputs
    else:
        outputs = _output_ports(model, training, task)
    training = task.training_data(training) if states is None else training
    convert = task.readout_targets(outputs)
    loss = task.loss(model.input_range, outputs)
    measured = None if states is None else list(compress(states, starts))
    grid, expected = layer.grid_of(model.program), _still_expected(model.expected, dataset)

    def trained(skipped: int) -> Model:
        final = replace(settings, washout=skipped)
        segments = segments_of(training, final, partial(scaling.shares, model.inputs), convert)
        if loss and measured is None:
            readout = loss.readout(model.program, segments, grid, model.mask, None)
        else:
            readout = train(model.program, segments, grid, model.mask, measured, decides=bool(model.classes))
        details = {
            name: value for name, value in model.details.items() if name not in (SETTLING, *_OF_THE_FIT)
        }
        details |= readout_details(readout.penalties, readout.errors, segments)
        renewed = replace(model, outputs=outputs, expected=expected, settings=final, details=details)
        return renewed.with_shares(readout.rounded, readout.ideal)

    if washout is None and SETTLING in model.details:
        # The new readout has a memory of its own, and the new recordings a length.
        return judged(settled(trained, training, default_washout(training)), dataset, training, starts)
    return judged(trained(settings.washout or 0), dataset, training, starts)


def _output_ports(model: Model, training: Training, task: Task) -> tuple[Port, ...]:
    """The old scales if they serve, since a host that only loads the new weights still decodes by them."""
    fresh = task.output_ports(training, model.inputs, model.input_range)
    pairs = list(zip(model.outputs, fresh, strict=True))
    if all(_serves(old, new) for old, new in pairs):
        return tuple(replace(old, name=new.name) if training.target_names else old for old, new in pairs)
    log.warning("these targets need another output scale: export again, so that the host decodes by it")
    return fresh


def _serves(old: Port, new: Port) -> bool:
    """Whether `old` holds the targets for which `new` was made, with as much headroom as an input has."""
    reach = new.full_scale * scaling.INPUT_HEADROOM / scaling.OUTPUT_HEADROOM
    holds = abs(new.offset - old.offset) + reach <= old.full_scale
    return holds and new.full_scale >= _LEAST_USE * old.full_scale


def _still_expected(old: Expected, dataset: Dataset) -> Expected:
    """Bare arrays have no names and no rate, but files must still be read as the hardware's inputs were."""
    new = expected_of(dataset)
    return replace(
        new,
        input_names=new.input_names or old.input_names,
        target_names=new.target_names or old.target_names,
        input_units=new.input_units or old.input_units,
        target_units=new.target_units or old.target_units,
        **Pace.best([new.pace, old.pace])._asdict(),
    )
