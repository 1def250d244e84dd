"""Functions that reduce an array, or one of its axes."""

from collections.abc import Callable
from typing import Any

import numpy
from numpy import asarray, inf
from numpy.typing import ArrayLike
from ulab._array import to_ulab
from ulab._dtypes import MAX_COUNT, NumpyArray, ignore_float_errors, view_bool_as_uint8
from ulab.numpy._selection import sort


def _replace_nan(values: NumpyArray, axis: int | None, replacement: float) -> NumpyArray:
    """Prepare `values` for a minimum or maximum: ulab ignores NaN, except as the first element."""
    if not values.size:
        raise ValueError("attempt to get (arg)min/(arg)max of empty sequence")
    if axis is not None and values.shape[axis] > MAX_COUNT:
        raise ValueError(
            f"axis {axis} must have at most {MAX_COUNT} elements, got {values.shape[axis]}: "
            "a camera crashes"
        )
    if values.dtype.kind == "f" and (is_ignored := numpy.isnan(values)).any():
        (is_ignored.flat if axis is None else numpy.moveaxis(is_ignored, axis, 0))[0] = False
        return numpy.where(is_ignored, replacement, values)
    return values


def _wrap_reduction(reduce: Callable[[NumpyArray, int | None], Any]) -> Callable[..., Any]:
    """Return the ulab function `(a, axis, keepdims)` for `reduce(values, axis)`."""

    @ignore_float_errors
    def apply(a: ArrayLike, axis: int | None = None, keepdims: bool = False) -> Any:
        values = view_bool_as_uint8(a)
        reduced = reduce(values, axis)
        if keepdims and axis is not None:
            if values.ndim == 1 or reduced.itemsize != values.itemsize:
                raise ValueError(
                    f"keepdims is incorrect on a camera for a {values.ndim}-D {values.dtype} "
                    f"array and a {reduced.dtype} result: reshape the result"
                )
            reduced = numpy.expand_dims(reduced, axis)
        return to_ulab(reduced)

    return apply


@_wrap_reduction
def max(values: NumpyArray, axis: int | None) -> Any:
    return _replace_nan(values, axis, -inf).max(axis)


@_wrap_reduction
def min(values: NumpyArray, axis: int | None) -> Any:
    return _replace_nan(values, axis, inf).min(axis)


@_wrap_reduction
def argmax(values: NumpyArray, axis: int | None) -> Any:
    indices = _replace_nan(values, axis, -inf).argmax(axis)
    return indices if axis is None else indices.astype("h")


@_wrap_reduction
def argmin(values: NumpyArray, axis: int | None) -> Any:
    indices = _replace_nan(values, axis, inf).argmin(axis)
    return indices if axis is None else indices.astype("h")


@_wrap_reduction
def sum(values: NumpyArray, axis: int | None) -> Any:
    """Along an axis the result has the array's dtype, so integers wrap around."""
    return values.sum() if axis is None else values.sum(axis, values.dtype)


@_wrap_reduction
def mean(values: NumpyArray, axis: int | None) -> Any:
    """The mean of an empty array is 0."""
    return values.mean(axis, "f") if values.size else values.sum(axis, "f")


def std(a: ArrayLike, axis: int | None = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    def compute_std(values: NumpyArray, axis: int | None) -> Any:
        return values.std(axis, "f", ddof=ddof) if values.size else values.sum(axis, "f")

    return _wrap_reduction(compute_std)(a, axis, keepdims)


@ignore_float_errors
def median(a: ArrayLike, *, axis: int | None = None) -> Any:
    """NaN counts as an element, at the index where `sort` puts it."""
    ordered = numpy.moveaxis(asarray(sort(a, axis=axis)), axis or 0, 0)
    if not ordered.size:
        return numpy.nan
    return to_ulab(ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1].mean(0, "f"))


def _reduce_booleans(reduce: Callable[..., Any], values: NumpyArray, axis: int | None) -> Any:
    if axis is None or not values.size:
        return to_ulab(reduce(values))
    return to_ulab(numpy.atleast_1d(reduce(values, axis)))


def all(a: ArrayLike, axis: int | None = None) -> Any:
    return _reduce_booleans(numpy.all, asarray(a), axis)


def any(a: ArrayLike, axis: int | None = None) -> Any:
    if not isinstance(a, numpy.ndarray):
        raise TypeError(
            f"a must be an ndarray, got {type(a).__name__}: np.any returns False for it on a "
            "camera, so use the built-in any"
        )
    return _reduce_booleans(numpy.any, asarray(a), axis)


def bincount(a: NumpyArray, /, *, weights: NumpyArray | None = None, minlength: int = 0) -> Any:
    """Return uint16 counts, or float sums of `weights`."""
    if not isinstance(a, numpy.ndarray) or a.dtype.char not in "?BH":
        actual = asarray(a).dtype if isinstance(a, numpy.ndarray) else type(a).__name__
        raise TypeError(f"a must be a uint8 or uint16 array, got {actual}")
    counts = numpy.bincount(a, weights, minlength)
    return to_ulab(counts.astype("H" if weights is None else "f"))
