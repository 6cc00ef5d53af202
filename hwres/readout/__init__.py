"""The linear readout: trained on the host, from accumulated statistics, and rounded for the hardware."""

from hwres.readout.blas import one_thread
from hwres.readout.grid import Grid
from hwres.readout.ridge import Readout, fit_ridge
from hwres.readout.segments import IGNORED, TRAIN, VALIDATION, Segment
from hwres.readout.statistics import Statistics
from hwres.readout.training import accumulate, misfit, train, trial

__all__ = [
    "IGNORED",
    "TRAIN",
    "VALIDATION",
    "Grid",
    "Readout",
    "Segment",
    "Statistics",
    "accumulate",
    "fit_ridge",
    "misfit",
    "one_thread",
    "train",
    "trial",
]
