"""Sixteen neighbouring stocks as one number, for compiled kernels.

Numba vectorises only the innermost loop, so a sum over days goes through memory. Held as `Lanes`, it
stays in registers. They are float64, and take + - * / with each other or with plain numbers.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_DOUBLES, _FLOATS, _PLACES = (ir.VectorType(kind, WIDTH) for kind in (ir.DoubleType(), ir.FloatType(), ir.IntType(64)))
_ALIGNMENT = ir.IntType(32)(4)
Lanes = Any


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    single = builder.insert_element(vector(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _define(function: Any, instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(
            *(
                value
                if kind == _LANES
                else _spread(builder, context.cast(builder, value, kind, types.float64), _DOUBLES)
                for kind, value in zip(signature.args, arguments, strict=True)
            )
        )

    type_callable(function)(lambda context: lambda left, right: _LANES if _LANES in (left, right) else None)
    for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(function, *kinds)(lower)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    """Each lane's square root."""
    return _LANES(lanes), lambda _, builder, __, values: _call(builder, f"llvm.sqrt.v{WIDTH}f64", _DOUBLES, *values)


def _cells(context: Any, builder: Any, kind: Any, grid: Any, row: Any, stock: Any) -> tuple[Any, Any, Any]:
    """The address of grid[row, stock], whether a whole vector fits from there, and which lanes do."""
    array = context.make_array(kind)(context, builder, grid)
    address = cgutils.get_item_pointer(context, builder, kind, array, [row, stock])
    left = builder.sub(builder.extract_value(array.shape, 1), stock)
    inside = builder.icmp_signed("<", _PLACES(list(range(WIDTH))), _spread(builder, left, _PLACES))
    return builder.bitcast(address, _FLOATS.as_pointer()), builder.icmp_signed(">=", left, left.type(WIDTH)), inside


def _is_grid(kind: Any) -> bool:
    return (kind.dtype, kind.ndim, kind.layout) == (types.float32, 2, "C")


@intrinsic
def load(_: Any, grid: Any, row: Any, stock: Any) -> Any:
    """Lanes from a float32 grid. Lanes past the row's end are 0."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, fits, inside = _cells(context, builder, grid, *arguments)
        loaded = cgutils.alloca_once(builder, _FLOATS)
        name = f"llvm.masked.load.v{WIDTH}f32.p0"
        with builder.if_else(fits, likely=True) as (whole, part):
            with whole:
                builder.store(builder.load(address, align=4), loaded)
            with part:
                builder.store(_call(builder, name, _FLOATS, address, _ALIGNMENT, inside, _FLOATS(None)), loaded)
        return builder.fpext(builder.load(loaded), _DOUBLES)

    return (_LANES(grid, types.intp, types.intp), lower) if _is_grid(grid) else None


@intrinsic
def store(_: Any, grid: Any, row: Any, stock: Any, lanes: Any) -> Any:
    """Write lanes to a float32 grid, with NaN for whatever isn't finite there."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, fits, inside = _cells(context, builder, grid, *arguments[:3])
        single = builder.fptrunc(arguments[3], _FLOATS)
        single = builder.fadd(single, builder.fsub(single, single))
        with builder.if_else(fits, likely=True) as (whole, part):
            with whole:
                builder.store(single, address, align=4)
            with part:
                _call(builder, f"llvm.masked.store.v{WIDTH}f32.p0", ir.VoidType(), single, address, _ALIGNMENT, inside)

    return (types.void(grid, types.intp, types.intp, lanes), lower) if _is_grid(grid) else None


@intrinsic
def prefetch(_: Any, grid: Any, row: Any, stock: Any) -> Any:
    """Ask for a cell to be cached. It is a hint, so the cell need not exist."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _cells(context, builder, grid, *arguments)[0]
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(ir.IntType(32), (0, 3, 1)))

    return types.void(grid, types.intp, types.intp), lower


@intrinsic
def plus(_: Any, left: Any, right: Any) -> Any:
    """The sum of two tuples of lanes."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = map(builder.fadd, *(cgutils.unpack_tuple(builder, part) for part in arguments))
        return context.make_tuple(builder, left, list(sums))

    return left(left, right), lower


@intrinsic
def zeros_like(_: Any, sums: Any) -> Any:
    """As many lanes as `sums` has, all 0."""
    return sums(sums), lambda context, *_: context.get_constant_null(sums)


@intrinsic
def aligned_pointer(_: Any, memory: Any, like: Any) -> Any:
    """A pointer that indexes that memory as tuples of lanes. It skips some bytes, to start where they must."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.ptrtoint(context.make_array(memory)(context, builder, arguments[0]).data, ir.IntType(64))
        aligned = builder.and_(builder.add(start, start.type(8 * WIDTH - 1)), start.type(-8 * WIDTH))
        return builder.inttoptr(aligned, context.get_value_type(signature.return_type))

    return types.CPointer(like)(memory, like), lower
