"""Running graphs and programs in software."""

from hwres.engine.runner import Runner, Trace

__all__ = ["Runner", "Trace"]
