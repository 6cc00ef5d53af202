"""hwres physical yields"""

from argparse import ArgumentParser, Namespace

from hwres.cli import Outcome
from hwres.cli.data_options import positive, positive_real
from hwres.cli.options import check_model_output
from hwres.cli.physical import shared
from hwres.cli.summaries import figure, table
from hwres.errors import InputError

_READOUTS = {
    "ideal": "trained on a perfect device",
    "robust": "trained on other imperfect devices",
    "retrained": "retrained on each device",
}


def arguments(parser: ArgumentParser) -> None:
    shared.add_model_and_data(parser)
    option = parser.add_argument
    option("-o", "--output", metavar="MODEL2", help="write the model with the robust readout")
    option("--devices", metavar="N", type=positive, help="default: 50")
    option("--limit", metavar="NMSE", type=positive_real, help="to meet (default: twice a perfect device's)")
    shared.add_seed(parser)
    option = parser.add_argument_group("imperfections").add_argument
    option("--noise", metavar="SHARE", type=float, help="on each state, of its RMS swing")
    option("--tolerance", metavar="SHARE", type=float, help="standard deviation of each constant")
    option("--drift", metavar="SHARE", type=float, help="the same, of its change over a recording")
    option("--bandwidth", metavar="SHARE", type=positive_real, help="of each state, over the sample rate")
    option("--adc-bits", metavar="N", type=positive, help="for each state")
    option("--dac-bits", metavar="N", type=positive, help="for each input")


def main(args: Namespace) -> Outcome:
    import numpy as np

    from hwres.physical import Imperfections, simulate_yield

    flaws = shared.given(args, "noise", "tolerance", "drift", "bandwidth", "adc_bits", "dac_bits")
    if not flaws:
        raise InputError("perfect devices all pass: name an imperfection, such as --tolerance or --noise")
    model, dataset = shared.model_and_data(args, check_model_output)
    if args.output:
        model.check_reloadable()
    chosen = shared.given(args, "devices", "limit", "test", "seed")
    found = simulate_yield(model, dataset, flaws=Imperfections(**flaws), **chosen)
    medians = {name: float(np.median(nmse)) for name, nmse in found.nmse.items()}
    readouts = {
        name: {"yield": found.share(name), "median_nmse": medians[name], "nmse": nmse}
        for name, nmse in found.nmse.items()
    }
    devices, runaways = len(found.nmse["ideal"]), int(np.isinf(found.nmse["ideal"]).sum())
    rows = [(_READOUTS[k], f"{found.share(k):.0%}", figure(median)) for k, median in medians.items()]
    lines = [
        f"{devices} simulated devices, of which {runaways} ran away",
        f"a perfect one has an NMSE of {figure(found.ideal_nmse)}; the limit is {figure(found.limit)}",
        table([("readout", "yield", "median NMSE"), *rows]),
    ]
    if args.output and found.robust_model:
        found.robust_model.save(args.output)
        lines.append(f"wrote {args.output}")
    facts = {"devices": devices, "runaways": runaways, "ideal_nmse": found.ideal_nmse, "limit": found.limit}
    return Outcome(facts | {"readouts": readouts}, "\n".join(lines))
