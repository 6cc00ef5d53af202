"""The figures of docs/applications.md: its examples, at full size.

HWRES_DATA=FOLDER python -m benchmarks.applications
"""

import os
from pathlib import Path

from examples import closed_loop, predistorter, vowels

if __name__ == "__main__":
    vowels.main()
    closed_loop.main()
    predistorter.main(Path(os.environ["HWRES_DATA"], "opendpd/APA_200MHz"))
