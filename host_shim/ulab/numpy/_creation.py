"""Functions that create arrays. The default dtype is float."""

from typing import Any, Literal

import numpy
from numpy.typing import ArrayLike
from ulab._array import to_ulab
from ulab._dtypes import INTEGER_TYPECODES, DTypeArgument, convert_dtype, get_typecode

type _Shape = int | tuple[int, ...]


def array(values: ArrayLike, *, dtype: DTypeArgument = "f") -> Any:
    """Return a contiguous copy. A float array converts to integers half away from zero."""
    typecode, source = get_typecode(dtype), numpy.asarray(values)
    if isinstance(values, numpy.ndarray):
        if typecode == "?":
            raise TypeError("an array converted to bool is all False on a camera: use a != 0")
    elif typecode in INTEGER_TYPECODES and source.dtype.kind == "f" and source.size:
        raise TypeError(f"values must be ints for dtype {numpy.dtype(typecode)}, got floats")
    return to_ulab(convert_dtype(source, typecode))


def asarray(values: ArrayLike, *, dtype: DTypeArgument | None = None) -> Any:
    """Like `array`, but do not copy an array that already has `dtype`."""
    if isinstance(values, numpy.ndarray) and (dtype is None or values.dtype == dtype):
        return to_ulab(values)
    return array(values, dtype=dtype or "f")


def zeros(shape: _Shape, *, dtype: DTypeArgument = "f") -> Any:
    return to_ulab(numpy.zeros(shape, get_typecode(dtype)))


empty = zeros  # ulab initializes every array.


def ones(shape: _Shape, *, dtype: DTypeArgument = "f") -> Any:
    return to_ulab(numpy.ones(shape, get_typecode(dtype)))


def full(shape: _Shape, value: ArrayLike, *, dtype: DTypeArgument = "f") -> Any:
    return to_ulab(numpy.full(shape, numpy.asarray(value), get_typecode(dtype)))


def eye(N: int, /, *, M: int | None = None, k: int = 0, dtype: DTypeArgument = "f") -> Any:
    return to_ulab(numpy.eye(N, M, k, get_typecode(dtype)))


def diag(a: ArrayLike, *, k: int = 0) -> Any:
    return to_ulab(numpy.diag(a, k))


def arange(*bounds: float, dtype: DTypeArgument | None = None) -> Any:
    """The default dtype is int16 if all of `bounds` are ints."""
    values = numpy.arange(*bounds)
    return to_ulab(values.astype(get_typecode(dtype or ("h" if values.dtype.kind == "i" else "f"))))


def linspace(start: float, stop: float, *, num: int = 50, endpoint: bool = True) -> Any:
    return to_ulab(numpy.linspace(start, stop, num, endpoint))


def logspace(
    start: float, stop: float, *, num: int = 50, endpoint: bool = True, base: float = 10.0
) -> Any:
    return to_ulab(numpy.logspace(start, stop, num, endpoint, base))


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Any, ...]:
    return tuple(map(to_ulab, numpy.meshgrid(*arrays, indexing=indexing)))


def frombuffer(buffer: Any, *, dtype: DTypeArgument = "f", count: int = -1, offset: int = 0) -> Any:
    """Return a view of `buffer`. A `count` of 0 selects all of it, as -1 does."""
    return to_ulab(numpy.frombuffer(buffer, get_typecode(dtype), count or -1, offset))
