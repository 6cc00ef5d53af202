"""What a model is for: the data that it learns from, its loss, its last stage, and how rivals compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from hwres.data import Dataset
from hwres.data.causality import is_forecast
from hwres.errors import InputError
from hwres.families.settings import Curve, Settings
from hwres.fixed import Port
from hwres.graph import Builder, Netlist, Signal
from hwres.graph.netlist import Reals
from hwres.model import scaling
from hwres.model.decision import Coding, codings
from hwres.model.feedback import with_feedback
from hwres.model.forecasting import NOISE_LEVELS, valid_steps, with_noise
from hwres.model.inverse import inverted, largest_drive, safe_gain
from hwres.model.limiter import add_limiter, limiter_multiplications
from hwres.model.loss import Loss
from hwres.model.model import Model
from hwres.model.predistortion import Ideal
from hwres.model.predistortion.simulated import Simulated, lessons
from hwres.model.repeats import is_slow
from hwres.model.scoring import score
from hwres.model.splitting import Training
from hwres.model.stream import pieces
from hwres.model.weighting import WEIGHTING, keeping_power, occupied, taps_for, with_filter

AnyNetlist = TypeVar("AnyNetlist", bound=Netlist)
Fitter = Callable[..., Model]  # `fit`, with which an inverse makes its model of the device


@dataclass(frozen=True, eq=False)
class Task:
    """Regression: to give the targets. The other tasks change what they need to.

    `taps` are the filter that weighs the error, if there is one.
    """

    settings: Settings
    taps: Reals | None = field(default=None, kw_only=True)

    @property
    def details(self) -> dict[str, Any]:
        """What a model has to remember of its task."""
        return {} if self.taps is None else {WEIGHTING: self.taps.tolist()}

    @property
    def coding(self) -> Coding | None:
        return None

    def examples(self, dataset: Dataset) -> Dataset:
        """A recording as the model is scored on it."""
        return dataset

    def training_data(self, training: Training) -> Training:
        return training

    def output_ports(self, training: Training, inputs: tuple[Port, ...], ranges: Reals) -> tuple[Port, ...]:
        names = scaling.channel_names(training.target_names, training.targets[0].shape[1], "y")
        overdrive = scaling.overdrive(training.seen(training.inputs), ranges, self.settings)
        if self.settings.family == "grown" and is_slow(training.targets):  # it may wander much further
            overdrive = max(overdrive, scaling.SLOW_HEADROOM)
        return scaling.output_ports(
            training.seen(training.targets), names, training.complex, self.settings, overdrive
        )

    def readout_targets(self, outputs: Sequence[Port]) -> Callable[[Reals], Reals]:
        return partial(scaling.shares, outputs)

    def loss(self, ranges: Reals, outputs: Sequence[Port]) -> Loss | None:
        """None for the plain error. `ranges` are the inputs that a reservoir sees as -1 and 1."""
        return None if self.taps is None else Loss.weighted(self.taps, len(outputs))

    def stage_multiplications(self, channels: int, paired: bool) -> int:
        return 0

    def add_stage(self, g: Builder, readout: Signal, outputs: Sequence[Port], data: Any) -> Signal:
        """The model's outputs. `data` says whether it takes `frames`, and `complex` pairs."""
        return readout

    def closed(self, netlist: AnyNetlist) -> AnyNetlist:
        return netlist

    def merit(self, model: Model, training: Training) -> Any:
        """Of the models of a task's variants, the one with the most is kept."""
        return 0


@dataclass(frozen=True, eq=False)
class Classification(Task):
    codes: Coding

    @property
    def coding(self) -> Coding:
        return self.codes

    def output_ports(self, training: Training, inputs: tuple[Port, ...], ranges: Reals) -> tuple[Port, ...]:
        return (self.codes.port,)

    def readout_targets(self, outputs: Sequence[Port]) -> Callable[[Reals], Reals]:
        return self.codes

    def add_stage(self, g: Builder, readout: Signal, outputs: Sequence[Port], data: Any) -> Signal:
        return self.codes.add_to(
            g, readout, self.settings.bits, data.frames and self.settings.pooling == "mean"
        )

    def merit(self, model: Model, training: Training) -> Any:
        return score(model, training).accuracy or 0


@dataclass(frozen=True, eq=False)
class Forecast(Task):
    noise: float

    @property
    def details(self) -> dict[str, Any]:
        return {"input_noise": self.noise}

    def training_data(self, training: Training) -> Training:
        return with_noise(training, self.noise)

    def output_ports(self, training: Training, inputs: tuple[Port, ...], ranges: Reals) -> tuple[Port, ...]:
        return inputs

    def closed(self, netlist: AnyNetlist) -> AnyNetlist:
        return with_feedback(netlist)

    def merit(self, model: Model, training: Training) -> Any:
        return valid_steps(model, training)


