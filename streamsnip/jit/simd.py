"""Explicit vectors for Numba kernels, so that their speed does not hang on the auto-vectoriser.

A vector holds `LANES` numbers of one type and lives in registers. `+ - * ^` work lane by lane, as do `< <= > >= ==`,
which give a mask for `where`. Indices are flat offsets into C-contiguous arrays, and are not checked. All of this
works only inside compiled code.
"""

import ctypes
import math
import operator
import sys
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = config.CPU_FEATURES if config.CPU_FEATURES is not None else binding.get_host_cpu_features().flatten()
LANES = 16 if "+avx512f" in _FEATURES else 8
_INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    element = builder.gep(context.make_array(array_type)(context, builder, array).data, [index])
    return builder.bitcast(element, context.get_value_type(Vector(array_type.dtype)).as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT32, len(lanes)), lanes))


def _broadcast(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined), scalar, _INT32(0))
    return _shuffle(builder, single, single, [0] * LANES)


def _call(builder: Any, name: str, dtype: Any, args: Any) -> Any:
    kind = ir.FunctionType(args[0].type, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{LANES}f{dtype.bitwidth}"), args)


def _compare(builder: Any, dtype: Any, symbol: str, left: Any, right: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fcmp_ordered(symbol, left, right)
    return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, left, right)


def extreme(builder: Any, dtype: Any, symbol: str, left: Any, right: Any) -> Any:
    # This operand order is one x86 instruction, and keeps `left` where `right` is NaN.
    return builder.select(_compare(builder, dtype, symbol, right, left), right, left)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The `LANES` elements from `index` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return (Vector(array.dtype)(array, types.intp), generate) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    return (types.none(array, types.intp, Vector(array.dtype)), generate) if array.layout == "C" else None


@intrinsic
def splat(typing: Any, scalar: Any) -> Any:
    """`scalar` in every lane."""
    return Vector(scalar)(scalar), lambda context, builder, signature, args: _broadcast(builder, args[0])


@intrinsic
def splat_like(typing: Any, scalar: Any, like: Any) -> Any:
    """`scalar` in every lane, converted to the element type of the array or vector `like`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(builder, args[0])

    return Vector(like.dtype)(like.dtype, like), generate


@intrinsic
def broadcast(typing: Any, array: Any, index: Any) -> Any:
    """The element at `index` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return _broadcast(builder, builder.load(builder.gep(data, [args[1]])))

    return (Vector(array.dtype)(array, types.intp), generate) if array.layout == "C" else None


@intrinsic
def fma(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, rounded once where the processor can."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.fmuladd", left.dtype, args)

    return left(left, left, left), generate


@intrinsic
def add_pair_products(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """Each int32 lane of `left` and `right` holds two int16. Adds both their products, in one instruction or two."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = [builder.bitcast(each, ir.VectorType(ir.IntType(16), 2 * LANES)) for each in args[:2]]
        if "+avx2" in _FEATURES and (LANES == 8 or "+avx512bw" in _FEATURES):
            name = "llvm.x86.avx2.pmadd.wd" if LANES == 8 else "llvm.x86.avx512.pmaddw.d.512"
            kind = ir.FunctionType(args[2].type, [each.type for each in halves])
            return builder.add(
                args[2], builder.call(cgutils.get_or_insert_function(builder.module, kind, name), halves)
            )
        products = builder.mul(*(builder.sext(each, ir.VectorType(_INT32, 2 * LANES)) for each in halves))
        even, odd = (_shuffle(builder, products, products, list(range(at, 2 * LANES, 2))) for at in (0, 1))
        return builder.add(args[2], builder.add(even, odd))

    return addend(addend, addend, addend), generate


@intrinsic
def to_float32(typing: Any, vector: Any) -> Any:
    floats = Vector(types.float32)
    return floats(vector), lambda context, builder, _, args: builder.sitofp(args[0], context.get_value_type(floats))


@intrinsic
def leading_bits(typing: Any, vector: Any) -> Any:
    """The upper 32 bits of each float, as int32. From zero up they order as the floats do, and they compare faster."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = vector.dtype.bitwidth // 32
        words = builder.bitcast(args[0], ir.VectorType(_INT32, parts * LANES))
        upper = parts - 1 if sys.byteorder == "little" else 0
        return _shuffle(builder, words, words, list(range(upper, parts * LANES, parts)))

    return Vector(types.int32)(vector), generate


@intrinsic
def shift_in(typing: Any, vector: Any, scalar: Any) -> Any:
    """Each lane moved up by one, with `scalar` in the first."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], _broadcast(builder, args[1]), [LANES, *range(LANES - 1)])

    return vector(vector, vector.dtype), generate


@intrinsic(prefer_literal=True)
def swap_lanes(typing: Any, vector: Any, distance: Any) -> Any:
    """Each lane exchanged with the one `distance` away, which must be a constant power of two below `LANES`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffle(builder, args[0], args[0], [lane ^ distance.literal_value for lane in range(LANES)])

    return (vector(vector, distance), generate) if isinstance(distance, types.IntegerLiteral) else None


@intrinsic
def first_lane(typing: Any, vector: Any) -> Any:
    return vector.dtype(vector), lambda context, builder, signature, args: builder.extract_element(args[0], _INT32(0))


@intrinsic
def count_true(typing: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.ctpop(builder.zext(bits, context.get_value_type(types.intp)))

    return types.intp(mask), generate


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return chosen(mask, chosen, chosen), lambda context, builder, signature, args: builder.select(*args)


def _extreme(symbol: str) -> Any:
    @intrinsic
    def operation(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            result = extreme(builder, left.dtype, symbol, *args)
            if isinstance(left.dtype, types.Float):
                # Unfenced, a minimum stored back in place becomes a masked store, which is several times slower.
                return _call(builder, "llvm.arithmetic.fence", left.dtype, [result])
            return result

        return left(left, left), generate

    return operation


@intrinsic
def lowest(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, width = args[0], LANES
        while width := width // 2:
            halves = [_shuffle(builder, value, value, list(range(at, at + width))) for at in (0, width)]
            value = extreme(builder, vector.dtype, "<", *halves)
        return builder.extract_element(value, _INT32(0))

    return vector.dtype(vector), generate


# A NaN in the second operand is ignored, so pass the running result first.
minimum, maximum = _extreme("<"), _extreme(">")


@intrinsic
def load_many(typing: Any, array: Any, index: Any, like: Any) -> Any:
    """Consecutive vectors from `index` on, as many as the tuple `like` has."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = _address(context, builder, array, *args[:2])
        vectors = [builder.load(builder.gep(first, [_INT32(each)]), align=1) for each in range(like.count)]
        return context.make_tuple(builder, like, vectors)

    return like(array, types.intp, like), generate


def _give_vectors(name: str, comparison: str | None = None) -> None:
    """Numba's `overload` would compile a function for each operator and type."""

    def result_type(left: Any, right: Any) -> Any:
        return (Vector(types.boolean) if comparison else left) if isinstance(left, Vector) and left == right else None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        dtype = signature.args[0].dtype
        if comparison:
            return _compare(builder, dtype, comparison, *args)
        return getattr(builder, f"f{name}" if isinstance(dtype, types.Float) else name)(*args)

    type_callable(getattr(operator, name))(lambda context: result_type)
    lower_builtin(getattr(operator, name), Vector, Vector)(generate)


for _name in ("add", "sub", "mul", "xor"):
    _give_vectors(_name)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _give_vectors(_name, _symbol)


def aligned(shape: tuple[int, ...], dtype: Any, fill: float = 0.0) -> np.ndarray:
    """For Python callers: an array that starts on a cache line, since a load across two lines costs double."""
    buffer = bytearray(math.prod(shape) * np.dtype(dtype).itemsize + 64)
    array = np.ndarray(shape, dtype, buffer, -ctypes.addressof(ctypes.c_char.from_buffer(buffer)) % 64)
    if fill:
        array.fill(fill)
    return array
