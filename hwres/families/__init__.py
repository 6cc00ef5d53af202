"""What is computed. A family is a module with `propose(problem)`, which yields `Candidate` graphs.

A family that does not forget its start sets `FADES = False`, and then has no washout by default.
"""

import importlib
from types import ModuleType


def family(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")
