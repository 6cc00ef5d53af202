"""Any model's reservoir as an imperfect analogue device.

The float graph is rewritten: its constants are scattered, and each state and each sum in a loop gets
one pole and a noise input. The readout stays digital, behind one converter for each state.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hwres.data import Dataset
from hwres.engine import Runner
from hwres.fixed.rounding import to_codes
from hwres.graph.netlist import ONE, Flags, Graph, Integers, Node, Op, Reals, Terms
from hwres.graph.validity import ensure
from hwres.model import Model, scaling
from hwres.model.splitting import hold_out, segments_of
from hwres.model.stream import pieces
from hwres.physical.delay import quantised
from hwres.readout import IGNORED, TRAIN, VALIDATION, Grid, Readout, Segment, Statistics, fit_ridge, layer

_TEST = 3
_DRIFT_STEPS = 16
_RUNAWAY = 1e6  # times a state's full scale


@dataclass(frozen=True)
class Imperfections:
    """`noise` is a share of each signal's RMS swing. `tolerance` is each constant's relative standard
    deviation, and `drift` that of its change from the start of a recording to the end. `bandwidth` is the
    frequency of the pole, as a share of the sample rate.
    """

    noise: float = 0.0
    tolerance: float = 0.0
    drift: float = 0.0
    bandwidth: float | None = None
    adc_bits: int | None = None
    dac_bits: int | None = None

    def __post_init__(self) -> None:
        for name in ("noise", "tolerance", "drift"):
            ensure(0 <= getattr(self, name) <= 1, f"{name} is a share, from 0 to 1")
        ensure(self.bandwidth is None or self.bandwidth > 0, "the bandwidth must be positive")
        for bits in (self.adc_bits, self.dac_bits):
            ensure(bits is None or 2 <= bits <= 32, f"a converter has 2 to 32 bits, not {bits}")


class Rows(NamedTuple):
    """A device's statistics, with states and targets as shares of their full scales."""

    training: Statistics
    validation: Statistics
    test: Statistics

    def nmse(self, readout: Readout) -> float:
        variance = np.trace(self.test.scatter[self.test.features :, self.test.features :]) / self.test.count
        return float(self.test.squared_errors(readout.weights, readout.bias).sum() / max(variance, 1e-300))


class Bench:
    """A model and its data, on which to try altered copies of its reservoir."""

    def __init__(self, model: Model, dataset: Dataset, test: float) -> None:
        model.check_channels(dataset)
        ensure(not model.frames, "a classifier of sequences cannot be simulated as an analogue device")
        ensure(0 < test < 1, "some of the data must be held out: test lies between 0 and 1")
        self.model, self.segments = model, _segments(model, dataset, test)
        graph = model.graph
        self.analogue: Flags = graph.feeding(graph.states) & np.isin(
            np.arange(graph.size), graph.wires_with(Op.SUM)
        )
        looped = [stage.wires for stage in graph.stages if stage.is_loop]
        self._lively = np.intersect1d(np.concatenate([graph.states, *looped]), np.flatnonzero(self.analogue))
        self._swing, self._extent = self._survey()

    def fit(self, rows: Rows, grid: Grid | None = None) -> Readout:
        return fit_ridge(
            rows.training, rows.validation, self.model.mask, grid or Grid(self.model.settings.bits)
        )

    def measure(self, graph: Graph, flaws: Imperfections, random: np.random.Generator) -> Rows | None:
        """Make one device from a graph and run it. None if it runs away."""
        scales = layer.state_scales(self.model.program)
        totals = dict.fromkeys(
            (TRAIN, VALIDATION, _TEST), Statistics.empty(len(scales), len(self.model.mask))
        )
        for piece, states in self._run(graph, flaws, random):
            if not (np.abs(states) < _RUNAWAY * scales).all():
                return None
            seen = quantised(states, flaws.adc_bits, self._extent) / scales
            for role in totals:
                totals[role] += Statistics.of(seen[piece.roles == role], piece.targets[piece.roles == role])
        return Rows(*totals.values())

    def _survey(self) -> tuple[Reals, Reals]:
        """The ideal device's RMS swing of every wire, and the least and greatest value of each state."""
        graph, runner = self.model.graph, self.model.float_runner
        watched = np.union1d(self._lively, graph.states)
        moments, ends = np.zeros((3, graph.size)), []
        for segment in self.segments:
            seen = segment.inputs[: np.count_nonzero(segment.roles != _TEST)]
            state = runner.start()
            for rows in pieces(len(seen), len(watched)):
                values = runner.run(seen[rows], watched, state).values
                moments[:, watched] += [np.sum(values**power, axis=0) for power in range(3)]
                ends += [values.min(axis=0), values.max(axis=0)]
        mean, square = moments[1:] / np.maximum(moments[0], 1)
        of_states = np.searchsorted(watched, graph.states)
        return np.sqrt(np.maximum(square - mean**2, 0)), np.array(ends)[:, of_states]

    def _run(
        self, graph: Graph, flaws: Imperfections, random: np.random.Generator
    ) -> Iterator[tuple[Segment, Reals]]:
        made, aged = random.standard_normal((2, len(graph.terms))) * self.analogue[graph.terms.wire]
        noisy = self._lively if flaws.noise else self._lively[:0]
        outside = np.flatnonzero(~np.isin(graph.states, noisy)) if flaws.noise else noisy
        runners = []
        for age in np.linspace(0, flaws.drift, _DRIFT_STEPS if flaws.drift else 1):
            constants = graph.terms.coefficient * (1 + flaws.tolerance * made) * (1 + age * aged)
            device = _with_pole(
                replace(graph, terms=replace(graph.terms, coefficient=constants)), self._lively, flaws
            )
            runners.append(Runner(_with_noise(device, noisy)))
        swing = flaws.noise * self._swing
        for segment in self.segments:
            state, ends = runners[0].start(), np.linspace(0, len(segment), len(runners) + 1).astype(int)
            for runner, start, stop in zip(runners, ends, ends[1:], strict=False):
                for rows in pieces(stop - start, len(graph.states)):
                    piece = segment[start:stop][rows]
                    noise = swing[noisy] * random.standard_normal((len(piece), len(noisy)))
                    inputs = np.hstack([_through_dac(piece.inputs, flaws.dac_bits), noise])
                    states = runner.run(inputs, runner.netlist.states, state).values
                    states[:, outside] += swing[graph.states[outside]] * random.standard_normal(
                        (len(piece), len(outside))
                    )
                    yield piece, states


