"""The designs that a sweep tries: every combination of the values that were listed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import product
from math import prod
from typing import Any

from hwres.errors import InputError
from hwres.families.settings import Settings
from hwres.schedule import CoreOptions

MAX_DESIGNS = 10_000
DEFAULT_BUDGETS = (16, 32, 64)
AXES = "family", "law", "budget", "units", "degree", "bits", "loop_delay", "seed", "multipliers"

_SETTINGS, _CORE_OPTIONS = ({field.name for field in fields(kind)} for kind in (Settings, CoreOptions))


@dataclass(frozen=True)
class Design:
    """A model and a core for it. `choices` are its values on the axes that were given.

    `keywords` are the settings that were given, since `fit` tells those from its defaults.
    """

    choices: dict[str, Any]
    keywords: dict[str, Any]
    settings: Settings
    options: CoreOptions

    @property
    def model_name(self) -> str:
        """Such as sas-budget32-seed1. Cores of one model share it."""
        words = (
            value if isinstance(value, str) else f"{axis}{value}"
            for axis, value in self.choices.items()
            if value is not None and axis != "multipliers"
        )
        return "-".join(words)


def designs(given: Mapping[str, Any]) -> list[Design]:
    """`given` has settings of the fit and options of the core; those in `AXES` may list several values."""
    if unknown := sorted(given.keys() - _SETTINGS - _CORE_OPTIONS):
        raise InputError(f"a sweep has no setting {unknown[0]!r}")
    given = {"family": "sas" if "law" in given else Settings.family, **given}
    if given.get("budget") is None and given.get("units") is None:
        given["budget"] = DEFAULT_BUDGETS
    axes = {axis: _listed(axis, given[axis]) for axis in AXES if axis in given}
    if (count := prod(map(len, axes.values()))) > MAX_DESIGNS:
        raise InputError(f"this sweep has {count:,} designs, and the limit is {MAX_DESIGNS:,}")
    if "law" in axes and "sas" not in axes["family"]:
        raise InputError("a law picks how a sas is drawn, and this sweep has no sas")
    unique = {tuple(choices.items()): choices for choices in _combinations(axes)}
    return [_design(choices, {**given, **choices}) for choices in unique.values()]


def _listed(axis: str, values: Any) -> Sequence[Any]:
    if hasattr(values, "tolist"):
        values = values.tolist()
    listed = values if isinstance(values, list | tuple | range) else [values]
    if not listed:
        raise InputError(f"the list of values for {axis} is empty")
    return listed[: 10**9]  # len() of a range must fit a machine word


def _combinations(axes: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    for values in product(*axes.values()):
        plain = (int(value) if hasattr(value, "__index__") else value for value in values)
        choices = dict(zip(axes, plain, strict=True))
        yield choices | {"law": None} if "law" in axes and choices["family"] != "sas" else choices


def _design(choices: dict[str, Any], values: Mapping[str, Any]) -> Design:
    def among(names: set[str]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name in names and value is not None}

    keywords = among(_SETTINGS)
    return Design(choices, keywords, Settings(**keywords), CoreOptions(**among(_CORE_OPTIONS)))
