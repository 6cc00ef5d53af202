"""Amaranth's values as Verilog expressions.

Every operand is written out at the width of its operator, so no result rests on Verilog's rules for
width and sign. The operators that need those rules get a wire to themselves.
"""

from itertools import groupby

from amaranth.hdl import Cat, Const, Signal, Value
from amaranth.hdl._ast import Concat, Operator, Part, Slice, SwitchValue

from hwres.hdl.verilog.design import Design, Word, choices, is_wiring, resized
from hwres.hdl.verilog.names import Names

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_REDUCTIONS = {"b": "|", "r|": "|", "r&": "&", "r^": "^"}
_DECIMAL_BITS = 32


class _Compound(str):
    """Text that needs brackets to be an operand."""


class Expressions:
    """Prints values. The wires that they need on the way collect in `wires`, named after `owner`."""

    def __init__(self, design: Design, names: Names) -> None:
        self._design, self._names = design, names
        self._held: dict[int, tuple[Value, str]] = {}
        self.wires: list[str] = []
        self.owner = ""

    def assigned(self, value: Value, width: int) -> str:
        """The right-hand side of an assignment to so many bits."""
        if _stands_alone(value) and len(value) == width and not self.is_shared(value):
            return self._whole(value)
        return self.text(value, width)

    def text(self, value: Value, width: int | None = None, low: int = 0) -> str:
        """Bits of a value, which goes on past its top as its sign says."""
        pieces = self._pieces(value, low, len(value) if width is None else width)
        if len(pieces) == 1:
            return pieces[0]
        runs = [(piece, len(list(run))) for piece, run in groupby(reversed(pieces))]
        texts = [piece if count == 1 else f"{{{count}{{{piece}}}}}" for piece, count in runs]
        return texts[0] if len(texts) == 1 else f"{{{', '.join(texts)}}}"

    def address(self, value: Value) -> str:
        return self._typed(value, False, max(len(value), 1))

    def is_shared(self, value: Value) -> bool:
        return self._design.uses[id(value)] > 1

    def _operand(self, value: Value, width: int | None = None, low: int = 0) -> str:
        text = self.text(value, width, low)
        return f"({text})" if isinstance(text, _Compound) else text

    def _typed(self, value: Value, signed: bool, width: int) -> str:
        text = self.text(value, width)
        if not isinstance(text, _Compound) and (text in self._names.signed) == signed:
            return text
        return f"${'signed' if signed else 'unsigned'}({text})"

    def _pieces(self, value: Value, low: int, width: int) -> list[str]:
        """The parts of a concatenation, the lowest first."""
        value = self._design.source(value)
        shape = value.shape()
        if width <= 0:
            return []
        if isinstance(value, Const):
            return [literal(value.value >> low, width)]
        if low + width > shape.width:
            inside = max(shape.width - low, 0)
            # The sign comes first, since it may give the value a wire that the rest then reads.
            sign = shape.signed and self._sign(value)
            spare = [sign] * (width - inside) if sign else [literal(0, width - inside)]
            return self._pieces(value, low, inside) + spare
        if is_wiring(value):
            return self._wiring(value, low, width)
        if isinstance(value, Signal):
            return [_select(self._names.of(value), shape.width, low, width)]
        if self._needs_wire(value, low, width):
            return [_select(self._hold(value), shape.width, low, width)]
        return [self._inline(value, low, width)]

    def _sign(self, value: Value) -> str:
        if not (is_wiring(value) or isinstance(value, Signal)):
            self._hold(value)
        return self._pieces(value, len(value) - 1, 1)[0]

    def _wiring(self, value: Value, low: int, width: int) -> list[str]:
        if isinstance(value, Slice):
            return self._pieces(value.value, value.start + low, width)
        if not isinstance(value, Concat):
            return self._pieces(value.operands[0], low, width)
        pieces, start = [], 0
        for part in value.parts:
            stop = start + len(part)
            first, last = max(low, start), min(low + width, stop)
            pieces += self._pieces(part, first - start, last - first) if first < last else []
            start = stop
        return pieces

    def _needs_wire(self, value: Value, low: int, width: int) -> bool:
        if id(value) in self._held or _stands_alone(value):
            return True
        if isinstance(value, Word):
            return width < len(value)
        if isinstance(value, Operator):
            if value.operator == "~" and isinstance(value.operands[0], Signal):
                return False
            if low and value.operator in ("+", "-", "<<"):
                return True
        return self.is_shared(value)

    def _hold(self, value: Value) -> str:
        if id(value) not in self._held:
            text, name = self._whole(value), self._names.fresh(f"{self.owner}_t")
            self.wires.append(f"wire {span(len(value))}{name} = {text};")
            self._held[id(value)] = value, name
        return self._held[id(value)][1]

    def _whole(self, value: Value) -> str:
        if isinstance(value, Part):
            places = value.stride.bit_length() - 1
            stride = Const(value.stride)
            by = Cat(Const(0, places), value.offset) if value.stride == 1 << places else value.offset * stride
            source = resized(value.value, max(len(value.value), value.width))
            return self.text(
                (source.as_signed() if value.value.shape().signed else source) >> by, value.width
            )
        if not _stands_alone(value):
            return self._inline(value, 0, len(value))
        (a, b), signed = value.operands, value.shape().signed
        if value.operator == ">>":
            return f"{self._typed(a, signed, len(a))} {'>>>' if signed else '>>'} {self._amount(b)}"
        factors = (self._typed(x, signed, max(len(x) + (signed > x.shape().signed), 1)) for x in (a, b))
        return " * ".join(factors)

    def _amount(self, value: Value) -> str:
        return self._operand(value, max(len(value), 1))

    def _inline(self, value: Value, low: int, width: int) -> str:
        if isinstance(value, Word):
            return f"{self._names.of(value.store)}[{self.address(value.address)}]"
        if isinstance(value, SwitchValue):
            cases, otherwise = choices(value)
            heads = [f"{self._operand(test)} ? {self._operand(x, width, low)} : " for test, x in cases]
            return _Compound("".join(heads) + self.text(otherwise, width, low))
        operator, operands = value.operator, value.operands
        if operator in _REDUCTIONS:
            if len(operands[0]) <= 1:
                return self.text(operands[0], 1) if len(operands[0]) else literal(operator == "r&", 1)
            return _Compound(_REDUCTIONS[operator] + self._operand(operands[0]))
        if operator in _COMPARISONS:
            shape = (operands[0] & operands[1]).shape()
            common, ordered = max(shape.width, 1), operator[0] in "<>"
            a, b = (
                self._typed(x, shape.signed, common) if ordered else self._operand(x, common)
                for x in operands
            )
            return _Compound(f"{a} {operator} {b}")
        if operator == "<<":
            return _Compound(f"{self._operand(operands[0], width)} << {self._amount(operands[1])}")
        if operator not in ("+", "-", "~", "&", "|", "^"):
            raise NotImplementedError(f"cannot print the operator {operator}")
        texts = [self._operand(operand, width, low) for operand in operands]
        return _Compound(f" {operator} ".join(texts) if len(texts) == 2 else operator + texts[0])


def literal(number: int, width: int) -> str:
    """The low bits of a number, as it reads best."""
    number &= (1 << width) - 1
    if width == 1:
        return f"1'b{number}"
    plain = number < 10 or (width <= _DECIMAL_BITS and not number >> width - 1)
    return f"{width}'d{number}" if plain else f"{width}'h{number:x}"


def span(width: int) -> str:
    return f"[{width - 1}:0] " if width > 1 else ""


def _select(name: str, size: int, low: int, width: int) -> str:
    if width == size:
        return name
    return f"{name}[{low}]" if width == 1 else f"{name}[{low + width - 1}:{low}]"


def _stands_alone(value: Value) -> bool:
    return isinstance(value, Part) or (isinstance(value, Operator) and value.operator in ("*", ">>"))
