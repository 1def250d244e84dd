"""Products, differences, interpolation and polynomials."""

from typing import Any

import numpy
from numpy.typing import ArrayLike
from ulab._array import to_ulab
from ulab._dtypes import NumpyArray, ignore_float_errors, promote_typecodes, view_bool_as_uint8


def _require_contiguous(name: str, values: NumpyArray) -> None:
    if not values.flags.c_contiguous:
        raise ValueError(
            f"{name} must be contiguous, got strides {values.strides}: a camera reads the wrong "
            "elements, so use .copy()"
        )


@ignore_float_errors
def dot(a: ArrayLike, b: ArrayLike) -> Any:
    return to_ulab(numpy.asarray(a, "f").dot(numpy.asarray(b, "f")))


@ignore_float_errors
def cross(a: NumpyArray, b: NumpyArray, /) -> Any:
    """The result has the promoted dtype. If that is unsigned, negative values become 0."""
    if a.shape != (3,) or b.shape != (3,):
        raise ValueError(f"a and b must have shape (3,), got {a.shape} and {b.shape}")
    _require_contiguous("a", a)
    _require_contiguous("b", b)
    typecode = promote_typecodes(a, b, int8_uint16="H", uint16_int8="H")
    compute_dtype = "f" if typecode == "f" else "l"
    product = numpy.cross(a.astype(compute_dtype), b.astype(compute_dtype))
    return to_ulab((numpy.maximum(product, 0) if typecode in "BH" else product).astype(typecode))


def trace(a: NumpyArray) -> Any:
    return to_ulab(numpy.trace(a))


@ignore_float_errors
def diff(a: NumpyArray, *, n: int = 1, axis: int = -1) -> Any:
    if n != 1 or a.ndim != 1:
        raise ValueError(
            f"diff is correct on a camera only for n=1 and a 1-D array, got n={n} and "
            f"{a.ndim}-D: subtract slices"
        )
    return to_ulab(numpy.diff(view_bool_as_uint8(a), n, axis))


def convolve(a: NumpyArray, v: NumpyArray, /) -> Any:
    """Return the full convolution, as floats."""
    if not all(isinstance(x, numpy.ndarray) and x.ndim == 1 and x.size for x in (a, v)):
        raise TypeError(
            f"a and v must be non-empty 1-D arrays, got {type(a).__name__} {numpy.shape(a)} and "
            f"{type(v).__name__} {numpy.shape(v)}"
        )
    return to_ulab(numpy.convolve(numpy.asarray(a, "f"), numpy.asarray(v, "f")))


def interp(
    x: Any, xp: Any, fp: Any, /, *, left: float | None = None, right: float | None = None
) -> Any:
    """Return a 1-D array, whatever the shape of `x`."""
    if numpy.ndim(x) > 1:
        _require_contiguous("x", numpy.asarray(x))
    return to_ulab(numpy.interp(numpy.ravel(x), xp, fp, left, right))


@ignore_float_errors
def trapz(y: ArrayLike, /, *, x: ArrayLike | None = None, dx: float = 1.0) -> Any:
    if numpy.ndim(y) != 1:
        raise ValueError(f"y must be 1-D, got shape {numpy.shape(y)}")
    if x is None:
        _require_contiguous("y", numpy.asarray(y))
    positions = None if x is None else numpy.asarray(x, "f")
    return to_ulab(numpy.trapezoid(numpy.asarray(y, "f"), positions, dx))


def polyfit(*arguments: Any) -> Any:
    """`polyfit(x, y, degree)`, or `polyfit(y, degree)` with x = 0, 1, 2, ..."""
    if len(arguments) == 2:
        arguments = (range(len(arguments[0])), *arguments)
    x, y, degree = arguments
    if len(x) != len(y):
        raise ValueError(f"x and y must have equal lengths, got {len(x)} and {len(y)}")
    if (distinct_count := len(set(x))) <= degree:
        raise ValueError(
            f"degree {degree} requires {degree + 1} distinct x values, got {distinct_count}"
        )
    return to_ulab(numpy.polyfit(numpy.asarray(x, "d"), numpy.asarray(y, "d"), degree))


@ignore_float_errors
def polyval(coefficients: ArrayLike, x: ArrayLike, /) -> Any:
    return to_ulab(numpy.polyval(numpy.asarray(coefficients, "f"), numpy.asarray(x, "f")))
