"""A vector of sixteen numbers as a numba value, so that the kernel is SIMD whatever the optimiser thinks.

LLVM splits each operation over the vector registers that the processor has. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16

_INDEX = ir.IntType(32)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make an intrinsic of `emit(builder, *values)`. Arrays arrive as pointers to their data."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def typer(_: Any, *kinds: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                unpacked = [
                    context.make_array(kind)(context, builder, value).data
                    if isinstance(kind, types.Array)
                    else value
                    for kind, value in zip(kinds, values, strict=True)
                ]
                return emit(builder, *unpacked)

            return result(*kinds)(*kinds), generate

        # numba reads the number of arguments from the signature.
        arities: list[Callable[..., Any]] = [
            lambda context, a: typer(context, a),
            lambda context, a, b: typer(context, a, b),
            lambda context, a, b, c: typer(context, a, b, c),
        ]
        return intrinsic(arities[emit.__code__.co_argcount - 2])

    return decorate


def _is_real(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.DoubleType)


def _vector_pointer(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(data.type.pointee, LANES).as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(order)), order))


def _less(builder: Any, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered("<", a, b) if _is_real(a) else builder.icmp_signed("<", a, b)


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b) if _is_real(a) else builder.add(a, b)


@_primitive(lambda array, index: Lanes(array.dtype))
def load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(_vector_pointer(builder, data, index), align=1)


@_primitive(lambda array, index, lanes: types.none)
def store(builder: Any, data: Any, index: Any, lanes: Any) -> Any:
    builder.store(lanes, _vector_pointer(builder, data, index), align=1)


@_primitive(lambda value: Lanes(value))
def splat(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, _INDEX(0))
    return _shuffle(builder, single, [0] * LANES)


@_primitive(lambda array, start, offsets: Lanes(array.dtype))
def gather(builder: Any, data: Any, start: Any, offsets: Any) -> Any:
    origin, result = builder.gep(data, [start]), ir.VectorType(data.type.pointee, LANES)(ir.Undefined)
    for lane in map(_INDEX, range(LANES)):
        value = builder.load(builder.gep(origin, [builder.extract_element(offsets, lane)]))
        result = builder.insert_element(result, value, lane)
    return result


@_primitive(lambda lanes, array: Lanes(array.dtype))
def like(builder: Any, lanes: Any, data: Any) -> Any:
    """Convert to an array's element type: to a wider integer, or between integer and real."""
    target = ir.VectorType(data.type.pointee, LANES)
    if lanes.type == target:
        return lanes
    if _is_real(lanes):
        return builder.fptosi(lanes, target)
    return (
        builder.sitofp(lanes, target)
        if isinstance(target.element, ir.DoubleType)
        else builder.sext(lanes, target)
    )


@_primitive(lambda lanes: lanes.dtype)
def first(builder: Any, lanes: Any) -> Any:
    return builder.extract_element(lanes, _INDEX(0))


@_primitive(lambda lanes: lanes.dtype)
def total(builder: Any, lanes: Any) -> Any:
    while (count := lanes.type.count // 2) > 0:
        halves = (_shuffle(builder, lanes, list(range(start, start + count))) for start in (0, count))
        lanes = _add(builder, *halves)
    return builder.extract_element(lanes, _INDEX(0))


@_primitive(lambda test, negative, otherwise: otherwise)
def select(builder: Any, test: Any, negative: Any, otherwise: Any) -> Any:
    return builder.select(_less(builder, test, test.type(None)), negative, otherwise)


@_primitive(lambda lanes, low, high: lanes)
def clamp(builder: Any, lanes: Any, low: Any, high: Any) -> Any:
    raised = builder.select(_less(builder, low, lanes), lanes, low)  # NaN goes to `low`, a safe index
    return builder.select(_less(builder, high, raised), high, raised)


@_primitive(lambda a, b: types.uint16)
def differing(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which a and b differ."""
    unequal = builder.fcmp_unordered("!=", a, b) if _is_real(a) else builder.icmp_signed("!=", a, b)
    return builder.bitcast(unequal, ir.IntType(LANES))


@_primitive(lambda lanes, shift: lanes)
def scale_down(builder: Any, lanes: Any, shift: Any) -> Any:
    """lanes / 2^shift: exactly for reals, and as `fixed.rounding.shift_round` for integers."""
    if _is_real(lanes):
        power = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(lanes.type, [lanes.type]), f"llvm.exp2.v{LANES}f64"
        )
        return builder.fmul(lanes, builder.call(power, [builder.fneg(shift)]))
    one = lanes.type([1] * LANES)
    return builder.ashr(builder.add(lanes, builder.lshr(builder.shl(one, shift), one)), shift)


@_primitive(lambda lanes: types.boolean)
def is_exact(builder: Any, lanes: Any) -> Any:
    """Whether these are integers; the optimiser removes the branch that is not taken."""
    return ir.IntType(1)(not _is_real(lanes))


_plus = _primitive(lambda a, b: a)(_add)


@_primitive(lambda a, b: a)
def _times(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b) if _is_real(a) else builder.mul(a, b)


def _overload(symbol: Callable[..., Any], operation: Any) -> None:
    overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if isinstance(a, Lanes) else None)


_overload(operator.add, _plus)
_overload(operator.mul, _times)
