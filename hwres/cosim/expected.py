"""The right answers to an episode, from the model as it was before any unfolding or interleaving."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hwres.cosim.episodes import Episode
from hwres.engine import Runner, Trace
from hwres.fixed import Port, Program
from hwres.graph.netlist import Integers
from hwres.schedule.registers import Control

PIECE_VALUES = 1 << 18


class Replay:
    """Runs an episode's beats through a runner, each stream with a state of its own."""

    def __init__(self, runner: Runner, episode: Episode, lanes: int, streams: int) -> None:
        self._runner, self._episode, self._lanes = runner, episode, lanes
        self._parameters: Mapping[str, NDArray[Any]] = {}
        self._states = [runner.start() for _ in range(streams)]
        self._scale: Any = 1
        if isinstance(runner.netlist, Program):
            self.load(episode.program)
        else:
            self._scale = episode.program.lsb[episode.program.inputs]

    def load(self, program: Program) -> None:
        self._parameters = program.parameters
        for state in self._states:
            self._write(state)

    def clear(self, *streams: int) -> None:
        for stream in streams or range(len(self._states)):
            self._states[stream] = self._runner.start()
            self._write(self._states[stream])

    def run(self, start: int, stop: int, wires: Integers) -> Trace:
        """These beats, which follow those run before. Gives the values by beat, sample and wire."""
        episode, streams, lanes = self._episode, len(self._states), self._lanes
        values = np.empty((stop - start, lanes, len(wires)), np.result_type(self._scale, np.int64))
        saturations = np.empty((stop - start, lanes), np.int32)
        codes = episode.codes[start * lanes : stop * lanes].reshape(stop - start, lanes, -1)
        ends = episode.lasts[start:stop] & (Control.CLEAR_ON_LAST in episode.control)
        for first in range(min(streams, stop - start)):
            stream, own = (start + first) % streams, np.arange(first, stop - start, streams)
            for frame in filter(len, np.split(own, np.flatnonzero(ends[own]) + 1)):
                samples = codes[frame].reshape(-1, codes.shape[2]) * self._scale
                trace = self._runner.run(samples, wires, self._states[stream])
                values[frame] = trace.values.reshape(len(frame), lanes, len(wires))
                saturations[frame] = trace.saturations.reshape(len(frame), lanes)
                if ends[frame[-1]]:
                    self.clear(stream)
        return Trace(values, saturations)

    def pieces(self, switched_at: Sequence[int], beats: int, wires: Integers) -> Iterator[tuple[int, Trace]]:
        """So many beats in pieces of bounded size, each with its first beat, switching where told."""
        switches = list(zip((at // self._lanes for at in switched_at), self._episode.switches, strict=False))
        regular = range(0, beats, max(PIECE_VALUES // (self._lanes * max(len(wires), 1)), 1))
        for start, stop in pairwise(sorted({*regular, *(at for at, _ in switches if at < beats), beats})):
            for program in (program for at, program in switches if at == start):
                if program is None:
                    self.clear()
                else:
                    self.load(program)
            yield start, self.run(start, stop, wires)

    def _write(self, state: NDArray[Any]) -> None:
        for name, codes in self._parameters.items():
            self._runner.write(state, name, codes)


def bypassed(codes: Integers, inputs: Sequence[Port], outputs: Sequence[Port]) -> Integers:
    """What BYPASS gives: each input at the width of the output of its number, rounded down."""
    through = np.zeros((len(codes), len(outputs)), np.int64)
    for k, (source, target) in enumerate(zip(inputs, outputs, strict=False)):
        through[:, k] = (codes[:, k] << target.width) >> source.width
    return through
