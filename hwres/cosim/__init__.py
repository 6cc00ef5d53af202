"""Co-simulation: the emitted Verilog against the model, under cocotb.

The simulator imports this package too, so the names below are loaded only when asked for.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hwres.cosim.check import Verdict, cosim

__all__ = ["Verdict", "cosim"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    from hwres.cosim import check

    return getattr(check, name)
