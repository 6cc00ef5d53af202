"""hwres fit"""

from argparse import ArgumentParser, Namespace

from hwres.cli import Outcome, data_options, options, planning
from hwres.cli.summaries import trained


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", nargs="+", help="recordings; the state restarts with each")
    parser.add_argument("-o", "--output", metavar="MODEL", required=True)
    options.add_settings(parser)
    planning.add_target(parser)
    data_options.add(parser)


def main(args: Namespace) -> Outcome:
    options.check_model_output(args.output, *args.data, *args.target_files or ())
    settings = planning.planned_settings(args, options.settings(args))

    from hwres.data import load
    from hwres.model import fit

    model = fit(load(args.data, data_options.options(args)), **settings)
    model.save(args.output)
    return trained(model, args.output)
