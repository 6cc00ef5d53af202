"""What is computed: wires, and the terms that are summed into them."""

from hwres.graph.builder import Builder
from hwres.graph.netlist import EXACT, MAX_TABLE, ONE, Graph, Netlist, Node, Op, Stage, Term, Terms
from hwres.graph.signals import Expression, Signal, concatenate, constant, stack

__all__ = [
    "EXACT",
    "MAX_TABLE",
    "ONE",
    "Builder",
    "Expression",
    "Graph",
    "Netlist",
    "Node",
    "Op",
    "Signal",
    "Stage",
    "Term",
    "Terms",
    "concatenate",
    "constant",
    "stack",
]
