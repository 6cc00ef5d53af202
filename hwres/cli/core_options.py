"""The options that shape a core, shared by every command that makes or estimates one."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from hwres.cli.planning import device_of

if TYPE_CHECKING:
    from hwres.schedule import CoreOptions


def add_core_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("core options (they change timing and cost, never a bit)")
    for flag, metavar, text in (
        ("--multipliers", "N", "fold the core onto N hardware multipliers"),
        ("--samples-per-clock", "P", "take P consecutive samples in each beat"),
        ("--streams", "C", "interleave C independent streams, in strict rotation"),
        ("--capture", "BEATS", "add a buffer that records outputs and states at full rate"),
        (
            "--shift-add-terms",
            "N",
            "constants of up to N signed powers of two become adders (default 3; all if no readout reloads)",
        ),
    ):
        group.add_argument(flag, type=int, metavar=metavar, help=text)
    group.add_argument("--clock", type=float, metavar="MHZ", help="pipeline for this clock (default 150)")
    group.add_argument("--bare", action="store_true", default=None, help="no buses: clock, enable and data")
    group.add_argument("--tap", action="store_true", default=None, help="add a stream of the states")


def core_keywords(args: Namespace) -> dict[str, Any]:
    """The fields of `CoreOptions` that the command line gives."""
    from hwres.schedule import CoreOptions

    names = (field.name for field in fields(CoreOptions))
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def given_core_options(args: Namespace) -> "CoreOptions | None":
    """None if the command line has no core option. With a device, `--clock` is the clock on that device."""
    from hwres.schedule import CoreOptions

    if not (given := core_keywords(args)):
        return None
    device = device_of(args) if "device" in args else None
    return device.adapt(CoreOptions(**given), args.clock) if device else CoreOptions(**given)


def core_options(args: Namespace) -> "CoreOptions":
    from hwres.schedule import CoreOptions

    return given_core_options(args) or CoreOptions()
