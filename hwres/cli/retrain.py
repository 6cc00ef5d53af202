"""hwres retrain"""

from argparse import ArgumentParser, Namespace

from hwres.cli import Outcome, data_options, options
from hwres.cli.summaries import trained


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("data", metavar="DATA", nargs="+")
    parser.add_argument("-o", "--output", metavar="MODEL2", required=True)
    options.add_split(parser)
    data_options.add(parser)


def main(args: Namespace) -> Outcome:
    settings = options.settings(args)
    options.check_model_output(args.output, *args.data, *args.target_files or ())

    from hwres.data import load
    from hwres.model import load_model, retrain

    model = load_model(args.model)
    model = retrain(model, load(args.data, data_options.options(args), model.expected), **settings)
    model.save(args.output)
    return trained(model, args.output)
