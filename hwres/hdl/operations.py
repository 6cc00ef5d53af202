"""The value of each combinational cell, in Amaranth."""

from amaranth.hdl import Cat, Const, Mux, Value, signed

from hwres.schedule.cells import Cell, Kind, Operand, signed_range


def wired(value: Value, operand: Operand) -> Value:
    """An operand's wiring, all but its sign, applied to its cell's value. The result is signed."""
    if operand.keep is not None:
        value = Cat(bits(value, operand.drop, operand.keep), Const(0, 1)).as_signed()
    elif operand.drop:
        value = value[min(operand.drop, len(value) - 1) :].as_signed()
    if low := operand.tail + "0" * operand.shift:
        value = Cat(Const(int(low, 2), len(low)), value).as_signed()
    return value


def bits(value: Value, lowest: int, count: int) -> Value:
    """Some bits of a signed value, which may lie past its sign."""
    within = value[lowest : lowest + count]
    return within if len(within) == count else Cat(within, value[-1].replicate(count - len(within)))


def add(cell: Cell, values: list[Value]) -> Value:
    """Bits below the shifted operand pass by the adder, unless they are subtracted."""
    (low, a), (high, b) = sorted(zip(cell.operands, values, strict=True), key=lambda pair: pair[0].shift)
    if low.negated:
        return wired(b, high) - wired(a, low)
    a, b = wired(a, low), wired(b, high._replace(shift=0))
    upper = a[min(high.shift, len(a) - 1) :].as_signed() if high.shift else a
    total = upper - b if high.negated else upper + b
    return Cat(bits(a, 0, high.shift), total).as_signed() if high.shift else total


def overflows(value: Value, width: int) -> Value:
    spare = value[width - 1 :]
    return spare.any() & ~spare.all()


def saturated(value: Value, width: int, overflow: Value) -> Value:
    least, greatest = (Const(end, signed(width)) for end in signed_range(width))
    return Mux(overflow, Mux(value[-1], least, greatest), value[:width].as_signed())


def combine(cell: Cell, values: list[Value]) -> Value:
    """The value of a cell that needs no signal of its own beside the result."""
    if cell.kind is Kind.ADD:
        return add(cell, values)
    first, *others = (wired(value, operand) for value, operand in zip(values, cell.operands, strict=True))
    match cell.kind:
        case Kind.MULTIPLY:
            return first * others[0]
        case Kind.GATE:
            return Mux(others[0][0], first, 0)
        case Kind.MUX:
            return Mux(first[-1], *others)
        case Kind.SHIFT:
            amount = bits(others[0], 0, cell.value)
            return first >> Cat(amount[:-1], ~amount[-1])
    return first


def choose(index: Value, options: list[Value]) -> Value:
    """options[index], as a tree of two-way multiplexers."""
    for bit in index:
        pairs = [options[k : k + 2] for k in range(0, len(options), 2)]
        options = [Mux(bit, pair[1], pair[0]) if len(pair) == 2 else pair[0] for pair in pairs]
    return options[0]