@dataclass(frozen=True, eq=False)
class Inverse(Task):
    """It learns the `lessons`, in front of a model of the `device` if there is one."""

    gain: complex
    peak: float
    lessons: Training
    device: Simulated | None

    @property
    def details(self) -> dict[str, Any]:
        return super().details | {"gain": [self.gain.real, self.gain.imag]}

    def examples(self, dataset: Dataset) -> Dataset:
        return inverted(dataset, self.gain)

    def training_data(self, training: Training) -> Training:
        return self.lessons

    def loss(self, ranges: Reals, outputs: Sequence[Port]) -> Loss | None:
        if self.device is None:
            return super().loss(ranges, outputs)
        g, taps = Builder(), np.ones(1) if self.taps is None else self.taps
        drive = add_limiter(g, g.input("y", len(outputs)), outputs, self.device.peak, len(outputs) == 2)
        late = self.settings.delay + self.device.model.settings.delay

        def wanted(inputs: Reals) -> Reals:
            values = ranges.mean(axis=1) + np.ptp(ranges, axis=1) / 2 * inputs
            return np.pad(scaling.shares(outputs, values), ((late, 0), (0, 0)))[: len(inputs)]

        floor = self.device.model.details.get("validation_nmse", 0) / 10
        return Loss(taps, with_filter(g, taps, self.device.add_to(g, drive, outputs)), wanted, floor)

    def stage_multiplications(self, channels: int, paired: bool) -> int:
        return limiter_multiplications(channels, paired)

    def add_stage(self, g: Builder, readout: Signal, outputs: Sequence[Port], data: Any) -> Signal:
        return add_limiter(g, readout, outputs, self.peak, data.complex)


def tasks_for(dataset: Dataset, training: Training, settings: Settings, fit: Fitter) -> list[Task]:
    """The variants that are worth trying of what these data and settings ask for."""
    if training.classes and settings.weighting:
        raise InputError("--weighting has no effect on a classifier")
    if settings.inverse:
        if training.classes or settings.closed_loop:
            raise InputError("--inverse is for the recording of a device, not for labels or a closed loop")
        if isinstance(dataset, Ideal):
            gain, peak, device = dataset.gain, dataset.peak, dataset.device
            taught = inverted(training, gain)
        else:
            safe, peak = safe_gain(training), settings.peak or largest_drive(training)
            gain = complex(settings.gain or safe)
            taught, device = lessons(training, gain, peak, fit)
        in_front = device is not None or isinstance(dataset, Ideal)
        leaks = in_front and occupied(taught.inputs) is not None
        taps = _taps(settings.weighting or ("adjacent" if leaks else None), taught)
        return [Inverse(replace(settings, peak=peak), gain, peak, taught, device, taps=taps)]
    if training.classes:
        return [Classification(settings, coding) for coding in codings(training, settings.delay)]
    if settings.closed_loop:
        return [Forecast(settings, level) for level in NOISE_LEVELS]
    return [Task(settings, taps=_taps(settings.weighting, training))]


def _taps(weighting: str | Curve | None, training: Training) -> Reals | None:
    if weighting in (None, "flat"):
        return None
    taps = taps_for(weighting, training.inputs, training.sample_interval)
    return keeping_power(taps, max(training.targets, key=len))


def task_of(model: Model, training: Training, settings: Settings, fit: Fitter) -> Task:
    """The task that a model was fitted for, on new data."""
    taps = np.array(model.details[WEIGHTING], float) if WEIGHTING in model.details else None
    if settings.peak:
        gain = complex(*model.details["gain"])
        return Inverse(settings, gain, settings.peak, *lessons(training, gain, settings.peak, fit), taps=taps)
    if model.coding:
        return Classification(settings, model.coding)
    return (
        Forecast(settings, model.details["input_noise"])
        if settings.closed_loop
        else Task(settings, taps=taps)
    )


def check_task(training: Dataset, settings: Settings) -> None:
    for side, arrays in (("target", training.targets), ("input", training.inputs)):
        if is_constant(arrays):
            raise InputError(f"the {side} is constant over the training rows, so there is nothing to learn")
    if training.frames and settings.delay:
        raise InputError("a sequence is decided on its last sample: leave out --delay")
    own_format = settings.output_format not in (None, settings.input_format)
    if settings.closed_loop and (
        settings.delay or own_format or not all(map(is_forecast, training.inputs, training.targets))
    ):
        raise InputError(
            "a closed loop needs the input one sample ahead as its target (--ahead 1), no delay, "
            "and no output format of its own"
        )


def is_constant(arrays: Sequence[Reals]) -> bool:
    return all((a[rows] == arrays[0][0]).all() for a in arrays for rows in pieces(len(a), a.shape[1]))
