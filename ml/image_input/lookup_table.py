"""Encoders for integer tensors, which precompute the raw value of each level of each channel."""

import image
import micropython
from micropython import const
from ulab import numpy as np

from ml.kernels import INTEGER_RANGES

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence

    from micropython import ptr8, ptr16, ptr32, uint

    Buffer = bytearray | memoryview
    Floats = Sequence[float]

# The fields of a 32-bit word of two RGB565 pixels. Blue is at bit 0.
_RED_SHIFT = const(11)
_GREEN_SHIFT = const(5)
_SECOND_PIXEL_SHIFT = const(16)
_MASK_5 = const(31)
_MASK_6 = const(63)
# The first entry of each channel in a color table. Red is at 0.
_GREEN_OFFSET = const(32)
_BLUE_OFFSET = const(96)

_ARRAY_DTYPES = {"b": np.int8, "B": np.uint8, "h": np.int16, "H": np.uint16}


def _build_table(
    dtype: str, bit_depths: "Sequence[int]", gains: "Floats", biases: "Floats"
) -> "tuple[bytearray, int]":
    """Return the saturated raw values of all channels' levels, and the bytes per value."""
    values = np.array([
        # A level is widened to 8 bits by repeating its top bits, as in the firmware.
        ((level << (8 - bit_depth)) | (level >> (2 * bit_depth - 8))) * gain + bias
        for bit_depth, gain, bias in zip(bit_depths, gains, biases)
        for level in range(1 << bit_depth)
    ])  # fmt: skip
    minimum, maximum = INTEGER_RANGES[dtype]
    table = np.array(np.clip(values, float(minimum), float(maximum)), dtype=_ARRAY_DTYPES[dtype])
    return bytearray(table.tobytes()), table.itemsize


class GrayTableEncoder:
    """Encodes a grayscale canvas with a table of its 256 levels."""

    def __init__(self, dtype: str, gains: "Floats", biases: "Floats") -> None:
        self._table, self._item_size = _build_table(dtype, (8,), gains, biases)

    def encode(self, canvas: "image.Image", tensor: "Buffer") -> None:
        if self._item_size == 2:
            # An RGB565 palette is a 16-bit table. `rgb_channel` forces the software scaler.
            palette = image.Image(256, 1, image.RGB565, buffer=self._table)
            values = image.Image(canvas.width(), canvas.height(), image.RGB565, buffer=tensor)
            values.draw_image(canvas, rgb_channel=0, color_palette=palette)
            return
        byte_count = len(tensor)
        _map_bytes(tensor, self._table, byte_count // 8)
        for index in range(byte_count - byte_count % 8, byte_count):
            tensor[index] = self._table[tensor[index]]


class ColorTableEncoder:
    """Encodes an RGB565 canvas with a table of its 32 red, 64 green and 32 blue levels."""

    def __init__(self, dtype: str, gains: "Floats", biases: "Floats") -> None:
        self._table, self._item_size = _build_table(dtype, (5, 6, 5), gains, biases)

    def encode(self, canvas: "image.Image", tensor: "Buffer") -> None:
        expand = _expand_to_8_bits if self._item_size == 1 else _expand_to_16_bits
        pixels, pixel_bytes = canvas.bytearray(), 3 * self._item_size
        # The pixel count may be odd, so the last pixel is expanded separately, paired with itself.
        last_pair = bytearray(2 * pixel_bytes)
        expand(last_pair, self._table, bytes(pixels[-2:]) * 2, 1)
        expand(tensor, self._table, pixels, canvas.width() * canvas.height() // 2)
        tensor[-pixel_bytes:] = last_pair[:pixel_bytes]


# Viper keeps only the first two arguments in registers, and is fastest with constant indices. So
# `out` advances along the tensor, and the loops are unrolled. Viper does not accept `-> None`, so
# each kernel returns its count.


@micropython.viper
def _map_bytes(out: ptr8, table: ptr8, block_count: int) -> int:
    """Replace the first `8 * block_count` bytes of `out` with their entries in `table`."""
    base_address = uint(out)
    for i in range(block_count):
        out = ptr8(base_address + 8 * i)
        out[0] = table[out[0]]
        out[1] = table[out[1]]
        out[2] = table[out[2]]
        out[3] = table[out[3]]
        out[4] = table[out[4]]
        out[5] = table[out[5]]
        out[6] = table[out[6]]
        out[7] = table[out[7]]
    return block_count


@micropython.viper
def _expand_to_8_bits(out: ptr8, table: ptr8, pairs: ptr32, pair_count: int) -> int:
    """Convert pairs of RGB565 pixels through `table`. `pairs` may be the end of `out`."""
    base_address = uint(out)
    for i in range(pair_count):
        pair = pairs[i]
        out = ptr8(base_address + 6 * i)
        out[0] = table[(pair >> _RED_SHIFT) & _MASK_5]
        out[1] = table[((pair >> _GREEN_SHIFT) & _MASK_6) + _GREEN_OFFSET]
        out[2] = table[(pair & _MASK_5) + _BLUE_OFFSET]
        out[3] = table[(pair >> (_SECOND_PIXEL_SHIFT + _RED_SHIFT)) & _MASK_5]
        out[4] = table[((pair >> (_SECOND_PIXEL_SHIFT + _GREEN_SHIFT)) & _MASK_6) + _GREEN_OFFSET]
        out[5] = table[((pair >> _SECOND_PIXEL_SHIFT) & _MASK_5) + _BLUE_OFFSET]
    return pair_count


@micropython.viper
def _expand_to_16_bits(out: ptr16, table: ptr16, pairs: ptr32, pair_count: int) -> int:
    """`_expand_to_8_bits` for a 16-bit table: viper has no pointer of variable width."""
    base_address = uint(out)
    for i in range(pair_count):
        pair = pairs[i]
        out = ptr16(base_address + 12 * i)
        out[0] = table[(pair >> _RED_SHIFT) & _MASK_5]
        out[1] = table[((pair >> _GREEN_SHIFT) & _MASK_6) + _GREEN_OFFSET]
        out[2] = table[(pair & _MASK_5) + _BLUE_OFFSET]
        out[3] = table[(pair >> (_SECOND_PIXEL_SHIFT + _RED_SHIFT)) & _MASK_5]
        out[4] = table[((pair >> (_SECOND_PIXEL_SHIFT + _GREEN_SHIFT)) & _MASK_6) + _GREEN_OFFSET]
        out[5] = table[((pair >> _SECOND_PIXEL_SHIFT) & _MASK_5) + _BLUE_OFFSET]
    return pair_count
