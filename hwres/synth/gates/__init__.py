"""Simulating a netlist of a device's cells, clock by clock.

A core has tens of thousands of cells, and a folded one thousands of clocks for each sample. Icarus and
Verilator take minutes just to compile that. Here the cells become rows of tables, and one kernel runs them.
"""

from hwres.synth.gates.simulator import Simulator

__all__ = ["Simulator"]
