"""Bounds-checked emulation of viper's pointers, for the WebAssembly build, which has no viper."""

import struct
from array import array

from micropython import const
from ulab import numpy as np

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any


class Pointer:
    """A view of `source` from byte `offset`, whose items have the `struct` format `item_format`."""

    def __init__(self, source: "Any", item_format: str, offset: int = 0) -> None:
        if isinstance(source, Pointer):
            source, offset = source.buffer, source.offset + offset
        elif isinstance(source, np.ndarray) and source.dtype == np.float:
            source = array("f", source.flatten().tolist())  # Floats have 64 bits in this build.
        self.buffer: Any = source
        self.offset: int = offset
        self.item_format, self.item_size = item_format, struct.calcsize(item_format)

    def _get_byte_offset(self, index: int) -> int:
        if index < 0:
            raise IndexError(f"viper pointer index must be at least 0, got {index}")
        return self.offset + index * self.item_size  # `struct` checks the upper bound.

    def __getitem__(self, index: int) -> "Any":
        return struct.unpack_from(self.item_format, self.buffer, self._get_byte_offset(index))[0]

    def __setitem__(self, index: int, value: int) -> None:
        struct.pack_into(self.item_format, self.buffer, self._get_byte_offset(index), int(value))

    def __add__(self, offset: int) -> "Pointer":
        return Pointer(self, self.item_format, offset)


def ptr8(source: "Any") -> Pointer:
    return Pointer(source, "<B")


def ptr16(source: "Any") -> Pointer:
    return Pointer(source, "<H")


def ptr32(source: "Any") -> Pointer:
    return Pointer(source, "<i")


uint = ptr8
