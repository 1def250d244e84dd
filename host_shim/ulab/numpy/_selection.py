"""Functions that select, reorder or join elements without changing their values."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy
from numpy import asarray
from numpy.typing import ArrayLike
from ulab import _sorting
from ulab._array import to_ulab
from ulab._dtypes import MAX_COUNT, NumpyArray, view_bool_as_uint8


def sort(a: ArrayLike, *, axis: int | None = None) -> Any:
    """Without `axis`, sort the flattened array."""
    values = asarray(a)
    return to_ulab(_sorting.sort_values(values.ravel() if axis is None else values, axis or 0))


def argsort(a: NumpyArray, *, axis: int | None = None) -> Any:
    if axis is None:
        raise NotImplementedError("argsort requires an axis on a camera, got None")
    if a.shape[axis] > MAX_COUNT:
        raise ValueError(f"axis {axis} must have at most {MAX_COUNT} elements, got {a.shape[axis]}")
    return to_ulab(_sorting.sort_indices(asarray(a), axis).astype("H"))


def nonzero(a: ArrayLike) -> tuple[Any, ...]:
    values = asarray(a)
    if not values.size and values.dtype.char != "?":
        return ()
    indices = values.nonzero()
    if len(indices[0]) > MAX_COUNT:
        raise ValueError(
            f"a must have at most {MAX_COUNT} non-zero elements, got {len(indices[0])}: "
            "the count overflows on a camera"
        )
    return tuple(to_ulab(axis_indices.astype("H")) for axis_indices in indices)


def flip(a: ArrayLike, *, axis: int | None = None) -> Any:
    """Return a reversed view. Without `axis`, reverse the flattened array."""
    return to_ulab(numpy.flip(numpy.ravel(a) if axis is None else a, axis))


def roll(a: ArrayLike, shift: int, axis: int | None = None) -> Any:
    return to_ulab(numpy.roll(a, shift, axis))


def concatenate(arrays: Sequence[NumpyArray], *, axis: int = 0) -> Any:
    if len(dtypes := {asarray(array).dtype.name for array in arrays}) > 1:
        raise ValueError(f"arrays must have the same dtype, got {sorted(dtypes)}")
    return to_ulab(numpy.concatenate(arrays, axis))


def _make_index_error(indices: ArrayLike, values: NumpyArray, axis: int | None) -> ValueError:
    return ValueError(f"indices {indices!r} are out of range for shape {values.shape}, axis={axis}")


def take(
    a: ArrayLike,
    indices: ArrayLike,
    *,
    axis: int | None = None,
    out: NumpyArray | None = None,
    mode: Literal["raise", "wrap", "clip"] = "raise",
) -> Any:
    values, index_array = view_bool_as_uint8(a), asarray(indices, numpy.intp)
    if index_array.ndim != 1:
        raise TypeError(f"indices must be 1-D, got {index_array.ndim}-D: a camera crashes")
    if axis is None and values.ndim > 1 and not values.flags.c_contiguous:
        raise ValueError(
            "a camera takes the wrong elements of a non-contiguous view if axis is None: "
            "pass an axis, or use .copy()"
        )
    if mode in ("wrap", "clip") and (index_array < 0).any():
        raise ValueError(f"indices must not be negative in mode {mode!r}, got {index_array.min()}")
    try:
        selected = values.take(index_array, axis, out, mode or "raise")
    except IndexError:
        raise _make_index_error(indices, values, axis) from None
    return to_ulab(selected) if out is None else out


def compress(condition: ArrayLike, a: NumpyArray, /, *, axis: int | None = None) -> Any:
    """Return the elements, or the slices along `axis`, for which `condition` is true."""
    values, mask = view_bool_as_uint8(a), asarray(condition, bool)
    length = values.size if axis is None else values.shape[axis]
    if mask.shape != (length,):
        raise ValueError(f"condition must have shape ({length},), got {mask.shape}")
    return to_ulab(values.compress(mask, axis))


def delete(a: NumpyArray, indices: Any, /, *, axis: int | None = None) -> Any:
    """Return a copy without the elements, or the slices along `axis`, at `indices`."""
    values, index_array = view_bool_as_uint8(a), asarray(indices, numpy.intp)
    try:
        remaining = numpy.delete(values, index_array, axis)
    except IndexError:
        raise _make_index_error(indices, values, axis) from None
    if numpy.unique(index_array).size != index_array.size:
        raise ValueError(f"indices must be distinct, got {indices}: a camera deletes too many")
    return to_ulab(remaining)
