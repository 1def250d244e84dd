"""The prefilter for any dtype and window; see `threshold`."""

import micropython
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from micropython import ptr16, ptr32, uint


# fmt: off
@micropython.viper
def find_blocks(p: ptr32, low: int, mask: int, first_byte: int, stride: int, offset: int,
                blocks: ptr16) -> int:
    """Test 20 words, at seven instructions each."""
    start = uint(p) + first_byte
    count = 0
    while offset:
        offset -= stride
        p = ptr32(start + offset)
        if (
            (p[0] - low) | (p[1] - low) | (p[2] - low) | (p[3] - low) | (p[4] - low)
            | (p[5] - low) | (p[6] - low) | (p[7] - low) | (p[8] - low) | (p[9] - low)
            | (p[10] - low) | (p[11] - low) | (p[12] - low) | (p[13] - low) | (p[14] - low)
            | (p[15] - low) | (p[16] - low) | (p[17] - low) | (p[18] - low) | (p[19] - low)
        ) & mask:
            blocks[count] = offset // stride
            count += 1
    return count
# fmt: on
