"""hwres sweep"""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from hwres.cli import Outcome, data_options, options, planning
from hwres.cli.core_options import add_core_options, core_keywords
from hwres.cli.summaries import figure, table
from hwres.families.settings import FAMILIES, LAWS

if TYPE_CHECKING:
    from hwres.sweep import Results

_SHOWN_FAILURES = 5
_NUMBER_AXES = {
    "budget": "multiplications per sample (default: 16,32,64, unless --units is given)",
    "units": "numbers of states",
    "degree": "polynomial degrees",
    "bits": "word lengths",
    "loop_delay": "least delays per rounding in a cycle",
    "seed": "seeds",
    "multipliers": "foldings, as numbers of hardware multipliers; none is the parallel core",
}


def arguments(parser: ArgumentParser) -> None:
    parser.conflict_handler = "resolve"  # the axes replace the options of fit and export that they repeat
    option = parser.add_argument
    option("data", metavar="DATA", nargs="+", help="recordings; the state restarts with each")
    option("-o", "--output", metavar="DIR", required=True, help="for the results; give it again to resume")
    option("--cost", metavar="LIST", type=_words, default=["luts", "dsps"],
           help="costs to weigh: luts,dsps (default), ffs, brams, multiplications, adders")  # fmt: skip
    option("--synth", choices=("front", "all"), help="synthesise the estimated front, or every design")
    option("--no-route", action="store_true", help="with --synth: count resources, and estimate the speed")
    option("--jobs", metavar="N", type=data_options.positive, help="local processes (default: one per core)")
    option("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
    axis = parser.add_argument_group("axes (lists such as 8,16,32 or 0:4; every combination is tried)")
    planning.add_target(parser, rate=False)
    options.add_settings(parser)
    add_core_options(parser)
    data_options.add(parser)
    for name, choices in (("family", FAMILIES), ("law", LAWS)):
        axis.add_argument(
            f"--{name}", dest=f"{name}_axis", metavar="LIST", type=_words, help=", ".join(choices)
        )
    for name, text in _NUMBER_AXES.items():
        flag = f"--{name.replace('_', '-')}"
        axis.add_argument(flag, dest=f"{name}_axis", metavar="LIST", type=_numbers, help=text)


def main(args: Namespace) -> Outcome:
    settings = options.settings(args)

    from hwres.data import load
    from hwres.sweep import sweep
    from hwres.sweep.space import AXES, designs

    axes = {name: axis for name in AXES if (axis := getattr(args, f"{name}_axis"))}
    given = settings | core_keywords(args) | axes
    designs(given)  # refuse a bad value before any file is read
    results = sweep(
        load(args.data, data_options.options(args)),
        folder=args.output,
        device=planning.device_of(args),
        synth=args.synth,
        route=not args.no_route,
        costs=args.cost,
        jobs=args.jobs,
        scheduler=args.scheduler,
        **given,
    )
    facts = asdict(results) | {"front": results.front, "failed": len(results.failed)}
    return Outcome(facts, _text(results))


def _text(results: Results) -> str:
    from hwres.sweep.results import COSTS
    from hwres.synth.estimates import rate_text

    front, failed, axes = results.front, results.failed, results.axes
    rows: list[list[Any]] = [
        [
            "-" if value is None else value
            for value in (
                *(row[axis] for axis in axes),
                figure(row["validation_error"]),
                None if row["test_error"] is None else figure(row["test_error"]),
                *(row[cost] for cost in results.costs),
                rate_text(row["samples_per_second"]),
                row["model"],
            )
        ]
        for row in front
    ]
    heads = [*axes, f"validation {results.error}", "test", *map(COSTS.get, results.costs), "speed", "model"]
    lines = [
        table([heads, *rows]),
        f"\n{len(front)} of {len(results.rows)} designs are on the front, for the {results.device}. "
        f"Resources: {front[0]['resources_from']}. Speed: {front[0]['speed_from']}.",
    ]
    if overloaded := sum(bool(row["clipped_inputs"] or row["saturations"]) for row in front):
        lines.append(f"{overloaded} of them clipped inputs or saturated: see front.csv.")
    if failed:
        lines.append(f"{len(failed)} failed:")
        for row in failed[:_SHOWN_FAILURES]:
            design = ", ".join(f"{axis} {row[axis]}" for axis in axes if row[axis] is not None)
            lines.append(f"  {design}: {row['failure']}")
    return "\n".join([*lines, f"wrote front.csv, results.csv, front.png and models/ in {results.folder}"])


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _numbers(text: str) -> list[int | None]:
    from hwres.sweep.space import MAX_DESIGNS

    values: list[int | None] = []
    for word in _words(text):
        start, colon, stop = word.partition(":")
        if word == "none":
            values.append(None)
        elif not colon:
            values.append(data_options.whole(word))
        elif 0 < data_options.whole(stop) - data_options.whole(start) <= MAX_DESIGNS:
            values += range(int(start), int(stop))
        else:
            raise ArgumentTypeError(f"the range {word} must hold from 1 to {MAX_DESIGNS:,} numbers")
    return values
