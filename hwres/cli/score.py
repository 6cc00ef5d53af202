"""hwres score"""

from argparse import ArgumentParser, Namespace

from hwres.cli import Outcome, data_options, options
from hwres.cli.summaries import scored


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("data", metavar="DATA", nargs="+")
    parser.add_argument(
        "--washout", metavar="N", type=int, help="samples ignored at each start (default: the fit's)"
    )
    data_options.add(parser)


def main(args: Namespace) -> Outcome:
    from hwres.data import load
    from hwres.model import load_model

    model = options.adjusted(load_model(args.model), args)
    dataset = load(args.data, data_options.options(args), model.expected)
    return scored(model, model.score(dataset).as_dict(), "the given data")
