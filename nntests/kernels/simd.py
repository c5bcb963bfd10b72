"""Sixteen float32 values as one Numba value, for loops too short or odd to vectorise unaided.

These are LLVM's generic vectors: one register with AVX-512, two with AVX2 and four on Arm. They
have +, -, *, /, <, >=, abs, min and max, and a float32 stands for sixteen copies of itself.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_FEATURES = binding.get_host_cpu_features() if config.CPU_NAME is None else {}
_COMPRESSES = binding.llvm_version_info >= (20,) and bool(_FEATURES.get("avx512f"))
# Whether `append` can be used: it is one instruction with AVX-512, and a table's shuffle with AVX2.
FAST_APPEND = _COMPRESSES or bool(_FEATURES.get("avx2"))

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
# A mask is kept in parts of one register each, or LLVM would spend its time joining them.
_PART = WIDTH if _COMPRESSES else WIDTH // 2
_BITS = ir.ArrayType(ir.VectorType(ir.IntType(1), _PART), WIDTH // _PART)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)


class Lanes(types.Type):
    """The Numba type of a vector or a mask."""


FLOATS, MASK = Lanes("float32x16"), Lanes("boolx16")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _VECTOR if lanes == FLOATS else _BITS)


def _spread(builder: Any, value: Any) -> Any:
    if value.type != ir.FloatType():
        return value
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _call(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    signature = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _pick(builder: Any, first: Any, second: Any, lanes: range) -> Any:
    return builder.shuffle_vector(
        first, second, ir.VectorType(ir.IntType(32), len(lanes))([*lanes])
    )


def _parts(builder: Any, value: Any) -> list[Any]:
    if value.type == _BITS:
        return cgutils.unpack_tuple(builder, value)
    return [_pick(builder, value, value, range(at, at + _PART)) for at in range(0, WIDTH, _PART)]


def _by_part(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Make a mask, a part at a time."""

    def masked(builder: Any, *values: Any) -> Any:
        parts = zip(*(_parts(builder, value) for value in values), strict=True)
        return cgutils.pack_array(builder, [emit(builder, *part) for part in parts])

    return masked


def _define(
    function: Any, result: Lanes, emit: Callable[..., Any], operand: Lanes = FLOATS
) -> None:
    """Teach Numba a binary operation on vectors."""
    operands = [(operand, operand), (operand, types.float32), (types.float32, operand)]
    type_callable(function)(lambda _: lambda a, b: result if (a, b) in operands else None)
    for pair in operands:
        lower_builtin(function, *pair)(
            lambda _, builder, __, args: emit(builder, *(_spread(builder, a) for a in args))
        )


_FUSE = ("contract",)
_define(operator.add, FLOATS, lambda b, x, y: b.fadd(x, y, flags=_FUSE))
_define(operator.sub, FLOATS, lambda b, x, y: b.fsub(x, y, flags=_FUSE))
_define(operator.mul, FLOATS, lambda b, x, y: b.fmul(x, y, flags=_FUSE))
_define(operator.truediv, FLOATS, lambda b, x, y: b.fdiv(x, y))
_define(operator.lt, MASK, _by_part(lambda b, x, y: b.fcmp_ordered("<", x, y)))
_define(operator.ge, MASK, _by_part(lambda b, x, y: b.not_(b.fcmp_ordered("<", x, y))))
_define(operator.and_, MASK, _by_part(lambda b, x, y: b.and_(x, y)), MASK)
_define(min, FLOATS, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
_define(max, FLOATS, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
type_callable(abs)(lambda _: lambda a: FLOATS if a == FLOATS else None)
lower_builtin(abs, FLOATS)(lambda _, b, __, args: _call(b, "llvm.fabs.v16f32", _VECTOR, *args))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """Of element args[1] of the contiguous float32 array args[0], in flat order."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _is_floats(array: Any) -> bool:
    return array.dtype == types.float32 and array.layout == "C"


@intrinsic
def load(typing: Any, array: Any, at: Any) -> Any:
    """array.flat[at : at + WIDTH], unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return (FLOATS(array, types.intp), emit) if _is_floats(array) else None


@intrinsic
def store(typing: Any, array: Any, at: Any, values: Any) -> Any:
    """array.flat[at : at + WIDTH] = values, unchecked."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        builder.store(_spread(builder, args[2]), address, align=4)

    return (types.none(array, types.intp, values), emit) if _is_floats(array) else None


def _ones(builder: Any, mask: Any) -> tuple[Any, Any]:
    """A mask as an integer's bits, and how many are set."""
    bits = builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))
    return bits, builder.ctpop(bits)


def _packing_orders(module: Any) -> Any:
    """For each part of a mask, the lanes with the set ones first."""
    if "packing_orders" not in module.globals:
        lanes = ir.VectorType(ir.IntType(32), _PART)
        orders = [sorted(range(_PART), key=lambda i: ~bits >> i & 1) for bits in range(2**_PART)]
        table = ir.ArrayType(lanes, len(orders))([lanes(order) for order in orders])
        cgutils.global_constant(module, "packing_orders", table)
    return module.globals["packing_orders"]


@intrinsic
def append(typing: Any, array: Any, at: Any, values: Any, mask: Any) -> Any:
    """Store the masked values side by side from `at`, and return where they end. Junk follows."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, at, values, mask = args
        for part, chosen in zip(_parts(builder, values), _parts(builder, mask), strict=True):
            bits, added = _ones(builder, chosen)
            if _COMPRESSES:
                name = "llvm.experimental.vector.compress.v16f32"
                packed = _call(builder, name, _VECTOR, part, chosen, _VECTOR(ir.Undefined))
            else:
                order = builder.gep(_packing_orders(builder.module), [bits.type(0), bits])
                packed = _call(
                    builder, "llvm.x86.avx2.permps", part.type, part, builder.load(order)
                )
            address = _address(context, builder, signature, (array, at))
            builder.store(packed, builder.bitcast(address, part.type.as_pointer()), align=4)
            at = builder.add(at, added)
        return at

    return (types.intp(array, types.intp, FLOATS, MASK), emit) if _is_floats(array) else None


@intrinsic
def after(typing: Any, at: Any) -> Any:
    """at + WIDTH, hidden from LLVM, whose unrolling slows short loops and their compilation."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        index = args[0].type
        following = builder.add(args[0], index(WIDTH))
        return builder.asm(ir.FunctionType(index, [index]), "", "=r,0", [following], False)

    return types.intp(types.intp), emit


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    return FLOATS(types.float32), lambda _, builder, __, args: _spread(builder, args[0])


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = zip(*(_parts(builder, value) for value in args), strict=True)
        selected = [builder.select(*part) for part in parts]
        return _pick(builder, selected[0], selected[-1], range(WIDTH))

    return FLOATS(MASK, FLOATS, FLOATS), emit


@intrinsic
def count(typing: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return reduce(builder.add, [_ones(builder, part)[1] for part in _parts(builder, args[0])])

    return types.int64(MASK), emit


def _reduction(name: str) -> Any:
    # Non-negative floats sort as their bits do, and integers need no care for NaN.
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], _INDICES)
        best = _call(builder, f"llvm.vector.reduce.{name}.v16i32", ir.IntType(32), bits)
        return builder.bitcast(best, ir.FloatType())

    return intrinsic(lambda typing, values: (types.float32(FLOATS), emit))


largest, smallest = _reduction("smax"), _reduction("smin")
