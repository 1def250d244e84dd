"""The prefilter for float32 scores and a non-negative threshold; see `threshold`."""

import micropython
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from micropython import ptr16, ptr32, uint


# fmt: off
@micropython.viper
def find_blocks(p: ptr32, low: int, mask: int, first_byte: int, stride: int, offset: int,
                blocks: ptr16) -> int:
    """The OR of ten floats is at least their maximum, and costs three instructions a word.

    That excludes four groups in five. The others have each word tested, at seven instructions.
    """
    start = uint(p) + first_byte
    magnitude_mask = -1 - mask  # All but the sign bit.
    count = 0
    while offset:
        offset -= stride
        p = ptr32(start + offset)
        if (
            (((p[0] | p[1] | p[2] | p[3] | p[4] | p[5] | p[6] | p[7] | p[8] | p[9]
               ) & magnitude_mask) - low) & mask
            and (p[0] - low | p[1] - low | p[2] - low | p[3] - low | p[4] - low
                 | p[5] - low | p[6] - low | p[7] - low | p[8] - low | p[9] - low) & mask
        ) or (
            (((p[10] | p[11] | p[12] | p[13] | p[14] | p[15] | p[16] | p[17] | p[18] | p[19]
               ) & magnitude_mask) - low) & mask
            and (p[10] - low | p[11] - low | p[12] - low | p[13] - low | p[14] - low
                 | p[15] - low | p[16] - low | p[17] - low | p[18] - low | p[19] - low) & mask
        ):
            blocks[count] = offset // stride
            count += 1
    return count
# fmt: on
