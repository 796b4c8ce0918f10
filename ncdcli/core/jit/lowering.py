"""Gives numba the LLVM code of each function in `instructions`. Importing this registers them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from ncdcli.core.jit import instructions

Generate = Callable[[Any, Any, Any, Any], Any]


def _lowers(instruction: Any, typer: Callable[..., Any]) -> Callable[[Generate], Generate]:
    """`typer` takes the types of the arguments, and gives the signature that they are cast to."""
    type_callable(instruction)(lambda context: typer)
    return lower_builtin(instruction, types.VarArg(types.Any))


def _address(context: Any, builder: Any, array_type: Any, array: Any, position: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [position])


def _same_type(value: Any) -> Any:
    return types.unliteral(value)(types.unliteral(value))


@_lowers(instructions.load8, lambda array, position: types.uint64(array, types.intp))
def _load8(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], *args)
    return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)


@_lowers(instructions.population, _same_type)
def _population(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctpop(args[0])


@_lowers(instructions.leading_zeros, _same_type)
def _leading_zeros(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.ctlz(args[0], cgutils.false_bit)  # false: it is defined for 0 too


@_lowers(instructions.trailing_zeros, _same_type)
def _trailing_zeros(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.cttz(args[0], cgutils.false_bit)


@_lowers(instructions.prefetch, lambda array, position: types.void(array, types.intp))
def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature.args[0], *args)
    flag = cgutils.int32_t
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    is_write, locality, is_data = flag(0), flag(3), flag(1)
    builder.call(
        function, [builder.bitcast(address, cgutils.voidptr_t), is_write, locality, is_data]
    )
    return context.get_dummy_value()


@_lowers(
    instructions.add_four,
    lambda target, source, at, scale: types.void(target, source, types.intp, types.float32),
)
def _add_four(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def four_of(number: int) -> Any:
        array_type = signature.args[number]
        vector = ir.VectorType(context.get_value_type(array_type.dtype), 4)
        address = _address(context, builder, array_type, args[number], args[2])
        return builder.bitcast(address, vector.as_pointer())

    sums, terms = (builder.load(four_of(number), align=1) for number in (0, 1))
    scales = terms
    for lane in range(4):
        scales = builder.insert_element(scales, args[3], cgutils.int32_t(lane))
    terms = builder.fmul(scales, terms)
    terms = terms if terms.type == sums.type else builder.fpext(terms, sums.type)
    builder.store(builder.fadd(sums, terms), four_of(0), align=1)
    return context.get_dummy_value()
