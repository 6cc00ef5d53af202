"""hwres export"""

from argparse import ArgumentParser, Namespace

from hwres.cli import Outcome, planning
from hwres.cli.core_options import add_core_options, core_options, given_core_options
from hwres.errors import InputError


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("-o", "--output", metavar="DIR", required=True)
    parser.add_argument("--name", default="hwres_core", help="of the module and files (default: hwres_core)")
    parser.add_argument("--language", choices=("verilog", "c"), default="verilog")
    add_core_options(parser)
    planning.add_target(parser)


def main(args: Namespace) -> Outcome:
    from hwres.export.names import check_name
    from hwres.model import load_model

    check_name(args.name)
    model = load_model(args.model)
    if args.language == "c":
        from hwres.export.c import export_c

        if given_core_options(args) or planning.device_of(args):
            raise InputError("the core and target options shape Verilog: leave them out with --language c")
        files = export_c(model, args.output, args.name)
        return Outcome({"files": files}, "wrote " + ", ".join(map(str, files)))

    from hwres.export import export, texts

    options = planning.planned_core(args, model, core_options(args))
    exported = export(model, args.output, options, args.name)
    keys = ("top", "latency", "cycles_per_sample", "multipliers", "hash", "options")
    facts = {"files": exported.files} | {key: exported.manifest[key] for key in keys}
    listing = f"wrote {', '.join(path.name for path in exported.files)} to {exported.folder}"
    return Outcome(facts, "\n".join([listing, *texts.summary(exported.manifest)]))
