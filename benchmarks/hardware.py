"""Whole cores, with their AXI shells, after place and route.

    python -m benchmarks.hardware [ROW ...] [--data FOLDER] [--no-route] [--keep FOLDER]

Each row fits a model on the training data of a task, scores it on the test data, and hands it to
`hwres.synth.synth` with the placer's default seed. The rows on the amplifier need the measured recordings.
"""

import argparse
import os
from dataclasses import dataclass, field
from fractions import Fraction
from importlib.metadata import version
from pathlib import Path

import hwres
from benchmarks import tasks
from hwres.schedule import CoreOptions
from hwres.synth import find_device, plan_fit, synth
from hwres.synth.estimates import rate_text
from hwres.synth.tools import tool_version

CONVERTERS = {"input_format": "s14:1", "output_format": "s14:4", "fixed_readout": True}


@dataclass(frozen=True)
class Row:
    task: str
    settings: dict
    core: dict = field(default_factory=dict)
    device: str = "ecp5-85"
    planned_rate: float | None = None
    """If given, the fit is sized for the device at this rate."""


ROWS = {
    "narma-plain": Row("narma10", {"budget": 64}),
    "narma": Row("narma10", {"budget": 64, "loop_delay": 2, "options": {"adders": 80}}, {"clock": 210}),
    "narma-wide": Row(
        "narma10",
        {"budget": 32, "loop_delay": 4, "options": {"adders": 32}},
        {"samples_per_clock": 4, "clock": 175},
    ),
    "amplifier": Row(
        "dpa", {"budget": 18, "bits": 14, "options": {"adders": 64}, **CONVERTERS}, {"clock": 175}
    ),
    "amplifier-wide": Row(
        "dpa",
        {"budget": 12, "bits": 14, "loop_delay": 6, "options": {"adders": 56}, **CONVERTERS},
        {"samples_per_clock": 6, "clock": 175},
    ),
    "sas": Row("narma10", {"family": "sas", "units": 24}, {"clock": 175}),
    "dense": Row(
        "narma10", {"family": "sas", "law": "paper", "units": 200, "degree": 1}, {"multipliers": 32}
    ),
    "up5k": Row("narma10", {"budget": 64, "bits": 16}, {"multipliers": 8}, "up5k", 1.5e6),
}
RIVALS = {"alkaid": 2, "alkaid-deep": 1}  # the adders in each stage of the pipeline
HEADING = "| row | test score | LUTs | flip-flops | DSP | RAM | MHz | clocks per sample | rate | latency |"


def fitted(row, task):
    settings = plan_fit(row.device, row.planned_rate, **row.settings) if row.planned_rate else row.settings
    return hwres.fit(task.train, test=0, **settings)


def measure(name, folder, route, keep):
    if name in RIVALS:
        from benchmarks import hardware_rival

        return hardware_rival.measure(
            tasks.load("dpa", folder), find_device("ecp5-85"), 175, RIVALS[name], route
        )
    row = ROWS[name]
    task = tasks.load(row.task, folder)
    model, test = fitted(row, task), task.tests[0]
    report = synth(model, row.device, CoreOptions(**row.core), route=route, keep=keep and keep / name)
    return report.as_dict() | {"score": test.score(model.run(test.inputs))}


def line(name, facts):
    clocks = str(Fraction(facts.get("cycles_per_sample", 1)).limit_denominator())
    if facts.get("options", {}).get("multipliers"):
        clocks += f", {facts['multipliers_busy']:.0%} busy"
    counts = (f"{facts[key]:,}" for key in ("luts", "ffs", "dsps", "brams"))
    mhz, rate = facts["fmax_mhz"], facts["samples_per_second"]
    timing = (f"{mhz:.1f}", clocks, rate_text(rate)) if mhz else ("", clocks, "")
    return f"| {' | '.join([name, format(facts['score'], '.4g'), *counts, *timing, str(facts['latency'])])} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"of {', '.join([*ROWS, *RIVALS])} (default: all)"
    )
    parser.add_argument("--data", default=os.environ.get("HWRES_DATA"), help="the measured recordings")
    parser.add_argument("--no-route", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for each row's Verilog and logs")
    args = parser.parse_args()
    names = args.rows or [*ROWS, *RIVALS]
    if unknown := set(names) - {*ROWS, *RIVALS}:
        parser.error(f"there is no row {min(unknown)!r}")
    if not args.data and any(name in RIVALS or ROWS[name].task == "dpa" for name in names):
        parser.error("the rows on the amplifier need --data")
    tools = [f"{tool} {tool_version(tool)}" for tool in ("yosys", "nextpnr-ecp5", "nextpnr-ice40")]
    if set(names) & set(RIVALS):
        tools.append(f"alkaid {version('alkaid')}")
    print(", ".join(tools))
    print(f"\n{HEADING}\n{'|---' * (HEADING.count('|') - 1)}|", flush=True)
    notes = []
    for name in names:
        facts = measure(name, args.data, not args.no_route, args.keep)
        print(line(name, facts), flush=True)
        notes += [f"{name}: {ROWS[name]}"] if name in ROWS else []
        notes += [f"{name}: {facts[key]}" for key in ("timing_note", "critical_path") if facts.get(key)]
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
