"""Predistorters for OpenDPD's DPD Arena, by its own judge.

    python -m benchmarks.arena FOLDER [bench] [recording] [core] [--seeds N]

FOLDER holds the Arena's signals as NPY files, its amplifier as the command `amplifier.py`, and its rules as
`judge.py`. `core` trains on the bench for a chip, and then places and routes.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hwres
from hwres.model import Bench, Command
from hwres.synth import fit_for, plan_core, synth

SETTINGS = {"inverse": True, "gain": 0.992225, "peak": 1, "delay": 16, "test": 0}
CHIP, LIMITS = ("ecp5-85", 170e6), {"luts": 6000, "dsps": 24, "fixed_readout": True}


def trained(folder, part, seed):
    wanted, measured = (np.load(folder / f"train_{name}.npy") for name in ("input", "measured"))
    bench = Bench(Command(shlex.join([sys.executable, str(folder / "amplifier.py")])), aligned=True)
    if part == "core":
        return fit_for(*CHIP, wanted, bench=bench, seed=seed, **SETTINGS, **LIMITS)
    source = {"bench": bench} if part == "bench" else {"targets": measured}
    return hwres.fit(wanted, **source, budget=256, seed=seed, **SETTINGS)


def judged(folder, model):
    with tempfile.TemporaryDirectory() as scratch:
        np.save(drive := Path(scratch, "drive.npy"), model.run(np.load(folder / "test_input.npy"))[:, 0])
        found = json.loads(subprocess.check_output([sys.executable, folder / "judge.py", drive]))
    assert found["valid"], found
    return ", ".join(f"{name} {found[f'{name.lower()}_db']:.2f} dB" for name in ("NMSE", "ACLR", "EVM"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=["bench", "recording", "core"])
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    for part in args.parts:
        for seed in range(1 if part == "core" else args.seeds):
            start, model = time.process_time(), trained(args.folder, part, seed)
            size = (
                f"{model.cost.products + model.cost.weights} products and weights, {model.cost.adders} adders"
            )
            taken = time.process_time() - start
            print(f"{part}, seed {seed}: {judged(args.folder, model)}; {size}; {taken:.0f} s", flush=True)
            if part == "core":
                print(synth(model, CHIP[0], plan_core(model, *CHIP), needed_mhz=CHIP[1] / 1e6).as_dict())


if __name__ == "__main__":
    main()
