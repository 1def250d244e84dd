"""Searches for a maximum, in raw values or among candidates."""

import micropython
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from micropython import ptr8, ptr16, ptr32


@micropython.viper
def find_max_byte(values: ptr8, stride: int, position: int, count: int, sign_bit: int) -> object:
    """Return the index and the value of the first maximum of `count` bytes, `stride` apart."""
    best = 0
    best_value = -1
    for index in range(count):
        if (best_value - (values[position] ^ sign_bit)) >> 31:
            best, best_value = index, values[position] ^ sign_bit
        position += stride
    return best, best_value - sign_bit


@micropython.viper
def find_next_best(scores: ptr32, anchors: ptr16, count: int, previous: int) -> int:
    """Return the best candidate that ranks after `previous`, or the best of all if that is -1."""
    best = -1
    while count:
        count -= 1
        if best >= 0 and (scores[count] - scores[best] or anchors[best] - anchors[count]) < 0:
            continue
        if (
            previous < 0
            or (scores[count] - scores[previous] or anchors[previous] - anchors[count]) < 0
        ):
            best = count
    return best
