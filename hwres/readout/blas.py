"""BLAS gives other bits on other thread counts, and a search would amplify the difference."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

import scipy.linalg  # noqa: F401  (the controller knows only the libraries that are loaded)
from threadpoolctl import ThreadpoolController

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_libraries = ThreadpoolController()


def one_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Hold BLAS to one thread during each call. Calls may nest."""

    @wraps(function)
    def limited(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with _libraries.limit(limits=1, user_api="blas"):
            return function(*args, **kwargs)

    return limited
