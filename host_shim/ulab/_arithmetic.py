"""ulab's binary operators, implemented on numpy arrays."""

import numpy
from ulab._dtypes import NumpyArray, ignore_float_errors, promote_typecodes

_COMPARISONS = {
    numpy.equal, numpy.not_equal, numpy.less, numpy.less_equal, numpy.greater, numpy.greater_equal
}  # fmt: skip
_BITWISE = {numpy.bitwise_and, numpy.bitwise_or, numpy.bitwise_xor}
_DIVISIONS = {numpy.true_divide, numpy.floor_divide, numpy.fmod}
_RETURN_NONE_IF_EMPTY = {numpy.floor_divide, numpy.fmod, *_BITWISE}
# The result typecode of `uint16 op int8`, where it is not int16.
_UINT16_INT8_TYPECODES: dict[numpy.ufunc, str] = {numpy.subtract: "H", numpy.fmod: "f"}

# In these operations ulab reads an int16 operand as uint16 if the other operand is float.
_LEFT_INT16_IS_UNSIGNED = {
    numpy.subtract, numpy.floor_divide, numpy.power, numpy.greater, numpy.greater_equal
}  # fmt: skip
_RIGHT_INT16_IS_UNSIGNED = {numpy.less, numpy.less_equal}


def _validate_integer_division(operation: numpy.ufunc, left: NumpyArray, right: NumpyArray) -> None:
    if not right.all():
        raise ZeroDivisionError("integer array division by zero is undefined on a camera")
    if operation is numpy.true_divide and numpy.fmod(left, right).any():
        raise TypeError(
            f"{left.dtype} / {right.dtype} truncates on OpenMV boards but not on Arduino boards: "
            "divide by a float, as in a / 2.0, or use //"
        )
    typecodes = left.dtype.char + right.dtype.char
    is_signed = "b" in typecodes or "h" in typecodes
    if (
        operation is numpy.floor_divide
        and is_signed
        and ("H" in typecodes or right.min() != right.max())
    ):
        raise TypeError(
            f"{left.dtype} // {right.dtype} is incorrect on a camera for these operands: "
            "convert one of them to float"
        )


def _get_result_typecode(operation: numpy.ufunc, left: NumpyArray, right: NumpyArray) -> str:
    if operation in _COMPARISONS or (
        operation in _BITWISE and left.dtype.char == right.dtype.char == "?"
    ):
        return "?"
    if operation is numpy.true_divide or operation is numpy.power:
        return "f"
    return promote_typecodes(left, right, uint16_int8=_UINT16_INT8_TYPECODES.get(operation, "h"))


@ignore_float_errors
def apply_binary(operation: numpy.ufunc, left: NumpyArray, right: NumpyArray) -> NumpyArray:
    """Return `operation(left, right)` as a new array. Both operands must have ulab dtypes."""
    typecode = _get_result_typecode(operation, left, right)
    if not (left.size and right.size):
        # ulab validates the shapes first, and broadcasts a length of 0 as it does 1.
        numpy.broadcast_shapes(*([length or 1 for length in a.shape] for a in (left, right)))
        if operation in _RETURN_NONE_IF_EMPTY:
            raise ValueError(f"{operation.__name__} of an empty array returns None on a camera")
        return numpy.zeros(0, typecode)

    operand_typecodes = left.dtype.char + right.dtype.char
    if operand_typecodes == "hf" and operation in _LEFT_INT16_IS_UNSIGNED:
        left = left.view("H")
    elif operand_typecodes == "fh" and operation in _RIGHT_INT16_IS_UNSIGNED:
        right = right.view("H")
    elif "f" not in operand_typecodes and operation in _DIVISIONS:
        _validate_integer_division(operation, left, right)

    # As in C, integer arithmetic has 32 bits, and the result wraps around when it is stored.
    compute_dtype = None if typecode == "?" else "f" if typecode == "f" else "i"
    return numpy.asarray(operation(left, right, dtype=compute_dtype)).astype(typecode, copy=False)


@ignore_float_errors
def apply_in_place(operation: numpy.ufunc, left: NumpyArray, right: NumpyArray) -> None:
    """Store `operation(left, right)` in `left`, which keeps its dtype."""
    if left.dtype.char == "?":
        raise TypeError(
            f"in-place {operation.__name__} on a boolean array stores values other than 0 and 1 "
            "on a camera: use &, | or a new array"
        )
    if left.dtype.char != "f":
        if right.dtype.char == "f" or operation in (numpy.true_divide, numpy.power):
            raise TypeError(
                f"cannot store the float result of {operation.__name__} in {left.dtype}"
            )
        if operation is numpy.fmod:
            _validate_integer_division(operation, left, right)
    operation(left, right, out=left, casting="unsafe")
