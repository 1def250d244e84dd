"""Reads single values from an output, for the checks of a first frame and for a task's extras."""

import struct

from micropython import const

from ml.kernels import INTEGER_RANGES
from ml.utils import dequantize

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from ml.kernels.layout import TensorLayout
    from ml.postprocessing.output_format import OutputFormat
    from ml.typedefs import Array, ModelInfo, Tensors

MAX_NORMALIZED = const(4)  # The normalized coordinates of trained models reach 3.
_SAMPLE_COUNT = const(8)


def sample_anchor_indices(anchor_count: int) -> range:
    """Return about eight anchors from all over an output."""
    return range(
        anchor_count // (2 * _SAMPLE_COUNT), anchor_count, anchor_count // _SAMPLE_COUNT + 1
    )


def get_real_range(layout: "TensorLayout") -> "tuple[float, float]":
    """Return the minimum and the maximum real value that an output can hold."""
    if layout.dtype == "f":
        return -1e30, 1e30
    minimum, maximum = INTEGER_RANGES[layout.dtype]
    return (minimum - layout.zero_point) * layout.scale, (
        maximum - layout.zero_point
    ) * layout.scale


def decode_raw(layout: "TensorLayout", raw: int) -> float:
    """Return the real value of a scan's hit, which is a sort key in a float32 tensor."""
    if layout.dtype != "f":
        return (raw - layout.zero_point) * layout.scale
    return struct.unpack("f", struct.pack("i", raw ^ 0x7FFFFFFF if raw < 0 else raw))[0]


def flatten_tensor(layout: "TensorLayout", tensor: "Array") -> "Sequence[float]":
    """Return a view of all the raw values of an output, which is fast to index."""
    layout.validate(tensor)
    return memoryview(tensor.reshape(layout.size))


def read_rows(
    layout: "TensorLayout", tensor: "Array", anchors: "Iterable[int]"
) -> "Iterator[list[float]]":
    """Yield the real values of each anchor. For few channels it is faster than `read_vector`."""
    raw = flatten_tensor(layout, tensor)
    zero_point, scale, stride = layout.zero_point, layout.scale, layout.channel_stride
    for anchor in anchors:
        start = (anchor - layout.first_anchor) * layout.anchor_stride + layout.offset
        indices = range(start, start + layout.channel_count * stride, stride)
        yield [(raw[index] - zero_point) * scale for index in indices]


def read_vector(
    model: "ModelInfo", layout: "TensorLayout", tensor: "Array", anchor: int
) -> "Array":
    """Return the real values of one anchor, as a new float array."""
    layout.validate(tensor)
    start = (anchor - layout.first_anchor) * layout.anchor_stride + layout.offset
    stop = start + (layout.channel_count - 1) * layout.channel_stride + 1
    raw = tensor.reshape(layout.size)[start : stop : layout.channel_stride]
    return raw.copy() if layout.dtype == "f" else dequantize(model, raw, layout.index)


def read_extras(output_format: "OutputFormat", outputs: "Tensors", anchor: int) -> "Array":
    """Return a task's own values of one anchor, as a new float array."""
    for layout in output_format.extras:
        if anchor < layout.first_anchor + layout.anchor_count:
            break
    return read_vector(output_format.model, layout, outputs[layout.index], anchor)
