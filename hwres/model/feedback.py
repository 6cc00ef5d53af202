"""Closed-loop forecasting: one more edge, from the output to the input, behind a switch."""

from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np

from hwres.graph import Netlist, Node, Op, Terms

SWITCH = "closed_loop"  # a parameter: -1 feeds the output back, 0 takes the input

Kind = TypeVar("Kind", bound=Netlist)


def with_feedback(netlist: Kind) -> Kind:
    """The same bits with the switch off. The outputs must have the formats of the inputs."""
    inputs, count = netlist.inputs, len(netlist.inputs)
    switch = int(inputs[-1]) + 1
    fed = switch + 1 + np.arange(count)
    moved = np.arange(netlist.size) + (np.arange(netlist.size) >= switch) * (count + 1)
    read_as = moved.copy()
    read_as[inputs] = fed

    sources = np.stack([np.full(count, switch), moved[netlist.outputs], inputs], axis=1).ravel()
    zeros, ones = np.zeros_like(sources), np.ones(len(sources), netlist.terms.coefficient.dtype)
    choice = Terms(fed.repeat(3), ones, sources, np.tile([0, 1, 0], count), zeros, zeros)
    added = Node(SWITCH, Op.PARAMETER, switch, 1), Node("fed", Op.SELECT, switch + 1, count)
    nodes = [node._replace(first=int(moved[node.first])) for node in netlist.nodes]
    of_switch = {"clip": False, "peak": 1.0, "bits": 1, "width": 1, "fraction": 0, "shift": 0}
    per_wire: dict[str, Any] = {
        name: np.insert(getattr(netlist, name), switch, [of_switch[name], *getattr(netlist, name)[inputs]])
        for name in of_switch.keys() & {field.name for field in fields(netlist)}
    }
    return replace(
        netlist,
        nodes=tuple(sorted([*nodes, *added], key=lambda node: node.first)),
        terms=Terms.join([choice, netlist.terms.renumbered(read_as)]).sorted(),
        parameters={**netlist.parameters, SWITCH: 0 * ones[:1]},
        outputs=moved[netlist.outputs],
        states=read_as[netlist.states],
        **per_wire,
    )
