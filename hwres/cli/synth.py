"""hwres synth"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from hwres.cli import Outcome, planning
from hwres.cli.core_options import add_core_options, core_options
from hwres.cli.summaries import table

if TYPE_CHECKING:
    from hwres.synth import Report


def arguments(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("model", metavar="MODEL")
    option("-o", "--output", metavar="DIR", help="keep the Verilog, the netlist and the tools' logs here")
    option("--no-route", action="store_true", help="count resources only: no placing, routing or clock rate")
    option("--seed", metavar="N", type=int, default=1, help="the placer's (default: 1)")
    planning.add_target(parser, required=True)
    add_core_options(parser)


def main(args: Namespace) -> Outcome:
    from hwres.model import load_model
    from hwres.synth import find_device, synth

    device, options = find_device(args.device, args.speed_grade), core_options(args)
    model = load_model(args.model)
    report = synth(
        model,
        device,
        planning.planned_core(args, model, options),
        route=not args.no_route,
        seed=args.seed,
        keep=args.output,
    )
    missed = _missed(report, args)
    return Outcome(report.as_dict() | {"passed": not missed}, "\n".join([_text(report), *missed]), not missed)


def _missed(report: Report, args: Namespace) -> list[str]:
    """Only a clock or a rate that was asked for can be missed."""
    needed = (args.sample_rate or 0) * report.options.streams * report.estimate.cycles_per_sample / 1e6
    needed = max(needed, args.clock or 0)
    if report.fmax_mhz is None or report.fmax_mhz >= needed:
        return []
    return [f"Timing missed: the core runs at {report.fmax_mhz:.1f} MHz, and needs {needed:.1f}."]


def _text(report: Report) -> str:
    from hwres.synth.estimates import rate_text

    plan, placed = report.estimate, report.placed
    busy = f", multipliers {plan.busy:.0%} busy" if report.options.multipliers else ""
    rows = [
        ("device", str(report.device)),
        ("core", str(report.resources)),
        ("schedule", f"{plan.cycles_per_sample:g} clocks per sample, latency {plan.latency} clocks{busy}"),
        ("netlist", f"equals the model in every bit, over {report.simulated_samples:,} samples"),
    ]
    if placed and report.samples_per_second:
        rows += [
            ("clock", f"{placed.fmax_mhz:.1f} MHz, {rate_text(report.samples_per_second)}"),
            *([("", placed.note)] if placed.note else []),
            ("slowest path", placed.critical_path),
            ("wrapper", f"{placed.wrapper.luts} LUTs and {placed.wrapper.ffs} flip-flops, not counted above"),
        ]
    else:
        rows.append(("clock", "unknown: not placed and routed"))
    rows.append(("tools", ", ".join(f"{tool} {version}" for tool, version in report.tools.items())))
    return table(rows)
