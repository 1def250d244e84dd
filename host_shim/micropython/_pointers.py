"""Viper's pointer types.

A pointer is a typed memoryview, which raises for an index past its end and for a stored value
that is out of range.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NoReturn

type _Typecode = Literal["B", "H", "i"]


class uint:
    """An address: a pointer, and an offset from it in bytes."""

    __slots__ = ("offset", "pointer")

    def __init__(self, pointer: Any, offset: int = 0) -> None:
        self.pointer, self.offset = pointer, offset

    def __add__(self, offset: int) -> uint:
        return uint(self.pointer, self.offset + offset)


def raise_negative_index(index: int) -> NoReturn:
    raise IndexError(f"viper pointer index or offset must not be negative, got {index}")


def _cast_buffer(buffer: Any, typecode: _Typecode, item_size: int) -> memoryview:
    """Return a 1-D view of the whole items in `buffer`."""
    view = memoryview(buffer)
    if view.format == typecode and view.ndim == 1 and view.contiguous:
        return view
    if type(buffer) is memoryview and view.format == "i":
        # A ptr32 omits the bytes after its last whole word, but a narrower pointer can read them.
        underlying = memoryview(view.obj)
        if underlying.nbytes - view.nbytes < 4:
            view = underlying
    view = view.cast("B") if view.nbytes else memoryview(b"")
    return view[: len(view) - len(view) % item_size].cast(typecode)


def _make_offset_cast(typecode: _Typecode, item_size: int) -> Callable[[Any, int], memoryview]:
    """Return a function that computes `ptrN(uint(pointer) + byte_offset)`.

    It is a closure because kernels call it in each iteration, and a method is slower.
    """

    def cast_at_offset(pointer: memoryview, byte_offset: int) -> memoryview:
        if byte_offset < 0:
            raise_negative_index(byte_offset)
        if byte_offset % item_size:
            raise ValueError(
                f"misaligned viper pointer: offset must be a multiple of {item_size}, "
                f"got {byte_offset}"
            )
        if pointer.itemsize != item_size:
            pointer = _cast_buffer(pointer, typecode, item_size)
        return pointer[byte_offset // item_size :]

    return cast_at_offset


class _Pointer:
    """Base class of the pointer types. Calling one returns a memoryview, not an instance."""

    typecode: _Typecode
    item_size: int
    cast_at_offset: Callable[[Any, int], memoryview]

    def __init_subclass__(cls, typecode: _Typecode, item_size: int) -> None:
        cls.typecode, cls.item_size = typecode, item_size
        cls.cast_at_offset = _make_offset_cast(typecode, item_size)

    def __new__(cls, source: Any) -> Any:
        if type(source) is uint:
            return cls.cast_at_offset(source.pointer, source.offset)
        return _cast_buffer(source, cls.typecode, cls.item_size)

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> int: ...
        def __setitem__(self, index: int, value: int) -> None: ...


class ptr8(_Pointer, typecode="B", item_size=1):
    """A pointer to unsigned bytes."""


class ptr16(_Pointer, typecode="H", item_size=2):
    """A pointer to unsigned 16-bit integers."""


class ptr32(_Pointer, typecode="i", item_size=4):
    """A pointer to 32-bit integers, which are signed, as on a camera."""


POINTER_TYPES = {"ptr8": ptr8, "ptr16": ptr16, "ptr32": ptr32}
