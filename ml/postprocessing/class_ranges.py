"""Chooses the ranges of classes to scan, if that is not one contiguous range of all of them."""

import struct

from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from array import array

    from ml.kernels.layout import TensorLayout

_MIN_GAP_BYTES = const(8192)  # Scanning fewer bytes costs less than starting another scan.
_MAX_SHORT_ROW_BYTES = const(8)  # Whole rows of this size are scanned faster than one column.
_BLOCK_BYTES = const(80)  # The part of a row that a prefilter tests at once.


def get_class_ranges(
    layout: "TensorLayout", class_thresholds: "array[float] | None"
) -> "list[tuple[int, int]]":
    """Return ascending `(first, end)` ranges that cover each class whose threshold is at most 1."""
    class_count, item_size = layout.channel_count, struct.calcsize(layout.dtype)
    selected = [i for i in range(class_count) if not class_thresholds or class_thresholds[i] <= 1]
    if not selected:
        return []
    if layout.channels_last:
        return _get_column_ranges(layout, selected[0], selected[-1] + 1, item_size)
    ranges = [(selected[0], selected[0] + 1)]
    for class_id in selected[1:]:
        first, end = ranges[-1]
        if (class_id - end) * layout.anchor_count * item_size < _MIN_GAP_BYTES:
            ranges[-1] = first, class_id + 1
        else:
            ranges.append((class_id, class_id + 1))
    return ranges


def _get_column_ranges(
    layout: "TensorLayout", first: int, end: int, item_size: int
) -> "list[tuple[int, int]]":
    class_count = layout.channel_count
    row_bytes, selected_bytes = class_count * item_size, (end - first) * item_size
    if layout.anchor_stride == class_count and (
        row_bytes <= _MAX_SHORT_ROW_BYTES
        or (end - first > 1 and row_bytes <= 16 * selected_bytes + 256)
    ):
        return [(0, class_count)]  # A contiguous range has the fastest prefilters.
    length = _BLOCK_BYTES // item_size
    if end - first > 1 and class_count >= length:  # Only whole blocks are prefiltered.
        first, end = first // length * length, min(-(-end // length) * length, class_count)
    return [(start, min(start + length, end)) for start in range(first, end, length)]
