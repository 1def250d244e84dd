"""ulab's six dtypes, and its conversion and promotion rules.

A dtype is identified by its typecode, the character that `struct` and numpy use for it.
"""

from typing import Any

import numpy
from numpy.typing import DTypeLike, NDArray

type NumpyArray = NDArray[Any]  # A base-class array, whose operators have numpy's semantics.
type DTypeArgument = int | DTypeLike

TYPECODES = "?bBhHf"
INTEGER_TYPECODES = "bBhH"
MAX_COUNT = 65535  # ulab stores counts and indices in 16 bits.

# Decorator: a camera produces inf and NaN without a warning.
ignore_float_errors = numpy.errstate(all="ignore")


class DType(int):
    """A ulab dtype, which is `ord(typecode)`. It also has the attributes of a `numpy.dtype`."""

    dtype: numpy.dtype[Any]
    _is_numeric = True  # numpy.testing reads this attribute from the class of a dtype.

    def __new__(cls, value: int, typecode: str) -> DType:
        self = super().__new__(cls, value)
        self.dtype = numpy.dtype(typecode)
        return self

    def __getnewargs__(self) -> tuple[int, str]:  # type: ignore[override]
        return int(self), self.dtype.char

    def __getattr__(self, name: str) -> Any:
        return getattr(self.dtype, name)

    def __eq__(self, other: object) -> bool:
        return int(self) == other if isinstance(other, int | str) else bool(self.dtype == other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__


# `np.int8` and the other dtype constants, by typecode.
DTYPE_CONSTANTS = {typecode: DType(ord(typecode), typecode) for typecode in TYPECODES}
# The values of `ndarray.dtype`, by typecode. A boolean array reports uint8.
ARRAY_DTYPES = DTYPE_CONSTANTS | {"?": DType(ord("B"), "?")}


def get_typecode(dtype: DTypeArgument) -> str:
    """Return the typecode of a `dtype=` argument."""
    typecode = chr(dtype) if isinstance(dtype, int) else numpy.dtype(dtype).char
    if typecode not in TYPECODES:
        raise TypeError(f"dtype must be bool, int8, uint8, int16, uint16 or float, got {dtype}")
    return typecode


def view_bool_as_uint8(values: Any) -> NumpyArray:
    """Return `values` as an array, with booleans as uint8, which is how ulab stores them."""
    array = numpy.asarray(values)
    return array.view("B") if array.dtype.char == "?" else array


@ignore_float_errors
def to_operand(value: Any, other_typecode: str = "B") -> NumpyArray:
    """Convert an array, a sequence or a scalar to an array.

    An int gets the smallest dtype that represents it. That dtype is signed if the int is negative
    or if `other_typecode`, the typecode of the other operand, is signed.
    """
    if isinstance(value, numpy.ndarray):
        return numpy.asarray(value)
    if value is None:
        raise TypeError("operand must be an array, a sequence or a number, got None")
    if isinstance(value, bool | numpy.bool_):
        return numpy.array(value)
    if not isinstance(value, int | numpy.integer) or not -32768 <= value <= 65535:
        return numpy.array(value, "f")
    if value < 0 or other_typecode in "bh":
        return numpy.array(value).astype("b" if -128 <= value < 128 else "h")
    return numpy.array(value, "B" if value < 256 else "H")


def promote_typecodes(
    left: NumpyArray, right: NumpyArray, *, int8_uint16: str = "h", uint16_int8: str = "h"
) -> str:
    """Return the typecode of the result of a binary operation.

    For int8 with uint16 it depends on the operation and the operand order, so the caller gives it.
    """
    match (left.dtype.char + right.dtype.char).replace("?", "B"):
        case "bH":
            return int8_uint16
        case "Hb":
            return uint16_int8
        case "bb":
            return "b"
        case "BB":
            return "B"
        case "HH" | "BH" | "HB":
            return "H"
        case "hh" | "bB" | "Bb" | "bh" | "hb" | "Bh" | "hB":
            return "h"
        case _:
            return "f"


@ignore_float_errors
def convert_dtype(values: NumpyArray, typecode: str) -> NumpyArray:
    """Return a contiguous copy. Floats round half away from zero, and integers wrap around."""
    if values.dtype.kind == "f" and typecode != "f":
        values = (values + numpy.copysign(0.5, values, dtype="d")).astype(numpy.int64)
    return numpy.array(values, order="C").astype(typecode, copy=False)
