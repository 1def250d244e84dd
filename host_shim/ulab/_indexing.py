"""ulab's indexing, implemented on numpy arrays: ints, slices, tuples of them, and 1-D masks."""

from typing import Any

import numpy
from ulab._dtypes import (
    INTEGER_TYPECODES,
    NumpyArray,
    convert_dtype,
    ignore_float_errors,
    to_operand,
)


def _validate_basic_index(index: Any) -> None:
    """A camera raises for an invalid item of a tuple, and ignores any other invalid index."""
    for item in index if isinstance(index, tuple) else (index,):
        if type(item) is not int and not isinstance(item, slice | numpy.integer):
            raise IndexError(
                f"index must consist of ints and slices on a camera, got {type(item).__name__}: "
                "use np.take, np.compress or reshape"
            )


def _flatten_for_mask(values: NumpyArray, mask: NumpyArray) -> NumpyArray:
    """Return a 1-D view of `values`: in ulab a mask selects elements, never rows."""
    if mask.ndim != 1 or mask.dtype.char != "?":
        raise NotImplementedError(
            f"an index array must be 1-D and boolean on a camera, got {mask.ndim}-D {mask.dtype}: "
            "use np.take, np.where or flatten"
        )
    if mask.size != values.size:
        raise ValueError(
            f"array and index length must be equal, got {values.size} elements and a mask of "
            f"{mask.size}: to select rows, use np.compress(mask, a, axis=0)"
        )
    if values.ndim == 1:
        return values
    if not values.flags.c_contiguous:
        raise ValueError("a mask selects the wrong elements of this view on a camera: use .copy()")
    return values.reshape(-1)


def get_items(values: NumpyArray, index: Any) -> Any:
    """Return `values[index]`."""
    if isinstance(index, numpy.ndarray):
        mask = numpy.asarray(index)
        return _flatten_for_mask(values, mask)[mask]
    _validate_basic_index(index)
    return values[index]


@ignore_float_errors
def set_items(values: NumpyArray, index: Any, value: Any) -> None:
    """Execute `values[index] = value`."""
    is_masked = isinstance(index, numpy.ndarray)
    if is_masked:
        index = numpy.asarray(index)
        values = _flatten_for_mask(values, index)
    else:
        _validate_basic_index(index)

    typecode, source = values.dtype.char, to_operand(value)
    if typecode in INTEGER_TYPECODES:  # ulab truncates floats with a mask, and otherwise rounds.
        source = source.astype("l") if is_masked else convert_dtype(source, typecode)
    elif typecode == "?" and not numpy.isin(source, (0, 1)).all():
        raise ValueError(
            f"value must be True or False for a boolean array, got {value}: "
            "a camera stores it unconverted"
        )
    values[index] = source.reshape(()) if source.size == 1 else source
