"""Carrying each value to the stage and the lag at which it is read.

A REGISTER moves a value one stage on, in every clock. A HISTORY register moves it one lag back, when a
beat passes its stage, so a pause in the input holds nothing up. A long run of those is a MEMORY.

A loop may read x[t - d] before the stage that makes x. The n beats under way between the two stages have
not entered the history yet, so the value lies at lag d - n: a RECALL chooses by n. Its last operand is a
delayed one, which is zero while a clear is among those beats.
"""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence

from hwres.schedule.cells import Cell, Kind, Operand

LONGEST_REGISTER_CHAIN = 31

Request = tuple[Cell, int, int]
"""A cell, the stage in which it is read, and the lag."""


def connect(
    cells: Sequence[Cell], one: Cell, watched: Sequence[Request], streams: int
) -> tuple[list[Cell], list[Cell]]:
    """Rewire the cells to read their own stage, without lag. Returns all cells, and those watched."""
    cells = _resolve_recalls(cells, one, streams)
    requests: dict[Cell, set[tuple[int, int]]] = defaultdict(set)
    for source, stage, lag in (*watched, *(request for cell in cells for request in _requests(cell))):
        requests[source].add((stage, lag))
    carriers = {source: _Carrier(source, points, streams) for source, points in requests.items()}
    for cell in cells:
        cell.operands = [
            operand._replace(cell=carriers[source].at[stage, lag], lag=0)
            for operand, (source, stage, lag) in zip(cell.operands, _requests(cell), strict=True)
        ]
    inputs = [source for source in carriers if source.kind is Kind.INPUT]
    added = [cell for carrier in carriers.values() for cell in carrier.cells]
    everything = sorted([*inputs, *cells, *added], key=lambda cell: cell.stage)
    return everything, [carriers[source].at[stage, lag] for source, stage, lag in watched]


def _resolve_recalls(cells: Sequence[Cell], one: Cell, streams: int) -> list[Cell]:
    """Readers that are not early read the history itself; the RECALLs that remain get their operands."""
    needed = set()
    for cell in cells:
        for k, operand in enumerate(cell.operands):
            if operand.cell.kind is Kind.RECALL:
                read = operand.cell.operands[0]
                if cell.stage >= read.cell.stage:
                    cell.operands[k] = operand._replace(cell=read.cell, lag=read.lag + operand.lag)
                else:
                    needed.add(operand.cell)
    for cell in needed:
        source, lag = cell.operands[0][:2]
        cell.value, early = source.stage, source.stage - cell.stage
        started = Operand(one, -(-early // streams) * streams)
        cell.operands = [*(Operand(source, lag - under_way) for under_way in range(early + 1)), started]
    return [cell for cell in cells if cell.kind is not Kind.RECALL or cell in needed]


def _requests(cell: Cell) -> list[Request]:
    stages = [cell.stage] * len(cell.operands)
    if cell.kind is Kind.RECALL:
        stages[:-1] = [cell.value] * (len(stages) - 1)
    return [(operand.cell, stage, operand.lag) for operand, stage in zip(cell.operands, stages, strict=True)]


class _Carrier:
    """The registers of one source: each request branches off from the nearest point already reached."""

    def __init__(self, source: Cell, points: set[tuple[int, int]], streams: int) -> None:
        self.source, self.streams = source, streams
        self.cells: list[Cell] = []
        self.at: dict[tuple[int, int], Cell] = {}
        self._lags: dict[int, list[int]] = defaultdict(list)
        if source.kind not in (Kind.CONSTANT, Kind.PARAMETER):
            self._reach(source.stage, 0, source)
        for stage, lag in sorted(points):
            if source.kind is Kind.PARAMETER:
                # A copy for each stage that reads it, so that a commit travels along with the beats.
                self._add(Kind.PARAMETER, stage, 0, None, value=source.value)
                continue
            if source.kind is Kind.CONSTANT and (stage, 0) not in self.at:
                self._reach(stage, 0, source)
            self._carry(stage, lag)

    def _carry(self, stage: int, lag: int) -> None:
        nearest = {s: lags[bisect_right(lags, lag) - 1] for s, lags in self._lags.items() if lags[0] <= lag}
        start = max(nearest, key=lambda s: (s + nearest[s], s))
        held = nearest[start]
        for later in range(start + 1, stage + 1):
            self._add(Kind.REGISTER, later, held, self.at[later - 1, held]).stage -= 1
        whole_turns = lag - lag % self.streams
        if whole_turns - held > LONGEST_REGISTER_CHAIN:
            memory = self._add(Kind.MEMORY, stage, whole_turns, self.at[stage, held], value=whole_turns)
            memory.length, held = whole_turns - held, whole_turns
        for older in range(held + 1, lag + 1):
            self._add(Kind.HISTORY, stage, older, self.at[stage, older - 1], value=older)

    def _add(self, kind: Kind, stage: int, lag: int, operand: Cell | None, value: int = 0) -> Cell:
        source = self.source
        name = f"{source.name}_s{stage}" + (f"_lag{lag}" if lag else "")
        operands = [Operand(operand)] if operand else []
        self.cells.append(Cell(kind, name, source.low, source.high, operands, value, stage=stage))
        self._reach(stage, lag, self.cells[-1])
        return self.cells[-1]

    def _reach(self, stage: int, lag: int, cell: Cell) -> None:
        self.at[stage, lag] = cell
        insort(self._lags[stage], lag)
