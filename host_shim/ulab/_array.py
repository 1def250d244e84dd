"""The array type that the desktop `ulab` returns."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy
from numpy import asarray
from ulab import _arithmetic, _indexing, _sorting
from ulab._caller import get_comparison_symbol, is_library_call
from ulab._dtypes import ARRAY_DTYPES, TYPECODES, NumpyArray, ignore_float_errors, to_operand

type _Method = Callable[..., Any]

# None is included so that `a == None` raises in `to_operand`, as it does on a camera.
_OPERAND_TYPES = (
    int, float, numpy.ndarray, numpy.number, numpy.bool_, list, tuple, range, type(None)
)  # fmt: skip
# The operations that ulab supports when only the right operand is an array.
_REFLECTED_OPERATIONS = {numpy.add, numpy.subtract, numpy.multiply, numpy.true_divide, numpy.power}


def _make_left_operand_error(operator: str, left: Any) -> TypeError:
    return TypeError(
        f"the left operand of {operator} must be an array on a camera, got {type(left).__name__}"
    )


def _make_binary(
    operation: numpy.ufunc, *, reflected: bool = False, mirrored_symbol: str | None = None
) -> _Method:
    """`mirrored_symbol` is the comparison for which CPython swaps the operands and calls this."""

    def apply(self: Array, other: Any) -> Any:
        if not isinstance(other, _OPERAND_TYPES):
            return NotImplemented
        values = asarray(self)
        numpy_operation = numpy.remainder if operation is numpy.fmod else operation
        if is_library_call():
            return numpy_operation(other, values) if reflected else numpy_operation(values, other)
        if other is self and operation in (numpy.equal, numpy.not_equal):
            return operation is numpy.equal  # MicroPython tests identity first, even with NaN.
        if not isinstance(other, numpy.ndarray):
            if reflected and operation not in _REFLECTED_OPERATIONS:
                raise _make_left_operand_error(operation.__name__, other)
            if mirrored_symbol and get_comparison_symbol() == mirrored_symbol:
                raise _make_left_operand_error(mirrored_symbol, other)
        operand = to_operand(other, "B" if reflected else values.dtype.char)
        left, right = (operand, values) if reflected else (values, operand)
        if left.dtype.char in TYPECODES and right.dtype.char in TYPECODES:
            return _arithmetic.apply_binary(operation, left, right).view(Array)
        return numpy_operation(left, right)  # Only desktop code has arrays of other dtypes.

    return apply


def _make_binary_pair(operation: numpy.ufunc) -> tuple[_Method, _Method]:
    return _make_binary(operation), _make_binary(operation, reflected=True)


def _make_in_place(operation: numpy.ufunc) -> _Method:
    def apply(self: Array, other: Any) -> Array:
        values = asarray(self)
        _arithmetic.apply_in_place(operation, values, to_operand(other, values.dtype.char))
        return self

    return apply


def _make_unary(operation: numpy.ufunc) -> _Method:
    return lambda self: operation(self).view(Array)


def _make_unsupported(name: str, replacement: str) -> _Method:
    def apply(self: Array, other: Any) -> Any:
        if is_library_call():
            return getattr(asarray(self), name)(other)
        raise TypeError(f"arrays do not support {name} on a camera: use {replacement}")

    return apply


def _to_numpy(value: Any) -> Any:
    """Replace each `Array` in nested lists and tuples with a base-class view."""
    if type(value) in (list, tuple):
        return type(value)(map(_to_numpy, value))
    return asarray(value) if isinstance(value, Array) else value


def _is_contiguous(values: NumpyArray) -> bool:
    """Raises ValueError where ulab, which tests only the first stride, has a false positive."""
    is_contiguous_in_ulab = values.strides[0] == values.itemsize * math.prod(values.shape[1:])
    if is_contiguous_in_ulab and not values.flags.c_contiguous:
        raise ValueError(
            f"a camera treats a view with strides {values.strides} as contiguous, and reads the "
            "wrong elements: use .copy()"
        )
    return values.flags.c_contiguous


class Array(numpy.ndarray[Any, Any]):
    """A numpy array whose operators, indexing and methods return ulab's results, or raise.

    numpy's functions, and methods that ulab lacks, such as `sum` and `astype`, keep numpy's
    semantics and return base-class arrays. `numpy.asarray` returns a base-class view.
    """

    __add__, __radd__ = _make_binary_pair(numpy.add)
    __sub__, __rsub__ = _make_binary_pair(numpy.subtract)
    __mul__, __rmul__ = _make_binary_pair(numpy.multiply)
    __truediv__, __rtruediv__ = _make_binary_pair(numpy.true_divide)
    __floordiv__, __rfloordiv__ = _make_binary_pair(numpy.floor_divide)
    __mod__, __rmod__ = _make_binary_pair(numpy.fmod)
    __pow__, __rpow__ = _make_binary_pair(numpy.power)
    __and__, __rand__ = _make_binary_pair(numpy.bitwise_and)
    __or__, __ror__ = _make_binary_pair(numpy.bitwise_or)
    __xor__, __rxor__ = _make_binary_pair(numpy.bitwise_xor)
    __eq__, __ne__ = _make_binary(numpy.equal), _make_binary(numpy.not_equal)
    __lt__ = _make_binary(numpy.less, mirrored_symbol=">")
    __le__ = _make_binary(numpy.less_equal, mirrored_symbol=">=")
    __gt__ = _make_binary(numpy.greater, mirrored_symbol="<")
    __ge__ = _make_binary(numpy.greater_equal, mirrored_symbol="<=")
    __iadd__, __isub__ = _make_in_place(numpy.add), _make_in_place(numpy.subtract)
    __imul__, __itruediv__ = _make_in_place(numpy.multiply), _make_in_place(numpy.true_divide)
    __imod__, __ipow__ = _make_in_place(numpy.fmod), _make_in_place(numpy.power)
    # These have no in-place form in ulab, so they return a new array.
    __iand__, __ior__, __ixor__, __ifloordiv__ = __and__, __or__, __xor__, __floordiv__
    __neg__, __pos__ = _make_unary(numpy.negative), _make_unary(numpy.positive)
    __abs__ = _make_unary(numpy.absolute)
    __lshift__ = __ilshift__ = _make_unsupported("__lshift__", "np.left_shift")
    __rshift__ = __irshift__ = _make_unsupported("__rshift__", "np.right_shift")
    __matmul__ = __imatmul__ = _make_unsupported("__matmul__", "np.dot")
    __divmod__ = _make_unsupported("__divmod__", "// and %")
    __rlshift__ = _make_unsupported("__rlshift__", "np.left_shift")
    __rrshift__ = _make_unsupported("__rrshift__", "np.right_shift")
    __rmatmul__ = _make_unsupported("__rmatmul__", "np.dot")
    __rdivmod__ = _make_unsupported("__rdivmod__", "// and %")

    def __invert__(self) -> Any:
        if self.dtype.kind == "f":
            raise ValueError("the operand of ~ must be an integer or boolean array, got float")
        return numpy.invert(self).view(Array)

    def __bool__(self) -> bool:
        if is_library_call():
            return bool(asarray(self))
        if self.size > 1 or (self.size and not self.item()):
            raise ValueError("every non-empty array is true on a camera: use np.any, np.all or len")
        return self.size > 0

    def __contains__(self, value: object) -> bool:
        if self.ndim > 1:
            raise ValueError(
                f"`in` is always true for a {self.ndim}-D array on a camera: use np.any(a == value)"
            )
        return value in self.tolist()

    def __getitem__(self, index: Any) -> Any:
        if is_library_call():
            return asarray(self)[index]
        items = _indexing.get_items(asarray(self), index)
        return items.view(Array) if isinstance(items, numpy.ndarray) else items.item()

    def __setitem__(self, index: Any, value: Any) -> None:
        if is_library_call():
            asarray(self)[index] = value
        else:
            _indexing.set_items(asarray(self), index, value)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist()) if self.ndim == 1 else super().__iter__()

    @property  # type: ignore[misc]  # Read-only, as in ulab.
    def flat(self) -> Any:
        return iter(self.ravel().tolist())

    @property
    def dtype(self) -> Any:
        dtype = asarray(self).dtype
        return ARRAY_DTYPES.get(dtype.char, dtype)

    def reshape(self, *arguments: Any, **options: Any) -> Any:
        """Return a view if the array is contiguous, and otherwise a copy."""
        values = asarray(self)
        if is_library_call():
            return values.reshape(*arguments, **options)
        if len(arguments) != 1 or isinstance(arguments[0], list):
            raise TypeError(f"shape must be one int or one tuple on a camera, got {arguments}")
        contiguous = values if _is_contiguous(values) else values.copy()
        return contiguous.reshape(*arguments, **options).view(Array)

    def tobytes(self, order: Any = "C") -> Any:
        """Return the bytes, which share the array's memory if it is contiguous."""
        values = asarray(self)
        if order == "C" and values.size and _is_contiguous(values):
            return values.data.cast("B")
        return values.tobytes(order)

    def sort(self, axis: Any = -1) -> None:  # type: ignore[override]
        values = asarray(self)
        values[...] = _sorting.sort_values(values, axis)

    def astype(self, *arguments: Any, **options: Any) -> Any:
        return asarray(self).astype(*arguments, **options)

    def view(self, *arguments: Any, **options: Any) -> Any:
        return asarray(self).view(*arguments, **options)

    def __repr__(self) -> str:
        return repr(asarray(self))

    def __str__(self) -> str:
        return str(asarray(self))

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False, /) -> Any:
        return asarray(array)[()] if scalar else asarray(array)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        options = {name: _to_numpy(value) for name, value in options.items()}
        return super().__array_function__(function, types, _to_numpy(arguments), options)


@ignore_float_errors
def to_ulab(result: Any) -> Any:
    """Convert a numpy result to what ulab returns: a Python scalar, or an array of a ulab dtype."""
    values = asarray(result)
    if not values.ndim:
        return values.item()
    return (values if values.dtype.char in TYPECODES else values.astype("f")).view(Array)
