"""Searching many designs for the front of error against cost and speed.

`space` lists the designs, `trials` fits and measures one, `workers` runs trials here or on a cluster,
`store` keeps what is finished, and `search` ties them together. `results` ranks, and `plot` draws.
"""

from hwres.sweep.results import Results
from hwres.sweep.search import sweep

__all__ = ["Results", "sweep"]
