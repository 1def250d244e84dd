"""Conversion between RGB565, grayscale and 8-bit RGB, with the firmware's arithmetic."""

from typing import Any

import numpy
from numpy.typing import ArrayLike, DTypeLike, NDArray

type Pixels = NDArray[Any]  # Shape (H, W): uint16 for RGB565, or uint8 for grayscale.

RGB565_FIELDS = ((11, 5), (5, 6), (0, 5))  # (shift, bit count) of red, green and blue.


def _build_rgb_table() -> NDArray[numpy.uint8]:
    """Return (r, g, b) for each RGB565 value. A field is extended with its own high bits."""
    values = numpy.arange(1 << 16, dtype=numpy.uint16)
    fields = [((values >> shift) & ((1 << bits) - 1), bits) for shift, bits in RGB565_FIELDS]
    channels = [(field << (8 - bits)) | (field >> (2 * bits - 8)) for field, bits in fields]
    return numpy.stack(channels, axis=-1).astype(numpy.uint8)


_RGB_TABLE = _build_rgb_table()


def to_rgb(pixels: Pixels) -> NDArray[numpy.uint8]:
    """Return an array of shape (H, W, 3)."""
    if pixels.dtype == numpy.uint8:
        return numpy.stack([pixels] * 3, axis=-1)
    return _RGB_TABLE.take(pixels, axis=0)


def from_rgb(rgb: ArrayLike, dtype: DTypeLike) -> Pixels:
    """Return pixels of `dtype`. The last axis of `rgb` is red, green and blue."""
    rgb = numpy.asarray(rgb)
    red, green, blue = (rgb[..., channel].astype(numpy.uint16, order="C") for channel in range(3))
    if dtype == numpy.uint8:
        return ((red * 38 + green * 75 + blue * 15) >> 7).astype(numpy.uint8)
    return ((red >> 3) << 11) | ((green >> 2) << 5) | (blue >> 3)


def convert_format(pixels: Pixels, dtype: DTypeLike) -> Pixels:
    return pixels if pixels.dtype == dtype else from_rgb(to_rgb(pixels), dtype)