def _segments(model: Model, dataset: Dataset, test: float) -> list[Segment]:
    """Whole recordings, with the roles that a fit would give and the held-out tail marked."""
    convert = partial(scaling.shares, model.inputs), model.coding or partial(scaling.shares, model.outputs)
    training, starts = hold_out(dataset, test)
    ensure(
        all(0 < start < len(u) for start, u in zip(starts, dataset.inputs, strict=True)),
        "a recording is too short",
    )
    segments = []
    for whole, head in zip(
        *(segments_of(d, model.settings, *convert) for d in (dataset, training)), strict=True
    ):
        roles = np.where(whole.roles == IGNORED, IGNORED, _TEST).astype(np.int8)
        roles[: len(head)] = head.roles
        segments.append(Segment(np.clip(whole.inputs, -1, 1), whole.targets, roles))
    return segments


def _through_dac(inputs: Reals, bits: int | None) -> Reals:
    return inputs if bits is None else np.ldexp(to_codes(inputs, bits, bits - 1), 1 - bits)


def _linear(wires: Integers, coefficient: float, sources: Integers, lag: int) -> Terms:
    zeros = np.zeros_like(wires)
    return Terms(wires, zeros + float(coefficient), sources, zeros + lag, zeros + ONE, zeros)


def _with_pole(graph: Graph, wires: Integers, flaws: Imperfections) -> Graph:
    """x[t] = (1 - pole) f + pole x[t - 1], for each of these wires."""
    if flaws.bandwidth is None:
        return graph
    pole, terms = np.exp(-2 * np.pi * flaws.bandwidth), graph.terms
    slowed = replace(terms, coefficient=terms.coefficient * (1 - pole * np.isin(terms.wire, wires)))
    return replace(graph, terms=Terms.join([slowed, _linear(wires, pole, wires, 1)]).sorted())


def _with_noise(graph: Graph, wires: Integers) -> Graph:
    """With one more input for each of these wires, which is added to it."""
    if not len(wires):
        return graph
    at, count = int(graph.inputs[-1]) + 1, len(wires)
    moved = np.arange(graph.size) + count * (np.arange(graph.size) >= at)
    nodes = [node._replace(first=int(moved[node.first])) for node in graph.nodes]
    nodes.insert(graph.node_index[at - 1] + 1, Node("analogue_noise", Op.INPUT, at, count))
    terms = Terms.join([graph.terms.renumbered(moved), _linear(moved[wires], 1, at + np.arange(count), 0)])
    changes: dict[str, Any] = {
        name: np.insert(getattr(graph, name), at, np.zeros(count)) for name in ("clip", "peak", "bits")
    }
    changes |= {"outputs": moved[graph.outputs], "states": moved[graph.states]}
    return replace(graph, nodes=tuple(nodes), terms=terms.sorted(), **changes)
