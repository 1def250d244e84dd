"""Image scaling, with the sample positions of the firmware's software scaler and of a GPU."""

import numpy
from image._pixels import RGB565_FIELDS, Pixels
from numpy.typing import NDArray

type _Indices = NDArray[numpy.int64]

_FRACTION_BITS = 16  # Source positions are fixed-point numbers.
_FIXED_ONE = 1 << _FRACTION_BITS


class AxisMapping:
    """The source position of each target pixel along one axis.

    `source_size` pixels from `source_start` are scaled, drawn at `target_start`, and clipped to
    `target_size`. The pixels in `target_slice` sample the source at `positions`, where source
    pixel i covers [i, i + 1). The arithmetic is float32, as in the firmware's `draw.c`.
    """

    def __init__(
        self, target_start: int, target_size: int, source_start: int, source_size: int,
        scale: float, use_gpu: bool,
    ) -> None:  # fmt: skip
        scale32 = numpy.float32(scale)
        first = max(target_start, 0)
        stop = min(target_start + int(scale32 * numpy.float32(source_size)), target_size)
        count = max(stop - first, 0)
        # The offset into the source is truncated to whole target pixels.
        scaled_offset = first - target_start + int(numpy.float32(source_start) * scale32)
        if use_gpu:  # A GPU scales a whole number of source pixels, and samples pixel centers.
            source_start = round(numpy.float32(scaled_offset) / scale32)
            source_size = int(numpy.float32(count) / scale32)
            count = count if source_size else 0
            self.stride = source_size * _FIXED_ONE // max(count, 1)
            origin = source_start * _FIXED_ONE + self.stride // 2
        else:  # Software samples at the left or top edge of each target pixel.
            self.stride = int(numpy.float32(_FIXED_ONE) / scale32)
            origin = int(numpy.float32(scaled_offset * _FIXED_ONE) / scale32)
        self.target_slice = slice(first, first + count)
        self.positions = origin + numpy.arange(count, dtype=numpy.int64) * self.stride
        self._index_range = source_start, source_start + source_size - 1

    def find_neighbors(self, weight_bits: int) -> tuple[_Indices, _Indices, NDArray[numpy.uint16]]:
        """Return the source indices around each position, and the weight of the second index."""
        indices, fractions = numpy.divmod(self.positions - _FIXED_ONE // 2, _FIXED_ONE)
        return (
            indices.clip(*self._index_range),
            (indices + 1).clip(*self._index_range),
            (fractions >> (_FRACTION_BITS - weight_bits)).astype(numpy.uint16),
        )


def sample_nearest(pixels: Pixels, x: AxisMapping, y: AxisMapping) -> Pixels:
    """As on a camera, the first sample can be up to one target pixel before the ROI."""
    rows = pixels.take(y.positions // _FIXED_ONE, 0, mode="clip")
    return rows.take(x.positions // _FIXED_ONE, 1, mode="clip")


def sample_bilinear(pixels: Pixels, x: AxisMapping, y: AxisMapping) -> Pixels:
    """Interpolate four source pixels at any scale; there is no antialiasing."""
    if x.stride == y.stride == _FIXED_ONE:
        return sample_nearest(pixels, x, y)
    is_grayscale = pixels.dtype == numpy.uint8
    weight_bits = 8 if is_grayscale else 5
    left, right, x_weight = x.find_neighbors(weight_bits)
    top, bottom, y_weight = y.find_neighbors(weight_bits)
    row_sets = [pixels.take(rows, 0, mode="clip") for rows in (top, bottom)]
    corners = [
        rows.take(columns, 1, mode="clip").astype(numpy.uint16, copy=False)
        for columns in (left, right)
        for rows in row_sets
    ]

    def interpolate(first: Pixels, second: Pixels, weight: Pixels) -> Pixels:
        total: Pixels = first * ((1 << weight_bits) - weight) + second * weight
        total += 1 << (weight_bits - 1)
        total >>= weight_bits
        return total

    result = numpy.zeros_like(corners[0])
    for shift, bits in ((0, 8),) if is_grayscale else RGB565_FIELDS:
        top_left, bottom_left, top_right, bottom_right = (
            (corner >> shift) & ((1 << bits) - 1) for corner in corners
        )
        left_values = interpolate(top_left, bottom_left, y_weight[:, None])
        right_values = interpolate(top_right, bottom_right, y_weight[:, None])
        result |= interpolate(left_values, right_values, x_weight) << shift
    return result.astype(pixels.dtype)
