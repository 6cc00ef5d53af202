"""Several samples in a beat, and several streams in a core, as rewrites of wires and lags."""

from dataclasses import replace

import numpy as np

from hwres.fixed import Program
from hwres.graph.netlist import Integers, Op, Terms

_SHARED = (Op.CONSTANT, Op.PARAMETER)


def interleave(program: Program, streams: int) -> Program:
    """The program whose samples belong to `streams` independent streams in turn."""
    if streams == 1:
        return program
    terms = program.terms
    stretched = replace(terms, left_lag=terms.left_lag * streams, right_lag=terms.right_lag * streams)
    interleaved = replace(program, terms=stretched)
    interleaved.validate()
    return interleaved


def unfold(program: Program, lanes: int) -> tuple[Program, Integers]:
    """The program that takes `lanes` consecutive samples as one, and the origin of each of its wires.

    Inputs, outputs and states are listed lane by lane, the earliest first. The lanes share the parameters.
    """
    if lanes == 1:
        return program, np.arange(program.size)
    copy = np.zeros((lanes, program.size), np.int64)
    nodes, origins, tables, size = [], [], {}, 0
    for lane in range(lanes):
        for node in program.nodes:
            if lane and node.op in _SHARED:
                copy[lane, node.span] = copy[0, node.span]
                continue
            name = node.name if node.op in _SHARED else f"{node.name}_lane{lane}"
            nodes.append(node._replace(name=name, first=size))
            origins.append(node.wires)
            copy[lane, node.span] = nodes[-1].wires
            size += node.size
            if node.op is Op.TABLE:
                tables[name] = program.tables[node.name]
    origin = np.concatenate(origins)
    unfolded = replace(
        program,
        nodes=tuple(nodes),
        terms=Terms.join(_lane_terms(program.terms, copy, lane) for lane in range(lanes)),
        tables=tables,
        outputs=copy[:, program.outputs].ravel(),
        states=copy[:, program.states].ravel(),
        clip=program.clip[origin],
        width=program.width[origin],
        fraction=program.fraction[origin],
        shift=program.shift[origin],
    )
    return unfolded, origin


def _lane_terms(terms: Terms, copy: Integers, lane: int) -> Terms:
    def read(wires: Integers, lags: Integers) -> tuple[Integers, Integers]:
        beats, source_lane = np.divmod(lane - lags, len(copy))
        return copy[source_lane, wires], -beats

    left, right = read(terms.left, terms.left_lag), read(terms.right, terms.right_lag)
    return Terms(copy[lane, terms.wire], terms.coefficient, *left, *right)
