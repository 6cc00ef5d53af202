"""Training a readout on a program's own bit-exact states."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from hwres.engine import Runner
from hwres.engine.threads import in_threads
from hwres.fixed import Program, quantize
from hwres.fixed.rounding import to_codes
from hwres.graph.netlist import Flags, Graph, Integers, Reals
from hwres.progress import progress
from hwres.readout.grid import Grid
from hwres.readout.margins import validated, widened
from hwres.readout.ridge import Readout, fit_ridge, solve
from hwres.readout.segments import IGNORED, TRAIN, VALIDATION, Segment
from hwres.readout.statistics import Statistics

_BATCH_WORDS = 1 << 18
_SHORT_BATCH = 256  # rows; fresh memory for long batches costs more than one short run's arithmetic
_ROUNDING_PENALTY = 1e-8  # keeps a float readout from using what 18 bits would round away
_NEWTON_WORK, _MOST_VALUES = 1e10, 1 << 24  # multiplications in a step, and states held in memory
_THREADED_STATES = range(32, 2000)  # with fewer a batch is too little work, and with more too much memory


def accumulate(
    netlist: Graph | Program, segments: Sequence[Segment], measured: Sequence[Integers] | None = None
) -> tuple[Statistics, Statistics]:
    """Statistics of the training rows and of the validation rows.

    A program's states count as shares of their formats' full scales, as a readout's weights see them.
    `measured` states, an array for each segment, stand in for those that the netlist would give.
    """
    states = netlist.states
    totals = dict.fromkeys(
        (TRAIN, VALIDATION), Statistics.empty(len(states), segments[0][:1].targets.shape[1])
    )
    length = max(_BATCH_WORDS // len(states), 2048)
    batches = _batches(_rows(netlist, segments, measured, length), length)
    count = sum(map(len, segments)) // length + 1
    parts = in_threads(_by_role, batches, count > 1 and len(states) in _THREADED_STATES)
    for part in progress(parts, "training the readout", count):
        for role, statistics in part.items():
            totals[role] += statistics
    scale = np.ldexp(1.0, 1 - netlist.width[states]) if isinstance(netlist, Program) else np.ones(len(states))
    return totals[TRAIN].scaled(scale), totals[VALIDATION].scaled(scale)


def train(
    program: Program,
    segments: Sequence[Segment],
    grid: Grid,
    mask: Flags | None = None,
    measured: Sequence[Integers] | None = None,
    decides: bool = False,
    imitated: Reals | None = None,
) -> Readout:
    """The best readout on the grid, for states as shares of their full scales.

    With `imitated`, the nearest to that readout. Its errors are still those against the targets.
    One that `decides` between classes is trained on its margins if that validates, and judged by them.
    """
    statistics = accumulate(program, segments, measured)

    def imitating(weights: Reals) -> Readout:
        found = fit_ridge(statistics[0].imitating(weights), statistics[1].imitating(weights), mask, grid)
        return replace(found, errors=statistics[1].squared_errors(found.weights, found.bias))

    found = fit_ridge(*statistics, mask, grid, alike=decides) if imitated is None else imitating(imitated)
    if not decides:
        return found
    rows = _sample(program, segments, measured, found.weights.size)
    if imitated is not None:
        return replace(found, errors=validated(rows, imitated).shortfalls)
    used, penalty = np.ones(found.weights.shape, bool) if mask is None else mask, found.penalties[0]
    plain = np.column_stack(solve(statistics[0], found.penalties, used, None)[:2])
    seen = rows.roles == TRAIN
    before = validated(rows, plain)
    after = validated(rows, widened(rows.inputs[seen], rows.targets[seen], plain, used, penalty))
    if after.mistakes >= before.mistakes:
        return replace(found, errors=before.shortfalls)
    wider = imitating(widened(rows.inputs, rows.targets, found.ideal, used, penalty))
    return replace(wider, penalties=found.penalties, errors=after.shortfalls)


def _sample(
    program: Program, segments: Sequence[Segment], measured: Sequence[Integers] | None, weights: int
) -> Segment:
    """As many of the training and validation rows as Newton's method is quick on, with their states."""
    scored = sum(1 if segment.pooled else int(segment.counts[1:].sum()) for segment in segments)
    most = max(min(_NEWTON_WORK / weights, _MOST_VALUES) / len(program.states), 2000)
    rng, kept = np.random.default_rng(0), []
    for piece in _rows(program, segments, measured, _BATCH_WORDS // len(program.states) + 1):
        chosen = (piece.roles != IGNORED) & (rng.random(len(piece)) < most / scored)
        states = np.ldexp(piece.inputs[chosen], 1 - program.width[program.states])
        kept.append((states, piece.targets[chosen], piece.roles[chosen]))
    return Segment(*map(np.concatenate, zip(*kept, strict=True)))  # type: ignore[arg-type]


def trial(graph: Graph, segments: Sequence[Segment], bits: int, mask: Flags | None = None) -> float:
    """The mean squared validation error of a reservoir and its readout, both quantised."""
    return float(train(quantize(graph, bits), segments, Grid(bits), mask).errors.mean())


def misfit(program: Program, segments: Sequence[Segment]) -> float:
    """The error of a float readout on the rows that it was fitted to: a quick `trial`, for few rows."""
    batches = _batches(_rows(program, segments, None, _SHORT_BATCH), _SHORT_BATCH)
    seen = reduce(add, (part for batch in batches for part in _by_role(batch).values()))
    everything = np.ones((len(seen.mean) - seen.features, seen.features), bool)
    weights, bias, _ = solve(seen, np.full(len(everything), _ROUNDING_PENALTY), everything, None)
    return float(seen.squared_errors(weights, bias).mean())


def _by_role(batch: Segment) -> dict[int, Statistics]:
    found = {}
    for role in (TRAIN, VALIDATION):
        chosen = batch.roles == role
        if chosen.any():
            rows = slice(None) if chosen.all() else chosen
            found[role] = Statistics.of(batch.inputs[rows], batch.targets[rows])
    return found


def _rows(
    netlist: Graph | Program, segments: Sequence[Segment], measured: Sequence[Integers] | None, length: int
) -> Iterator[Segment]:
    """Pieces of at most `length` rows, with the states in the place of the inputs."""
    runner = Runner(netlist)
    for index, segment in enumerate(segments):
        state, pooled = runner.start(), np.zeros((1, len(netlist.states)))
        for start in range(0, len(segment), length):
            piece = segment[start : start + length]
            if measured is None:
                states = runner.run(as_inputs(netlist, piece.inputs), netlist.states, state).values
            else:
                states = measured[index][start : start + len(piece)]
            if segment.pooled:
                pooled += states.sum(axis=0) / len(segment)
            else:
                yield Segment(states, piece.targets, piece.roles)
        if segment.pooled:
            yield Segment(pooled, segment[-1:].targets, segment.roles[-1:])


def as_inputs(netlist: Graph | Program, values: Reals) -> np.ndarray:
    """Real inputs as the netlist takes them: codes, for a program."""
    if isinstance(netlist, Graph):
        return values
    return to_codes(values, netlist.width[netlist.inputs], netlist.fraction[netlist.inputs])


def _batches(pieces: Iterator[Segment], length: int) -> Iterator[Segment]:
    """Join short pieces, since each batch costs the square of the number of states."""

    def joined(parts: list[Segment]) -> Segment:
        columns = zip(*((part.inputs, part.targets, part.roles) for part in parts), strict=True)
        return parts[0] if len(parts) == 1 else Segment(*map(np.concatenate, columns))  # type: ignore[arg-type]

    waiting, rows = [], 0
    for piece in pieces:
        waiting.append(piece)
        rows += len(piece)
        if rows >= length:
            yield joined(waiting)
            waiting, rows = [], 0
    if waiting:
        yield joined(waiting)
