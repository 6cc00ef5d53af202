"""A vector of sixteen numbers as a numba value, so that the kernel is SIMD whatever the optimiser thinks.

LLVM splits each operation over the vector registers that the processor has. Nothing checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 16

_INDEX, _WORD = ir.IntType(32), ir.IntType(64)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES)
        super().__init__(manager, lanes, vector)  # type: ignore[no-untyped-call]


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Without numba's runtime, which would count references to the arrays in the inner loops."""
    options["_nrt"] = False
    decorator: Callable[[Callable[..., Any]], Callable[..., Any]] = njit(**options)
    return decorator


def primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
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
            lambda context, a, b, c, d: typer(context, a, b, c, d),
        ]
        return intrinsic(arities[emit.__code__.co_argcount - 2])

    return decorate


def _is_real(vector: Any) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def _vector_pointer(builder: Any, data: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), ir.VectorType(data.type.pointee, LANES).as_pointer())


def shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(order)), order))


def _less(builder: Any, a: Any, b: Any) -> Any:
    return builder.fcmp_ordered("<", a, b) if _is_real(a) else builder.icmp_signed("<", a, b)


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=["contract"]) if _is_real(a) else builder.add(a, b)


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.fsub(a, b) if _is_real(a) else builder.sub(a, b)


def _multiply(builder: Any, a: Any, b: Any) -> Any:
    return builder.fmul(a, b, flags=["contract"]) if _is_real(a) else builder.mul(a, b)


def _load(builder: Any, data: Any, index: Any) -> Any:
    return builder.load(_vector_pointer(builder, data, index), align=1)


def repeated(builder: Any, value: Any) -> Any:
    single = builder.insert_element(ir.VectorType(value.type, LANES)(ir.Undefined), value, _INDEX(0))
    return shuffled(builder, single, [0] * LANES)


def converted(builder: Any, lanes: Any, element: Any) -> Any:
    target = ir.VectorType(element, LANES)
    if lanes.type == target:
        return lanes
    return (builder.fptosi if _is_real(lanes) else builder.trunc)(lanes, target)


def _call(builder: Any, name: str, lanes: Any) -> Any:
    signature = ir.FunctionType(lanes.type, [lanes.type])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, [lanes])


def _nearest(builder: Any, reals: Any) -> Any:
    return _call(builder, "floor", builder.fadd(reals, reals.type([0.5] * LANES)))


load = primitive(lambda array, index: Lanes(array.dtype))(_load)
splat = primitive(Lanes)(repeated)


@primitive(lambda lanes, array: Lanes(array.dtype))
def like(builder: Any, lanes: Any, data: Any) -> Any:
    """Reals as the array's type."""
    return converted(builder, lanes, data.type.pointee)


