"""hwres physical. Each of its commands is a module here, made like those of `hwres` itself."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from importlib import import_module

from hwres.cli import Outcome

COMMANDS = {
    "drive": "make the waveform for a generator",
    "simulate": "play a waveform into a simulated delay reservoir, and record it",
    "capture": "cut the states out of a recorded trace",
    "train": "train a readout on measured states",
    "export": "write the FPGA core that surrounds the device",
    "cosim": "check that core in a loop with the simulated device",
    "yields": "simulate a model as many imperfect analogue devices",
    "crossbar": "write a state-affine system as conductances",
    "capacity": "measure memory, processing capacity and rank",
}


def arguments(parser: ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="job", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("--json", action="store_true", default=SUPPRESS, help="print one JSON object")
        import_module(f"{__name__}.{name}").arguments(command)


def main(args: Namespace) -> Outcome:
    outcome: Outcome = import_module(f"{__name__}.{args.job}").main(args)
    return outcome
