"""The few machine operations that Numba has no spelling for."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

# Callers leave out the typing context, which no annotation can say.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


def _stack_array(context: Any, builder: Any, kind: Any, length: int) -> Any:
    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    first = builder.bitcast(cgutils.alloca_once(builder, ir.ArrayType(item, length)), array.data.type)
    size, step = (context.get_constant(types.intp, n) for n in (length, context.get_abi_sizeof(item)))
    context.populate_array(array, data=first, shape=[size], strides=[step], itemsize=step, meminfo=None)
    return cgutils.make_anonymous_struct(builder, [getattr(array, name) for name in _ARRAY_FIELDS])


_ARRAY_FIELDS = ("meminfo", "parent", "nitems", "itemsize", "data", "shape", "strides")


@intrinsic
def on_stack(typing_context: Any, length: Any, dtype: Any) -> Any:
    """`np.empty` of a short and constant length. The array must not leave the calling function."""
    if not isinstance(length, types.IntegerLiteral):
        return None
    kind = types.Array(dtype.instance_type, 1, "C")

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _stack_array(context, builder, kind, length.literal_value)

    return kind(length, dtype), build


@intrinsic
def fresh_sums(typing_context: Any, criterion: Any, spare: Any) -> Any:
    """Room for one vector of sums: the array `spare`, or the stack if the criterion's width is fixed.

    On the stack they end up in registers. They must not leave the calling function.
    """
    widths = getattr(criterion.instance_class, "fixed_widths", None)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if widths is None:
            return arguments[1]
        width = widths()[criterion.types[criterion.fields.index("masses")] != types.none]
        return _stack_array(context, builder, spare, width)

    return spare(criterion, spare), build


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """The position of the lowest set bit of a uint64 that is not zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.uint64), build


@intrinsic
def highest_bit(typing_context: Any, word: Any) -> Any:
    """The position of the highest set bit of a uint64 that is not zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.xor(builder.ctlz(arguments[0], cgutils.true_bit), ir.IntType(64)(63))

    return types.int64(types.uint64), build


@intrinsic
def count_bits(typing_context: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.uint64(types.uint64), build


@intrinsic
def prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    """Starts loading the item so far from an array's first into the cache. No address can make it fail."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        address = builder.bitcast(item, cgutils.voidptr_t)
        flags = [cgutils.int32_t(value) for value in (0, 3, 1)]  # to read, to keep near, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *flags]
        )

    return types.void(array, types.int64), build


@intrinsic
def eight_bytes(typing_context: Any, array: Any, offset: Any) -> Any:
    """The uint64 that starts so many items from an array's first, at any alignment."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        return builder.load(builder.bitcast(item, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(array, types.int64), build


@intrinsic
def flags_as_bits(typing_context: Any, flags: Any, offset: Any) -> Any:
    """A bit for each of the 64 booleans that start so far into an array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = builder.gep(context.make_array(flags)(context, builder, arguments[0]).data, [arguments[1]])
        none = ir.Constant(ir.VectorType(ir.IntType(8), 64), None)
        loaded = builder.load(builder.bitcast(item, none.type.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", loaded, none), ir.IntType(64))

    return types.uint64(flags, types.int64), build


@intrinsic
def call_address(typing_context: Any, address: Any, first: Any, second: Any) -> Any:
    """Calls the C function `double f(double *, double *)` at `address` on two arrays.

    A user's function reaches cached kernels as this number, so it never enters their cache.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointers = [
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[1:], arguments[1:], strict=True)
        ]
        function = ir.FunctionType(ir.DoubleType(), [pointer.type for pointer in pointers])
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), pointers)

    return types.float64(types.int64, first, second), build


@intrinsic
def add_pair(typing_context: Any, sums: Any, first: Any, second: Any) -> Any:
    """Adds to the first two of contiguous sums, with one load and one store."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pair = ir.Constant(ir.VectorType(ir.DoubleType(), 2), None)
        for lane, addend in enumerate(arguments[1:]):
            pair = builder.insert_element(pair, addend, cgutils.int32_t(lane))
        data = context.make_array(sums)(context, builder, arguments[0]).data
        address = builder.bitcast(data, pair.type.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=8), pair), address, align=8)

    return types.void(sums, types.float64, types.float64), build
