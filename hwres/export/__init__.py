"""Writing a model out, as Verilog with its manifest or as C."""

from hwres.export.core import Exported, export

__all__ = ["Exported", "export"]
