"""SIMD vectors for kernels: a page's worth of numbers, handled as one value.

A vector is the last axis of an array, `WIDTH` float64s or twice as many float32s. A set of its
lanes is a bit mask in a uint64. LLVM maps the operations onto whatever registers the processor has.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

WIDTH = 32

Vector: TypeAlias = Any
"""What the operations here take and give, inside a kernel."""
_IR: TypeAlias = Any
"""An object of Numba's or LLVM's code generator, neither of which has types."""

integer = cast(Callable[[object], int], np.int64)
"""Keeps a constant or an int32 from making a kernel compile a second copy of its callee."""

_MASK = ir.IntType(64)
_INDEX = ir.IntType(32)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: _IR) -> None:
        self.dtype, self.count = dtype, WIDTH * 64 // dtype.bitwidth
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: _IR, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _operation(result: Callable[..., _IR]) -> Callable[[Callable[..., _IR]], _IR]:
    """Make an intrinsic of `emit(context, builder, types, *values)`; `result` gives its type."""

    def decorate(emit: Callable[..., _IR]) -> _IR:
        def typer(_: _IR, *kinds: _IR) -> _IR:
            def generate(context: _IR, builder: _IR, __: _IR, values: _IR) -> _IR:
                return emit(context, builder, kinds, *cgutils.unpack_tuple(builder, values[0]))

            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typer)

    return decorate


def _address(context: _IR, builder: _IR, kinds: _IR, values: _IR, count: int) -> _IR:
    array = context.make_array(kinds[0])(context, builder, values[0])
    index = [
        context.cast(builder, value, kind, types.intp)
        for value, kind in zip(values[1:], kinds[1:], strict=False)
    ]
    index.append(context.get_constant(types.intp, 0))
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    vector = ir.VectorType(context.get_value_type(kinds[0].dtype), count)
    return builder.bitcast(pointer, vector.as_pointer())


def _splat(builder: _IR, value: _IR, count: int) -> _IR:
    vector = ir.Constant(ir.VectorType(value.type, count), ir.Undefined)
    vector = builder.insert_element(vector, value, _INDEX(0))
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, count), None))


def _like(context: _IR, builder: _IR, value: _IR, kind: _IR, lanes: Lanes) -> _IR:
    """A vector as it is, or a scalar in every lane."""
    if isinstance(kind, Lanes):
        return value
    return _splat(builder, context.cast(builder, value, kind, lanes.dtype), lanes.count)


def _bits(builder: _IR, flags: _IR) -> _IR:
    bits = builder.bitcast(flags, ir.IntType(flags.type.count))
    return builder.zext(bits, _MASK) if flags.type.count < 64 else bits


def _call(builder: _IR, name: str, *values: _IR) -> _IR:
    vector = values[0].type
    name += f".v{vector.count}f{64 if vector.element == ir.DoubleType() else 32}"
    signature = ir.FunctionType(vector, [vector] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _lanewise(emit: Callable[..., _IR]) -> _IR:
    def generate(context: _IR, builder: _IR, kinds: _IR, *values: _IR) -> _IR:
        pairs = zip(values, kinds, strict=True)
        return emit(builder, *(_like(context, builder, *pair, kinds[0]) for pair in pairs))

    return generate


def _pick(builder: _IR, comparison: str, a: _IR, b: _IR) -> _IR:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


_same = _operation(lambda first, *_: first)
_mask = _operation(lambda *_: types.uint64)
add = _same(_lanewise(lambda b, x, y: b.fadd(x, y)))
minus = _same(_lanewise(lambda b, x, y: b.fsub(x, y)))
times = _same(_lanewise(lambda b, x, y: b.fmul(x, y)))
larger = _same(_lanewise(lambda b, x, y: _pick(b, ">", x, y)))
smaller = _same(_lanewise(lambda b, x, y: _pick(b, "<", x, y)))
differs = _same(_lanewise(lambda b, x, y: b.uitofp(b.fcmp_ordered("!=", x, y), x.type)))
absolute = _same(_lanewise(lambda b, x: _call(b, "llvm.fabs", x)))
add_square = _same(_lanewise(lambda b, total, x: _call(b, "llvm.fmuladd", x, x, total)))
add_product = _same(_lanewise(lambda b, total, x, y: _call(b, "llvm.fmuladd", x, y, total)))
at_most = _mask(_lanewise(lambda b, x, y: _bits(b, b.fcmp_ordered("<=", x, y))))
below = _mask(_lanewise(lambda b, x, y: _bits(b, b.fcmp_ordered("<", x, y))))


@_operation(lambda array: Lanes(array.dtype))
def zeros(context: _IR, builder: _IR, kinds: _IR, _: _IR) -> _IR:
    """zeros(array): a vector of the array's type."""
    return ir.Constant(context.get_value_type(Lanes(kinds[0].dtype)), None)


@_operation(lambda array, *_: Lanes(array.dtype))
def load(context: _IR, builder: _IR, kinds: _IR, *values: _IR) -> _IR:
    """load(array, *index): array[*index, :]."""
    count = Lanes(kinds[0].dtype).count
    return builder.load(_address(context, builder, kinds, values, count), align=4)


@_operation(lambda *_: types.none)
def store(context: _IR, builder: _IR, kinds: _IR, vector: _IR, *values: _IR) -> _IR:
    """store(vector, array, *index): array[*index, :] = vector."""
    builder.store(vector, _address(context, builder, kinds[1:], values, kinds[0].count), align=4)
    return context.get_dummy_value()


