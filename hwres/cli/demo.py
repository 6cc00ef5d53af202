"""hwres demo"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hwres.cli import Outcome
from hwres.cli.summaries import figure, size_facts, table

if TYPE_CHECKING:
    from hwres.data import Dataset

_MODELS: dict[str, dict[str, Any]] = {
    "random SAS": {"family": "sas", "units": 50},
    "grown": {"family": "grown", "budget": 32},
}
_COSIMULATED = 1000  # samples, from the end of the recording


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="DIR", default="hwres-demo", help="default: hwres-demo")


def main(args: Namespace) -> Outcome:
    from hwres.data import Options, load, santafe_laser, write

    recording = Path(args.output, "laser.csv")
    write(recording, santafe_laser(), ["intensity"])
    dataset = load(recording, Options(ahead=1))
    cores = [_core(title, dataset, Path(args.output), settings) for title, settings in _MODELS.items()]
    passed = all(core["cosim"]["passed"] for core in cores)
    rows = [
        ("", *_MODELS),
        ("NMSE, float", *(figure(core["float_nmse"]) for core in cores)),
        ("NMSE, fixed point", *(figure(core["nmse"]) for core in cores)),
        ("units", *(core["units"] for core in cores)),
        ("multiplications", *(core["multiplications"] for core in cores)),
        ("adders", *(core["adders"] for core in cores)),
        ("clipped inputs", *(core["clipped_inputs"] for core in cores)),
        ("saturations", *(core["saturations"] for core in cores)),
        ("latency, clocks", *(core["cosim"]["latency"] for core in cores)),
        ("Verilog", *(core["verilog"] for core in cores)),
        ("co-simulation", *(_verdict(core["cosim"]) for core in cores)),
    ]
    text = (
        "Predicting the next sample of a chaotic laser (U. Hübner, Santa Fe competition).\n"
        f"Errors are measured on the last fifth of {recording}, which the fits never saw.\n\n{table(rows)}"
    )
    return Outcome({"passed": passed, **{core["family"]: core for core in cores}}, text, passed)


def _core(title: str, dataset: Dataset, folder: Path, settings: dict[str, Any]) -> dict[str, Any]:
    from hwres.cosim import cosim
    from hwres.export import export
    from hwres.model import fit
    from hwres.progress import log

    log.info("%s: fitting", title)
    model = fit(dataset, **settings)
    model.save(folder / f"{model.family}.hwres")
    log.info("%s: exporting and co-simulating", title)
    core = export(model, folder / model.family)
    verdict = cosim(model, dataset.inputs[0][-_COSIMULATED:], rtl=core.folder)
    if not verdict.passed:
        log.error("%s", verdict)
    return size_facts(model) | dict(model.details["score"], verilog=core.files[0], cosim=verdict.as_dict())


def _verdict(verdict: dict[str, Any]) -> str:
    return f"PASSED on {verdict['simulator']}, bit for bit" if verdict["passed"] else "FAILED"
