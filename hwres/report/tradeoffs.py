"""What a smaller model would cost in error: fewer multiplications, or shorter words."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hwres.data import Dataset
from hwres.errors import CheckError, InputError
from hwres.families.settings import CUSTOM, MIN_BITS
from hwres.fixed import quantize
from hwres.graph import Op
from hwres.model import Model, fit, retrain
from hwres.model.scoring import scored
from hwres.model.splitting import hold_out
from hwres.progress import progress
from hwres.readout import layer

MAX_ROWS = 100_000
DEFAULT_TEST = 0.2
FRACTIONS = (8, 4, 2)
SHORTEST_WORD = 6


class Point(NamedTuple):
    """`size` is a number of multiplications or of bits. Only a classifier has an `accuracy`."""

    size: int
    nmse: float | None
    accuracy: float | None = None


@dataclass(frozen=True)
class Curve:
    """`method` says how the points were found, or else `not_run` why there are none.

    `own` is the model itself, measured in the same way. `refused` has the sizes that could not be built.
    """

    points: tuple[Point, ...] = ()
    method: str = ""
    own: Point | None = None
    refused: tuple[str, ...] = ()
    not_run: str | None = None


def against_budget(
    model: Model, dataset: Dataset, budgets: Sequence[int] | None, trained_on_all: bool
) -> Curve:
    """The curve that the fit left, or else the family fitted anew at other sizes."""
    settings, size = model.settings, model.cost.multiplications
    if not budgets and "curve" in model.details:
        return Curve(
            tuple(Point(entry["budget"], entry["validation_nmse"]) for entry in model.details["curve"]),
            "Recorded when the reservoir was grown, and not run again: the best net at each budget, on that "
            "fit's validation rows, before its constants were rounded. The dot is the finished model there.",
            Point(size, model.details["validation_nmse"]),
        )
    if settings.family == CUSTOM:
        return Curve(
            not_run="This reservoir is a graph of its maker's, with no family to fit at other sizes."
        )
    if budgets is not None and not budgets:
        return Curve(not_run="It was left out (--no-refit).")
    name, full = ("units", settings.units) if settings.units and not budgets else ("budget", size)
    recent, test, rows = _trial_data(model, dataset)

    def refit(amount: int) -> Point:
        changes: dict[str, Any] = {"units": None, "degree": None, "budget": None, name: amount, "test": test}
        kept = {key: value for key, value in vars(settings).items() if key != "pooling" or model.frames}
        smaller = fit(recent, **kept | changes)
        return _point(smaller.cost.multiplications, smaller)

    method = f"The {settings.family} family was fitted anew at each size, and scored bit-exactly {rows}."
    curve = _curve(budgets or [max(full // fraction, 1) for fraction in FRACTIONS], name, refit, method)
    if trained_on_all or not curve.points:
        return curve
    return replace(curve, own=_point(size, _rescored(model, recent, test)))


def against_word_length(model: Model, dataset: Dataset) -> Curve:
    """The same reservoir in shorter words."""
    full, fixed = model.settings.bits, model.settings.fixed_readout
    recent, test, rows = _trial_data(model, dataset)

    def shorter(bits: int) -> Point:
        narrow = with_word_length(model, bits)
        return _point(bits, _rescored(narrow, recent, test) if fixed else retrain(narrow, recent, test=test))

    readout = "its fixed readout was rounded too" if fixed else "its readout was trained again"
    method = (
        f"The same reservoir in shorter words, with the same ports; {readout}. Scored bit-exactly {rows}."
    )
    return _curve(range(full, max(min(SHORTEST_WORD, full - 2), MIN_BITS) - 1, -2), "bits", shorter, method)


def with_word_length(model: Model, bits: int) -> Model:
    """Each signal of the reservoir and each weight keeps its range, in at most `bits` and its guard bits."""
    graph, program = model.graph, model.program
    inner = program.wires_with(Op.SUM, Op.SELECT)
    weights = [node.wires for node in program.nodes if node.name == layer.WEIGHTS]
    wires = np.concatenate([inner[inner <= program.states.max()], *weights])
    widths = program.width.copy()
    widths[wires] = np.minimum(widths, bits + np.maximum(graph.bits - model.settings.bits, 0))[wires]
    narrow = replace(graph, bits=widths, peak=np.ldexp(program.lsb, program.width - 1))
    return replace(model, graph=narrow, program=quantize(narrow, bits))


def _trial_data(model: Model, dataset: Dataset) -> tuple[Dataset, float, str]:
    """The data, the share that is held out, and both in words. Long recordings lose their start."""
    test, kept = model.settings.test or DEFAULT_TEST, max(MAX_ROWS // len(dataset.inputs), MAX_ROWS // 10)
    words = f"on the last {test:.0%} of each {'class' if dataset.frames else 'recording'}"
    if dataset.frames or max(map(len, dataset.inputs)) <= kept:
        return dataset, test, words
    inputs, targets = (tuple(array[-kept:] for array in side) for side in (dataset.inputs, dataset.targets))
    return (
        replace(dataset, inputs=inputs, targets=targets),
        test,
        f"{words}, cut to its last {kept:,} samples",
    )


def _rescored(model: Model, dataset: Dataset, test: float) -> Model:
    learned = model.dataset(dataset)
    return scored(model, learned, hold_out(learned, test)[1])


def _point(size: int, model: Model) -> Point:
    return Point(size, model.details["score"]["nmse"], model.details["score"].get("accuracy"))


def _curve(sizes: Iterable[int], name: str, measure: Callable[[int], Point], method: str) -> Curve:
    points, refused = {}, []
    for size in progress(sorted(set(sizes)), f"trying other {name}"):
        try:
            point = measure(size)
            points[point.size] = point
        except (InputError, CheckError) as error:
            refused.append(f"With {name} = {size:,}: {error}.")
    if not points:
        return Curve(not_run=f"No size could be tried. {refused[-1]}")
    return Curve(tuple(points[size] for size in sorted(points)), method, refused=tuple(refused))
