"""Maps the kept boxes from the model's input to the image, and groups them by class."""

from array import array

import micropython
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from micropython import ptr16, ptr32, uint

    from ml.kernels.candidates import Candidates

# A mapping. Each y field is at the index of its x field + 1.
_VISIBLE_START = const(0)  # These two are the visible part of the input, as a box in fixed point.
_VISIBLE_END = const(2)
_FIRST_PIXEL = const(4)  # These two are the same part in image pixels.
_END_PIXEL = const(6)
_GAIN = const(8)  # In 256ths of a pixel, a position is (fixed point * GAIN >> 24) + OFFSET.
_OFFSET = const(10)

# The votes for a kept box, as `nms` sums them.
_WEIGHT = const(4)
_VOTE_BYTES = const(20)

_MAX_COORDINATE = const(1 << 25)  # Outside any input.


def create_mapping(
    roi: "Sequence[float]", bounds: "Sequence[float]", extent: "tuple[float, float]"
) -> "array[int]":
    """Return the mapping of an input of size `extent` onto `roi`, clipped to `bounds`."""
    mapping, to_int = array("i", bytes(48)), int  # A local name is faster than a builtin.
    for axis in (0, 1):
        origin, size, start = roi[axis], roi[axis + 2], bounds[axis]
        mapping[_GAIN + axis] = to_int(size * 4294967296.0 / extent[axis]) + 1
        mapping[_OFFSET + axis] = to_int(origin * 256.0) + 129  # Half a pixel, to round.
        mapping[_FIRST_PIXEL + axis] = first = to_int(start + 0.5) if start > 0 else 0
        end = to_int(start + bounds[axis + 2] + 0.5)
        mapping[_END_PIXEL + axis] = end = end if end > first else first + 1
        # The visible part reaches at most the size of the input past each of its sides.
        gain, low, high = extent[axis] / size, first - origin, end - origin
        if not (-size < low and high < 2 * size):
            low, high = min(max(low, -size), size), max(min(high, 2 * size), 0)
        mapping[_VISIBLE_START + axis] = to_int(gain * low)
        mapping[_VISIBLE_END + axis] = to_int(gain * high)
    return mapping


# fmt: off
@micropython.viper
def map_boxes(box: ptr32, mapping: ptr32, candidates: object, class_count: int) -> object:
    """Return a list of `(rect, score)` for each class: `class_count`, or more if an id needs it.

    Each kept box first moves by the mean of its votes.

    A rect is clipped, rounded and at least 1 x 1. `box` arrives as the first candidate's. For the y
    axis, the pointers advance by a word.
    Positions are multiplied 12 bits at a time, so that no product overflows.
    """
    if TYPE_CHECKING:
        assert isinstance(candidates, Candidates)
    boxes, x_mapping = uint(box), uint(mapping)
    scores, kept_indices = candidates.scores, ptr16(candidates.kept_indices)
    all_votes = uint(ptr32(candidates.votes))
    class_ids, kept_count = ptr16(candidates.class_ids), int(candidates.kept_count)
    rank = kept_count
    while rank:
        rank -= 1
        if not (class_ids[kept_indices[rank]] - class_count) >> 31:
            class_count = class_ids[kept_indices[rank]] + 1
    result: list[list[Any]] = [[]]
    if class_count >> 1:
        result = result * (class_count,)[0]  # The tuple converts the viper int to an object.
        while class_count - 1:
            class_count -= 1
            result[class_count] = []

    x = y = w = h = start = end = 0
    while kept_count - rank:
        index = kept_indices[rank]
        weight = ptr32(all_votes + rank * _VOTE_BYTES)[_WEIGHT]
        shift = 0
        while weight >> 15:
            weight >>= 1
            shift += 1
        offset = 0
        while offset - 8:
            box = ptr32(boxes + ((index << 4) + offset))
            votes = ptr32(all_votes + (rank * _VOTE_BYTES + offset))
            mapping = ptr32(x_mapping + offset)
            high, low = mapping[_GAIN] >> 12, mapping[_GAIN] & 4095
            side = 0
            while side - 4:
                # Offsets times weights were summed in units of 2**20. This is a long division.
                total = votes[side] >> shift
                quotient = total // weight
                start, end = end, box[side] + (quotient << 20)
                end += ((total - quotient * weight) << 16) // weight << 4
                if (end + _MAX_COORDINATE) >> 26:
                    end = _MAX_COORDINATE * (end >> 31 | 1)
                middle = ((end >> 12) * low + (end & 4095) * high) >> 12
                end = ((end >> 12) * high + middle + mapping[_OFFSET]) >> 8
                if (mapping[_END_PIXEL] - end) >> 31:
                    end = mapping[_END_PIXEL]
                side += 2
            if (start - mapping[_FIRST_PIXEL]) >> 31:
                start = mapping[_FIRST_PIXEL]
            if not mapping[_END_PIXEL] - start:
                start -= 1
            x, w = y, h
            y, h = start, end - start if (start - end) >> 31 else 1
            offset += 4
        result[class_ids[index]].append(((x, y, w, h), scores[index]))
        rank += 1
    return result
# fmt: on