def _tags(comparison: str) -> _IR:
    """f(vector, value, tags, *index): the lanes where tags[*index, :] compares so with value."""

    def compare(context: _IR, builder: _IR, kinds: _IR, _: _IR, value: _IR, *values: _IR) -> _IR:
        count = kinds[0].count
        tags = builder.load(_address(context, builder, kinds[2:], values, count), align=4)
        value = _splat(builder, context.cast(builder, value, kinds[1], types.int32), count)
        return _bits(builder, builder.icmp_signed(comparison, tags, value))

    return _mask(compare)


tags_below, tags_above = _tags("<"), _tags(">")


@_operation(lambda vector, _: vector.dtype)
def least(context: _IR, builder: _IR, kinds: _IR, vector: _IR, mask: _IR) -> _IR:
    """least(vector, mask): the least value in those lanes; infinity if there are none."""
    count = kinds[0].count
    bits = builder.trunc(mask, ir.IntType(count)) if count < 64 else mask
    flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), count))
    vector = builder.select(flags, vector, _splat(builder, vector.type.element(1e999), count))
    return _reduce(builder, vector, lambda a, b: _pick(builder, "<", a, b))


@_operation(lambda vector: vector.dtype)
def total(context: _IR, builder: _IR, kinds: _IR, vector: _IR) -> _IR:
    return _reduce(builder, vector, builder.fadd)


@_operation(lambda vector: vector.dtype)
def greatest(context: _IR, builder: _IR, kinds: _IR, vector: _IR) -> _IR:
    return _reduce(builder, vector, lambda a, b: _pick(builder, ">", a, b))


def _part(builder: _IR, vector: _IR, start: int, count: int, after: _IR = None) -> _IR:
    chosen = ir.VectorType(_INDEX, count)(list(range(start, start + count)))
    return builder.shuffle_vector(vector, vector if after is None else after, chosen)


def _reduce(builder: _IR, vector: _IR, join: Callable[[_IR, _IR], _IR]) -> _IR:
    while (half := vector.type.count // 2) > 0:
        vector = join(_part(builder, vector, 0, half), _part(builder, vector, half, half))
    return builder.extract_element(vector, _INDEX(0))


@cache
def multiplies_bytes() -> bool:
    """Whether the processor that kernels are compiled for has `add_byte_products`."""
    features = cpu_target.target_context.codegen().magic_tuple()[2]
    return "+avx512vnni" in features.split(",")


@_same
def add_byte_products(context: _IR, builder: _IR, kinds: _IR, sums: _IR, a: _IR, b: _IR) -> _IR:
    """Add to each int32 the products of a's four unsigned bytes with the signed ones of b."""
    register = ir.VectorType(_INDEX, 16)
    signature = ir.FunctionType(register, [register] * 3)
    name = "llvm.x86.avx512.vpdpbusd.512"
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    parts = [
        builder.call(
            function,
            [_part(builder, sums, at, 16), _part(builder, a, at, 16), _splat(builder, b, 16)],
        )
        for at in range(0, kinds[0].count, 16)
    ]
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts = [_part(builder, low, 0, 2 * low.type.count, high) for low, high in pairs]
    return parts[0]


@_operation(lambda array, _: Lanes(array.dtype))
def full(context: _IR, builder: _IR, kinds: _IR, _: _IR, value: _IR) -> _IR:
    """full(array, value): a vector of the array's type."""
    return _like(context, builder, value, kinds[1], Lanes(kinds[0].dtype))


@_operation(lambda _: Lanes(types.float32))
def as_floats(context: _IR, builder: _IR, kinds: _IR, integers: _IR) -> _IR:
    return builder.sitofp(integers, ir.VectorType(ir.FloatType(), kinds[0].count))


@_operation(lambda _: types.int64)
def first(context: _IR, builder: _IR, kinds: _IR, mask: _IR) -> _IR:
    """first(mask): its lowest lane."""
    return builder.cttz(mask, ir.IntType(1)(0))


@_operation(lambda _: types.int64)
def last(context: _IR, builder: _IR, kinds: _IR, mask: _IR) -> _IR:
    """last(mask): its highest lane."""
    return builder.sub(_MASK(63), builder.ctlz(mask, ir.IntType(1)(0)))


@_mask
def without(context: _IR, builder: _IR, kinds: _IR, mask: _IR, lane: _IR) -> _IR:
    """without(mask, lane)."""
    bit = builder.shl(_MASK(1), context.cast(builder, lane, kinds[1], types.uint64))
    return builder.and_(mask, builder.not_(bit))


@_operation(lambda *_: types.float64)
def fused(context: _IR, builder: _IR, kinds: _IR, a: _IR, b: _IR, c: _IR) -> _IR:
    """fused(a, b, c): a·b + c for scalars, rounded once."""
    return builder.fma(a, b, c)


@_operation(lambda *_: types.none)
def prefetch(context: _IR, builder: _IR, kinds: _IR, array: _IR, index: _IR) -> _IR:
    """prefetch(array, index): start loading array.flat[index] into the cache."""
    data = context.make_array(kinds[0])(context, builder, array).data
    address = builder.bitcast(builder.gep(data, [index]), cgutils.voidptr_t)
    signature = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])
    return context.get_dummy_value()
