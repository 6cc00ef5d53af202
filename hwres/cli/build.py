"""hwres build"""

from argparse import ArgumentParser, Namespace

from hwres.cli import Outcome
from hwres.cli.data_options import positive, whole
from hwres.cli.summaries import table
from hwres.link.packets import BAUD


def arguments(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("model", metavar="MODEL")
    option("--board", required=True, help="icebreaker, ulx3s (the 85F), ulx3s-45f, ulx3s-25f or ulx3s-12f")
    option("-o", "--output", metavar="DIR", required=True)
    option("--multipliers", metavar="N", type=positive, help="default: enough to keep up with the line")
    option("--parallel", action="store_true", help="build the core that takes a sample per clock")
    option(
        "--capture",
        metavar="BEATS",
        type=whole,
        help="the buffer for states (default: up to 256, if it fits)",
    )
    option("--baud", metavar="N", type=positive, default=BAUD, help=f"of the serial port (default: {BAUD})")


def main(args: Namespace) -> Outcome:
    from hwres.board import build
    from hwres.model import load_model

    choices = {name: getattr(args, name) for name in ("multipliers", "parallel", "capture", "baud")}
    built = build(load_model(args.model), args.board, args.output, **choices)
    facts = built.as_dict()
    folded = f"folded with --multipliers {facts['folded_onto']}" if facts["folded_onto"] else "parallel"
    rows = [
        ("board", f"{facts['board']} ({facts['device']}), serial port at {facts['baud']} baud"),
        (
            "core",
            f"{folded}, {facts['cycles_per_sample']} clocks a sample, captures {facts['capture']} beats",
        ),
        ("uses", built.resources),
        ("timing", f"met: {built.fmax_mhz:.1f} MHz, for a clock of {facts['clock_mhz']:g}"),
        ("netlist", f"equals the model on {built.checked_samples} samples, simulated at its serial pins"),
        ("load it with", facts["program"]),
    ]
    return Outcome(facts, f"{table(rows)}\nwrote {built.bitstream}")
