"""The figures of docs/applications.md: its examples, at full size.

HWRES_DATA=FOLDER python -m benchmarks.applications
"""

import os
from pathlib import Path

import numpy as np

import hwres
from examples import closed_loop, predistorter, vowels


def other_judges(folder, model):
    """How much the verdict on the predistorter depends on the judge's shape."""
    validation, (test_input, _) = (predistorter.read(folder, part) for part in ("val", "test"))
    leakages = {}
    for shape in predistorter.SHAPES:
        amplifier = predistorter.polynomial(*validation, shape)
        leakage = hwres.score_through(model, amplifier, test_input, **predistorter.BAND).aclr_db
        leakages.setdefault(shape[0], []).append(leakage)
    for taps, found in leakages.items():
        best, median, worst = np.percentile(found, [0, 50, 100])
        print(f"{len(found)} judges of {taps} linear taps: {best:.1f} to {worst:.1f} dB, median {median:.1f}")


if __name__ == "__main__":
    vowels.main()
    closed_loop.main()
    amplifier = Path(os.environ["HWRES_DATA"], "opendpd/APA_200MHz")
    other_judges(amplifier, predistorter.main(amplifier)[0])
