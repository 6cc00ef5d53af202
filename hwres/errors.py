"""The two ways in which a job can end badly, one for each exit status of the command line."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad input or usage (exit status 2). The message names the cause."""


class CheckError(RuntimeError):
    """A check failed: a mismatch, a design that does not fit, timing missed (exit status 1)."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"this needs the package {module}: in the hwres checkout, run pip install '.[{extra}]'"
        ) from error
