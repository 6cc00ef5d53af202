"""Which cores of a model may fit a board."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hwres.board.boards import Board
from hwres.errors import CheckError, InputError
from hwres.model import Model
from hwres.schedule import CoreOptions
from hwres.synth import Resources, check_fits, estimate

BRIDGE = Resources(luts=900, ffs=400, brams=4)
_FILL = 0.85  # of the logic, since the estimate may be low
_CLOCK_MARGIN = 1.5
_FOLDINGS = (None, 4, 1)  # the line is slower than any of them, for all but very large models
_CAPTURES = (256, 64, 16, 4)


def candidates(
    model: Model, board: Board, multipliers: int | None, capture: int | None
) -> Iterator[CoreOptions]:
    """The options that are worth building, best first. What the user has given stays as it is.

    A capture buffer counts for more than speed, and the last candidate is the smallest core there is.
    """
    device = board.device
    asked = CoreOptions(
        multipliers, clock=_CLOCK_MARGIN * board.hertz / 1e6 / device.speed, capture=capture or 0
    )
    foldings = _FOLDINGS if multipliers is None else (multipliers,)
    smallest = replace(asked, multipliers=foldings[-1])
    check_fits(model, smallest, device)
    for depths in [_CAPTURES, (0,)] if capture is None else [(capture,)]:
        for folding in foldings:
            variants = (replace(asked, multipliers=folding, capture=depth) for depth in depths)
            best = next((options for options in variants if _has_room(model, options, board)), smallest)
            if best != smallest:
                yield best
    yield smallest


def _has_room(model: Model, options: CoreOptions, board: Board) -> bool:
    have = board.device.capacity
    room = replace(have, luts=int(_FILL * have.luts), ffs=int(_FILL * have.ffs))
    with suppress(InputError, CheckError):  # past the limits of this kind of core
        found = estimate(model, options, board.device)
        return found.clock_mhz * 1e6 >= board.hertz and not (found.resources + BRIDGE).beyond(room)
    return False
