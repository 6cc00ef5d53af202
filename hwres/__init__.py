"""From a recording of a nonlinear system to a small, verified FPGA core.

Names are imported on first use, so that the command line starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hwres.data import Dataset, Options, load, read, santafe_laser
    from hwres.errors import CheckError, InputError
    from hwres.families.settings import Settings
    from hwres.model import Model, fit, load_model, retrain, score_through

__all__ = [
    "CheckError",
    "Dataset",
    "InputError",
    "Model",
    "Options",
    "Settings",
    "fit",
    "load",
    "load_model",
    "read",
    "retrain",
    "santafe_laser",
    "score_through",
]

_HOMES = {
    "data": ("Dataset", "Options", "load", "read", "santafe_laser"),
    "errors": ("CheckError", "InputError"),
    "families.settings": ("Settings",),
    "model": ("Model", "fit", "load_model", "retrain", "score_through"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
