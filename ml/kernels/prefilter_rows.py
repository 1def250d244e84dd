"""The prefilters for some columns of a channels-last tensor; see `threshold`."""

import struct

import micropython
from micropython import const

from ml.kernels import import_module

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable

    from micropython import ptr8, ptr16, ptr32, uint

    Arguments = tuple[int, int, int, int, int, bytearray]

_BLOCK_BYTES = const(80)  # The length of a row for which there is a word-wise prefilter.


def choose_prefilter(
    contiguous_name: str, dtype: str, threshold: int, length: int, arguments: "Arguments"
) -> "tuple[Callable[..., int] | None, Arguments]":
    """Return a prefilter for blocks of `length` elements, or None, and its arguments.

    `contiguous_name` and `arguments` are the suffix and the arguments for a contiguous range.
    """
    _, _, first_byte, stride, total_bytes, blocks = arguments
    item_size = struct.calcsize(dtype)
    if length * item_size == _BLOCK_BYTES and not (first_byte | stride) & 3:
        if contiguous_name.endswith("int"):
            return _find_rows, arguments
        return import_module("ml.kernels.prefilter_" + contiguous_name).find_blocks, arguments
    if length > 1 or (dtype == "f" and threshold < 0):
        return None, arguments
    sign_bit = 0x80 if dtype in "bh" else 0
    minimum = ((threshold + 1) >> (8 * item_size - 8)) + sign_bit
    first_byte += item_size - 1
    return _find_column_hits, (sign_bit, stride, minimum, first_byte, total_bytes // stride, blocks)


# fmt: off
@micropython.viper
def _find_rows(p: ptr32, low: int, mask: int, first_byte: int, stride: int, offset: int,
               blocks: ptr16) -> int:
    """As `prefilter_int`, on 20 words: one anchor's scores for 80 classes."""
    start = uint(p) + first_byte
    count = 0
    while offset:
        offset -= stride
        p = ptr32(start + offset)
        if (((
            p[0] | p[1] | p[2] | p[3] | p[4] | p[5] | p[6] | p[7] | p[8] | p[9]
            | p[10] | p[11] | p[12] | p[13] | p[14] | p[15] | p[16] | p[17] | p[18] | p[19]
        ) ^ low) | ((
            p[0] & p[1] & p[2] & p[3] & p[4] & p[5] & p[6] & p[7] & p[8] & p[9]
            & p[10] & p[11] & p[12] & p[13] & p[14] & p[15] & p[16] & p[17] & p[18] & p[19]
        ) ^ low)) & mask:
            blocks[count] = offset // stride
            count += 1
    return count


@micropython.viper
def _find_column_hits(p: ptr8, sign_bit: int, stride: int, minimum: int, first_byte: int,
                      block: int, blocks: ptr16) -> int:
    """For blocks of one element: only its most significant byte, at `first_byte`, is compared.

    The OR of eight rows' bytes is at least their maximum, so one test usually excludes them all.
    """
    start = uint(p) + first_byte
    row2, row3, row4 = 2 * stride, 3 * stride, 4 * stride
    row5, row6, row7 = 5 * stride, 6 * stride, 7 * stride
    count = 0
    while block:
        if not block & 7:
            p = ptr8(start + (block - 8) * stride)
            if ((
                p[0] ^ sign_bit | p[stride] ^ sign_bit | p[row2] ^ sign_bit | p[row3] ^ sign_bit
                | p[row4] ^ sign_bit | p[row5] ^ sign_bit | p[row6] ^ sign_bit | p[row7] ^ sign_bit
            ) - minimum) >> 31:
                block -= 8
                continue
        block -= 1
        if (ptr8(start + block * stride)[0] ^ sign_bit) >= minimum:
            blocks[count] = block
            count += 1
    return count
# fmt: on
