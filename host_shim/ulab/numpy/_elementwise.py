"""Functions that compute each output element from the input elements at the same index."""

from collections.abc import Callable
from typing import Any

import numpy
from numpy.typing import ArrayLike
from ulab._array import to_ulab
from ulab._dtypes import (
    DTypeArgument,
    convert_dtype,
    get_typecode,
    ignore_float_errors,
    promote_typecodes,
    to_operand,
)

type _Function = Callable[..., Any]


def _wrap_predicate(function: numpy.ufunc) -> _Function:
    return lambda *arguments: to_ulab(function(*arguments))


def _wrap_float_function(function: _Function) -> _Function:
    """Return a function that converts its arguments to float32."""

    @ignore_float_errors
    def apply(*arguments: Any, **options: Any) -> Any:
        return to_ulab(function(*(numpy.asarray(a, "f") for a in arguments), **options))

    return apply


def _wrap_bitwise_function(function: numpy.ufunc) -> _Function:
    """Return a function that computes in 32 bits, and wraps around in the promoted dtype."""

    def apply(a: ArrayLike, b: ArrayLike, /) -> Any:
        left, right = to_operand(a), to_operand(b)
        if "f" in (left.dtype.kind, right.dtype.kind):
            raise ValueError(
                f"{function.__name__} requires integers, got {left.dtype} and {right.dtype}"
            )
        typecodes = left.dtype.char + right.dtype.char
        if typecodes == "Hb" and function in (numpy.left_shift, numpy.right_shift):
            raise TypeError("uint16 shifted by int8 loses its high byte on a camera: use uint8")
        promoted = promote_typecodes(left, right, int8_uint16="H", uint16_int8="H")
        typecode = "h" if typecodes in ("hH", "Hh") else promoted
        return to_ulab(numpy.atleast_1d(function(left, right, dtype="i")).astype(typecode))

    return apply


equal, not_equal = map(_wrap_predicate, (numpy.equal, numpy.not_equal))
isfinite, isinf = map(_wrap_predicate, (numpy.isfinite, numpy.isinf))
ceil, floor, sqrt = map(_wrap_float_function, (numpy.ceil, numpy.floor, numpy.sqrt))
exp, expm1 = map(_wrap_float_function, (numpy.exp, numpy.expm1))
log, log2, log10 = map(_wrap_float_function, (numpy.log, numpy.log2, numpy.log10))
sin, cos, tan = map(_wrap_float_function, (numpy.sin, numpy.cos, numpy.tan))
asin, acos, atan = map(_wrap_float_function, (numpy.asin, numpy.acos, numpy.atan))
sinh, cosh, tanh = map(_wrap_float_function, (numpy.sinh, numpy.cosh, numpy.tanh))
asinh, acosh, atanh = map(_wrap_float_function, (numpy.asinh, numpy.acosh, numpy.atanh))
arctan2, sinc = _wrap_float_function(numpy.arctan2), _wrap_float_function(numpy.sinc)
degrees, radians = map(_wrap_float_function, (numpy.degrees, numpy.radians))
bitwise_and, bitwise_or = map(_wrap_bitwise_function, (numpy.bitwise_and, numpy.bitwise_or))
bitwise_xor = _wrap_bitwise_function(numpy.bitwise_xor)
left_shift, right_shift = map(_wrap_bitwise_function, (numpy.left_shift, numpy.right_shift))


@ignore_float_errors
def around(a: ArrayLike, /, *, decimals: int = 0) -> Any:
    """Return a float array, rounded half away from zero. numpy rounds half to even."""
    if not isinstance(a, numpy.ndarray):
        raise TypeError(f"a must be an ndarray, got {type(a).__name__}")
    factor = numpy.float32(10.0**decimals)
    scaled = numpy.asarray(a, "f") * factor
    return to_ulab(numpy.trunc(scaled + numpy.copysign(0.5, scaled, dtype="d")) / factor)


def _select_by_comparison(compare: numpy.ufunc, a: ArrayLike, b: ArrayLike) -> Any:
    """Return `a` where `compare(a, b)` is true, and `b` elsewhere."""
    a, b = to_operand(a), to_operand(b)
    if not (a.size and b.size):
        raise ValueError(
            f"operands must not be empty, got shapes {a.shape} and {b.shape}: "
            "a camera returns one uninitialized element"
        )
    typecode = promote_typecodes(a, b, uint16_int8="H")
    return to_ulab(numpy.where(compare(a, b), a, b).astype(typecode, copy=False))


def maximum(a: ArrayLike, b: ArrayLike) -> Any:
    """Where either operand is NaN, the result is `b`."""
    return _select_by_comparison(numpy.greater, a, b)


def minimum(a: ArrayLike, b: ArrayLike) -> Any:
    """Where either operand is NaN, the result is `b`."""
    return _select_by_comparison(numpy.less, a, b)


def clip(a: Any, low: Any, high: Any) -> Any:
    """NaN in an array becomes `high`."""
    if low is None or high is None:
        raise TypeError(f"low and high must not be None, got {low} and {high}")
    if numpy.isscalar(a):
        return low if a < low else high if a > high else a
    return maximum(low, minimum(a, high))


def where(condition: ArrayLike, a: ArrayLike, b: ArrayLike) -> Any:
    """int8 with uint16 promotes to uint16, and negative values become 0."""
    a, b = to_operand(a), to_operand(b)
    typecode = promote_typecodes(a, b, int8_uint16="H", uint16_int8="H")
    selected = numpy.where(condition, a, b)
    if typecode == "H":
        selected = numpy.maximum(selected, 0)
    return to_ulab(selected.astype(typecode, copy=False))


def vectorize(function: _Function, /, *, otypes: DTypeArgument | None = None) -> _Function:
    """Return a function that applies `function` to each element. The default dtype is float."""
    typecode = get_typecode(otypes or "f")

    def apply(a: ArrayLike, /) -> Any:
        values = numpy.atleast_1d(a)
        results = numpy.array([function(value) for value in values.ravel().tolist()])
        if typecode != "f" and results.size and results.dtype.kind == "f":
            raise TypeError(f"function must return ints for otypes {numpy.dtype(typecode)}")
        return to_ulab(convert_dtype(results, typecode).reshape(values.shape))

    return apply
