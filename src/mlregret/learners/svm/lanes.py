"""Sixteen single-precision numbers as one value in compiled code, with +, * and /.

numba vectorises only long loops, whose sums cannot stay in registers. LLVM maps these values to
whatever registers the processor has, and every processor rounds them alike.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

# Untyped, since an intrinsic is called without its first parameter.
intrinsic: Any = extending.intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@intrinsic
def load(_: Any, matrix: Any, row: Any) -> Any:
    """A row of a contiguous float32 matrix with LANES columns."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, matrix, *values), align=4)

    return _LANES(matrix, types.intp), build


@intrinsic
def store(_: Any, matrix: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, matrix, *values[:2]), align=4)

    return types.none(matrix, types.intp, _LANES), build


@intrinsic
def repeated(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _LANES(types.float32), build


def _address(context: Any, builder: Any, kind: Any, matrix: Any, row: Any) -> Any:
    start = context.make_array(kind)(context, builder, matrix).data
    return builder.gep(builder.bitcast(start, _VECTOR.as_pointer()), [row])


def _define(operation: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*values)

        return _LANES(a, b), build

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if a == b == _LANES else None)


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
