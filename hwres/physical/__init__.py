"""Reservoirs that are not digital: drive one, capture it, train on it, and put an FPGA round it."""

from hwres.physical.analogue import Imperfections
from hwres.physical.capacity import Capacity, characterise
from hwres.physical.crossbar import Crossbar, to_crossbar
from hwres.physical.delay import DelayReservoir, Scope, simulate
from hwres.physical.drive import Drive, plan
from hwres.physical.fpga import Loop
from hwres.physical.loop_check import LoopVerdict, cosim_loop
from hwres.physical.traces import Capture, capture
from hwres.physical.training import train
from hwres.physical.waveform import save_waveform
from hwres.physical.yields import Yield, simulate_yield

__all__ = [
    "Capacity",
    "Capture",
    "Crossbar",
    "DelayReservoir",
    "Drive",
    "Imperfections",
    "Loop",
    "LoopVerdict",
    "Scope",
    "Yield",
    "capture",
    "characterise",
    "cosim_loop",
    "plan",
    "save_waveform",
    "simulate",
    "simulate_yield",
    "to_crossbar",
    "train",
]
