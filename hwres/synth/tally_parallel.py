"""The parts of a parallel datapath."""

from collections import Counter

from hwres.graph import Op
from hwres.schedule import Pipeline
from hwres.schedule.cells import Cell, Kind
from hwres.synth.tally import Tally


def tally_parallel(tally: Tally, plan: Pipeline) -> None:
    for cell in plan.cells:
        _cell(tally, cell)
    tally.add(ffs=3 * plan.depth)
    if tally.family == "xc7":
        _shift_registers(tally, plan)
    staged = {cell.value: cell.width for cell in plan.cells if cell.kind is Kind.PARAMETER}
    if staged:
        tally.add(ffs=sum(staged.values()) + max(staged.values()), control=2 * len(staged) + 20)
        tally.ram(1 << (len(plan.program.wires_with(Op.PARAMETER)) - 1).bit_length(), max(staged.values()))


def _shift_registers(tally: Tally, plan: Pipeline) -> None:
    """Three or more registers in a row that nothing else reads become one LUT for each bit."""
    readers = Counter(operand.cell for cell in plan.cells for operand in cell.operands)
    length: dict[Cell, int] = {}
    for cell in plan.cells:
        if cell.kind is Kind.REGISTER:
            source = cell.operands[0].cell
            length[cell] = 1 + (length.pop(source, 0) if readers[source] == 1 else 0)
    for cell, registers in length.items():
        if registers >= 3:
            tally.add(ffs=-registers * cell.width, luts=cell.width * -(-registers // 32))


def _cell(tally: Tally, cell: Cell) -> None:
    width, operands = cell.width, cell.operands
    match cell.kind:
        case Kind.ADD:
            passed = 0 if any(o.negated and not o.shift for o in operands) else max(o.shift for o in operands)
            tally.add(adder=max(width - passed, 0))
        case Kind.MULTIPLY:
            tally.multiplier(*(operand.width for operand in operands))
            tally.add(ffs=-1.5 * width * tally.holds_registers(max(operand.width for operand in operands)))
        case Kind.GATE:
            tally.add(gate=width)
        case Kind.MUX:
            tally.add(mux=width)
        case Kind.RECALL:
            tally.add(mux=width * (len(operands) - 2), gate=width / 2, control=4, ffs=2)
        case Kind.SHIFT:
            tally.add(mux=operands[0].width * cell.value * 0.8)
        case Kind.TABLE:
            tally.rom(len(cell.entries), width, registered=True)
        case Kind.SATURATE:
            tally.add(gate=width + (operands[0].width - width) / 2 + 1, ffs=cell.value)
        case Kind.MEMORY:
            tally.ram(cell.length, width)
            tally.add(ffs=width + 2 * cell.length.bit_length(), adder=4 * cell.length.bit_length())
        case Kind.REGISTER | Kind.HISTORY | Kind.PARAMETER:
            tally.add(ffs=width)