def packed(values: NDArray[Any]) -> NDArray[Any]:
    """Rows of lanes for `unpack`: the upper halves of doubles alone, if the lower halves are all zero.

    That halves what a matrix takes of the cache, as single precision would, and is quicker to undo.
    """
    if values.dtype != np.float64:
        return values
    lower, upper = values.view(np.uint32).reshape(-1, 2, LANES // 2, 2).transpose(3, 0, 2, 1)
    return values if lower.any() else upper


@primitive(lambda array, index: Lanes(types.float64 if array.dtype == types.uint32 else array.dtype))
def unpack(builder: Any, data: Any, index: Any) -> Any:
    lanes = _load(builder, data, index)
    if lanes.type.element != _INDEX:
        return lanes
    words = builder.bitcast(lanes, ir.VectorType(_WORD, LANES // 2))
    early = builder.shl(words, words.type([32] * (LANES // 2)))
    late = builder.and_(words, words.type([-1 << 32] * (LANES // 2)))
    both = builder.shuffle_vector(early, late, ir.VectorType(_INDEX, LANES)(list(range(LANES))))
    return builder.bitcast(both, ir.VectorType(ir.DoubleType(), LANES))


@primitive(lambda array, index: Lanes(array.dtype))
def broadcast(builder: Any, data: Any, index: Any) -> Any:
    return repeated(builder, builder.load(builder.gep(data, [index])))


@primitive(lambda array, index, lanes: types.none)
def store(builder: Any, data: Any, index: Any, lanes: Any) -> Any:
    builder.store(lanes, _vector_pointer(builder, data, index), align=1)


def _gather(builder: Any, data: Any, start: Any, offsets: Any, index: Any) -> Any:
    """data[start + offsets[index + lane]]. Loads set the pace, so each one fetches two offsets."""
    origin, result = builder.gep(data, [start]), ir.VectorType(data.type.pointee, LANES)(ir.Undefined)
    pairs = builder.bitcast(builder.gep(offsets, [index]), _WORD.as_pointer())
    for number in range(LANES // 2):
        # Atomic only so that the optimiser keeps it: taking lanes out of a register is slower.
        pair = builder.load_atomic(builder.gep(pairs, [_INDEX(number)]), "monotonic", 8)
        halves = builder.and_(pair, _WORD(0xFFFFFFFF)), builder.lshr(pair, _WORD(32))
        for lane, offset in enumerate(halves, 2 * number):
            result = builder.insert_element(result, builder.load(builder.gep(origin, [offset])), _INDEX(lane))
    return result


gather = primitive(lambda array, start, offsets, index: Lanes(array.dtype))(_gather)


@primitive(lambda array, start, offsets: Lanes(array.dtype))
def look_up(builder: Any, data: Any, start: Any, offsets: Any) -> Any:
    """data[start + offsets], for offsets that are lanes of any type."""
    slot = cgutils.alloca_once(builder, ir.VectorType(_INDEX, LANES))
    listed = builder.bitcast(slot, _INDEX.as_pointer())
    builder.store(converted(builder, offsets, _INDEX), slot)
    return _gather(builder, data, start, listed, _INDEX(0))


@primitive(lambda lanes: lanes.dtype)
def first(builder: Any, lanes: Any) -> Any:
    return builder.extract_element(lanes, _INDEX(0))


@primitive(lambda lanes: lanes.dtype)
def total(builder: Any, lanes: Any) -> Any:
    while (count := lanes.type.count // 2) > 0:
        halves = (shuffled(builder, lanes, list(range(start, start + count))) for start in (0, count))
        lanes = _add(builder, *halves)
    return builder.extract_element(lanes, _INDEX(0))


@primitive(lambda test, negative, otherwise: otherwise)
def select(builder: Any, test: Any, negative: Any, otherwise: Any) -> Any:
    return builder.select(_less(builder, test, test.type(None)), negative, otherwise)


@primitive(lambda lanes, low, high: lanes)
def clamp(builder: Any, lanes: Any, low: Any, high: Any) -> Any:
    raised = builder.select(_less(builder, low, lanes), lanes, low)  # NaN goes to `low`, a safe index
    return builder.select(_less(builder, high, raised), high, raised)


@primitive(lambda a, b: types.uint16)
def differing(builder: Any, a: Any, b: Any) -> Any:
    """A bit for each lane in which a and b differ."""
    unequal = builder.fcmp_unordered("!=", a, b) if _is_real(a) else builder.icmp_signed("!=", a, b)
    return builder.bitcast(unequal, ir.IntType(LANES))


@primitive(lambda lanes, reach: types.boolean)
def exceeds(builder: Any, lanes: Any, reach: Any) -> Any:
    """Whether any lane lies beyond +-reach."""
    if _is_real(lanes):
        size = _call(builder, "fabs", lanes)
    else:
        size = builder.select(
            _less(builder, lanes, lanes.type(None)), builder.sub(lanes.type(None), lanes), lanes
        )
    bits = builder.bitcast(_less(builder, reach, size), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


@primitive(lambda lanes, shift: lanes)
def rounded(builder: Any, lanes: Any, shift: Any) -> Any:
    """`fixed.rounding.shift_round`. Reals come with the division already done, since it is exact."""
    if _is_real(lanes):
        return _nearest(builder, lanes)
    one = lanes.type([1] * LANES)
    return builder.ashr(builder.add(lanes, builder.lshr(builder.shl(one, shift), one)), shift)


@primitive(lambda lanes, times: lanes)
def halved(builder: Any, lanes: Any, times: Any) -> Any:
    """Reals divided by 2^times, with `times` rounded. Integers wait for `rounded` to do it."""
    if not _is_real(lanes):
        return lanes
    words = ir.VectorType(_WORD, LANES)
    exponent = builder.sub(words([1023] * LANES), converted(builder, _nearest(builder, times), _WORD))
    return builder.fmul(lanes, builder.bitcast(builder.shl(exponent, words([52] * LANES)), lanes.type))


def _define(emit: Callable[..., Any], *symbols: Any) -> None:
    for symbol in symbols:
        type_callable(symbol)(lambda _: lambda a, b: a if isinstance(a, Lanes) and a == b else None)
        lower_builtin(symbol, Lanes, Lanes)(
            lambda context, builder, signature, values: emit(builder, *values)
        )


_define(_add, operator.add, operator.iadd)
_define(_subtract, operator.sub)
_define(_multiply, operator.mul, operator.imul)
