"""hwres physical crossbar"""

from argparse import ArgumentParser, Namespace

from hwres.cli import Outcome
from hwres.cli.data_options import positive
from hwres.cli.options import span
from hwres.cli.physical import shared
from hwres.cli.summaries import figure, table
from hwres.errors import InputError

_CASES = {
    "ideal": "no rounding",
    "same_readout": "crossbar, the same digital readout",
    "retrained": "crossbar, digital readout retrained",
    "all_analogue": "crossbar, readout in conductances too",
}


def arguments(parser: ArgumentParser) -> None:
    shared.add_model_and_data(parser)
    option = parser.add_argument
    option("-o", "--output", metavar="TABLE.csv", required=True)
    option("--conductance", metavar="LO:HI", type=span, help="in siemens (default: 1e-6:1e-4)")
    option("--levels", metavar="N", type=positive, help="evenly spaced conductances (default: 64)")


def main(args: Namespace) -> Outcome:
    from hwres.physical import to_crossbar

    if not args.output.lower().endswith(".csv"):
        raise InputError(f"cannot write {args.output}: the table's name must end in .csv")
    found = to_crossbar(*shared.model_and_data(args), **shared.given(args, "conductance", "levels", "test"))
    found.save(args.output)
    facts = {"table": args.output, "pairs": len(found.cells), "offsets": found.offsets, "nmse": found.nmse}
    lines = [
        table([("", "held-out NMSE"), *((_CASES[case], figure(nmse)) for case, nmse in found.nmse.items())]),
        f"add {', '.join(map(repr, found.offsets))} to the readout's columns",
        f"wrote {args.output}: {len(found.cells):,} pairs of conductances",
    ]
    return Outcome(facts, "\n".join(lines))
