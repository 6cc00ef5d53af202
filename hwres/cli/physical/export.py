"""hwres physical export"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from hwres.cli import Outcome
from hwres.cli.options import check_output
from hwres.cli.physical import shared


def arguments(parser: ArgumentParser) -> None:
    shared.add_loop(parser)
    parser.add_argument("-o", "--output", metavar="DIR", required=True)
    parser.add_argument("--name", default="hwres_loop", help="of the module and files (default: hwres_loop)")


def main(args: Namespace) -> Outcome:
    check_output(str(Path(args.output, f"{args.name}.json")), args.model, args.manifest)

    from hwres.export.texts import summary

    files, manifest = shared.loop(args).export(args.output, args.name)
    facts = {key: manifest[key] for key in ("top", "latency", "cycles_per_sample", "multipliers", "physical")}
    return Outcome(facts | {"files": files}, "\n".join([*summary(manifest), *(f"wrote {f}" for f in files)]))
