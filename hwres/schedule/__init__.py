"""When each operation happens. A schedule is plain data, and no bit depends on it."""

from hwres.errors import InputError
from hwres.fixed import Program
from hwres.schedule.base import Schedule
from hwres.schedule.options import CoreOptions
from hwres.schedule.pipeline import Pipeline, pipeline
from hwres.schedule.rewrite import interleave

__all__ = ["CoreOptions", "Pipeline", "Schedule", "schedule"]


def schedule(program: Program, options: CoreOptions | None = None) -> Schedule:
    """The pipeline that takes a beat in every clock or, with `options.multipliers`, the folded schedule."""
    options = options or CoreOptions()
    if not (len(program.inputs) and len(program.outputs)):
        raise InputError("a core needs at least one input and one output")
    if options.multipliers is None:
        return pipeline(program, options)
    from hwres.schedule.fold import fold

    return fold(interleave(program, options.streams), options)
