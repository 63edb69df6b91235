"""Sixteen single-precision numbers as one value in compiled code, with +, * and /.

numba vectorises only long loops, whose sums cannot stay in registers. LLVM maps these values to
whatever registers the processor has, and every processor rounds them alike.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from llvmlite.ir import IRBuilder
from numba import extending, types
from numba.core import cgutils
from numba.core.base import BaseContext as Context
from numba.core.types import Type
from numba.extending import models, overload, register_model

# Untyped, since an intrinsic is called without its first parameter.
intrinsic: Any = extending.intrinsic
Intrinsic = tuple[object, Callable]  #: a signature, and the function that emits the instructions
Values = tuple[ir.Value, ...]  #: an intrinsic's arguments, as LLVM has them

LANES = 16  # numbers in one value
_VECTOR = ir.VectorType(ir.FloatType(), LANES)  # LLVM's type for such a value


class _Lanes(Type):
    """numba's type for such a value, which it keeps as a `_VECTOR`."""


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@intrinsic
def load(_: object, matrix: Type, row: Type) -> Intrinsic:
    """Read one row of a contiguous float32 matrix that has LANES columns."""

    def build(context: Context, builder: IRBuilder, _: object, values: Values) -> ir.Value:
        return builder.load(_address(context, builder, matrix, values), align=4)

    return _LANES(matrix, types.intp), build


@intrinsic
def store(_: object, matrix: Type, row: Type, value: Type) -> Intrinsic:
    """Write a value over one row of a contiguous float32 matrix that has LANES columns."""

    def build(context: Context, builder: IRBuilder, _: object, values: Values) -> None:
        builder.store(values[2], _address(context, builder, matrix, values), align=4)

    return types.none(matrix, types.intp, _LANES), build


@intrinsic
def repeated(_: object, number: Type) -> Intrinsic:
    """Return a value that has this number in every lane."""

    def build(context: Context, builder: IRBuilder, _: object, values: Values) -> ir.Value:
        first = builder.insert_element(_VECTOR(None), values[0], cgutils.int32_t(0))
        all_from_lane_0 = ir.VectorType(cgutils.int32_t, LANES)(None)
        return builder.shuffle_vector(first, first, all_from_lane_0)

    return _LANES(types.float32), build


def _address(context: Context, builder: IRBuilder, kind: Type, values: Values) -> ir.Value:
    """Emit a pointer to a matrix's row. The first two `values` are the matrix and the row."""
    matrix, row = values[:2]
    start = context.make_array(kind)(context, builder, matrix).data
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [row])


def _define(operation: Callable, instruction: str) -> None:
    """Let compiled code use a Python operator on two values, as this instruction of LLVM's."""

    @intrinsic
    def apply(_: object, a: Type, b: Type) -> Intrinsic:
        def build(context: Context, builder: IRBuilder, _: object, values: Values) -> ir.Value:
            return getattr(builder, instruction)(*values)

        return _LANES(a, b), build

    # numba calls this with the operands' types. Its parameters must match those of the result.
    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
