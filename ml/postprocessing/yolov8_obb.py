"""`YoloV8Obb`: oriented boxes."""

import math
import struct

import micropython
from micropython import const
from ulab import numpy as np

from ml.kernels.extras import replace_detections
from ml.kernels.oriented import OrientedMetric, create_shape
from ml.postprocessing.formats.detection import detect_format
from ml.postprocessing.formats.signature import ModelSignature
from ml.postprocessing.formats.values import flatten_tensor
from ml.postprocessing.yolov8 import YoloV8
from ml.utils import sigmoid

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from ml.kernels.candidates import Candidates
    from ml.kernels.layout import TensorLayout
    from ml.kernels.oriented import Axes
    from ml.postprocessing.output_format import OutputFormat
    from ml.postprocessing.yolov8 import ModelContext
    from ml.typedefs import Array, Detection, ModelInfo, Region, Tensors

_MAX_HALF_SIZE = const((1 << 25) - 1)  # Half of the largest box that NMS allows.
_SHAPE_BYTES = const(128)


class YoloV8Obb(YoloV8):
    """As `YoloV8`, with a third item: a rectangle's (4, 2) corners in image pixels, unclipped.

    The rect encloses them, clipped to the image. Overlap is ProbIoU instead of IoU.
    """

    def create_format(self, model: "ModelInfo", outputs: "Tensors | None") -> "OutputFormat":
        signature = ModelSignature(model, self)
        signature.extra_count, signature.is_oriented = 1, True
        output_format = detect_format(signature, outputs)
        for layout in output_format.extras:
            output_format.box_readers.append(_AngleReader(layout, output_format))
        output_format.shape_bytes = _SHAPE_BYTES
        return output_format

    def add_extras(
        self,
        result: "list[list[Detection]]",
        candidates: "Candidates",
        context: "ModelContext",
        outputs: "Tensors",
    ) -> None:
        metric: Any = candidates.metric
        candidates.metric = candidates.shapes = None  # The next frame creates its own.
        left, top, w, h = context.nms.bounds
        width, height = context.output_format.input_size

        def add_corners(index: int, detection: "Detection") -> "Detection":
            xs, ys = _map_corners(metric.pop_voted_axes(index), context.nms.roi, width, height)
            x1, x2 = _enclose(min(xs), max(xs), left, w)
            y1, y2 = _enclose(min(ys), max(ys), top, h)
            return (x1, y1, x2 - x1, y2 - y1), detection[1], np.array(tuple(zip(xs, ys)))

        replace_detections(result, candidates, add_corners)


class _AngleReader:
    """Follows the box readers. It replaces each box by the upright box around the rotated one.

    The rotated box, in input pixels, goes to `candidates.shapes`.
    """

    def __init__(self, layout: "TensorLayout", output_format: "Any") -> None:
        self.layout, self.index, self._output_format = layout, layout.index, output_format

    @micropython.native
    def read_boxes(self, tensor: "Array", candidates: "Candidates") -> None:
        layout, output_format = self.layout, self._output_format
        first, count = candidates.first, candidates.count
        if not (first or layout.first_anchor):  # The first reader of the frame.
            candidates.shapes = [None] * (candidates.capacity if candidates.batcher else count)
            candidates.metric = OrientedMetric(candidates.shapes, candidates.scores)
        shapes: Any = candidates.shapes
        raw, boxes, anchors = flatten_tensor(layout, tensor), candidates.boxes, candidates.anchors
        width, height = output_format.input_size
        gain_x, gain_y = candidates.extent[0] / width, candidates.extent[1] / height
        half_x, half_y = 0.5 / gain_x, 0.5 / gain_y
        # Local names, as each lookup costs as much as a float operation.
        cos_of, sin_of, unpack, pack = math.cos, math.sin, struct.unpack_from, struct.pack_into
        to_int, has_cell_offsets = int, output_format.has_cell_offsets
        first_anchor, anchor_count = layout.first_anchor, layout.anchor_count
        offset, stride = layout.offset, layout.anchor_stride
        zero_point, scale = layout.zero_point, layout.scale
        for index in range(first, count):
            anchor = anchors[index] - first_anchor
            if not 0 <= anchor < anchor_count:
                continue
            angle = (raw[anchor * stride + offset] - zero_point) * scale
            x1, y1, x2, y2 = unpack("4i", boxes, 16 * index)
            x, y = (x1 + x2) * half_x, (y1 + y2) * half_y
            half_w, half_h = (x2 - x1) * half_x, (y2 - y1) * half_y
            if not (-1e4 < angle < 1e4 and x2 > x1 and y2 > y1):
                angle = half_w = half_h = 0.0
            elif has_cell_offsets:
                x, y, angle = _rotate_about_cell(x, y, angle, anchors[index], output_format)
            cos, sin = cos_of(angle), sin_of(angle)
            ux, uy, vx, vy = half_w * cos, half_w * sin, -half_h * sin, half_h * cos
            shapes[index] = create_shape((x, y, ux, uy, vx, vy))
            half_w = ((ux if ux > 0 else -ux) + (vx if vx > 0 else -vx)) * gain_x
            half_h = ((uy if uy > 0 else -uy) + (vy if vy > 0 else -vy)) * gain_y
            dx = to_int(half_w) if half_w < _MAX_HALF_SIZE else _MAX_HALF_SIZE
            dy = to_int(half_h) if half_h < _MAX_HALF_SIZE else _MAX_HALF_SIZE
            x, y = to_int(x * gain_x), to_int(y * gain_y)
            pack("4i", boxes, 16 * index, x - dx, y - dy, x + dx, y + dy)


def _rotate_about_cell(
    x: float, y: float, raw_angle: float, anchor: int, output_format: "Any"
) -> "tuple[float, float, float]":
    """Return the centre and the angle of a raw head's box, rotated about its cell's centre."""
    angle = (sigmoid(raw_angle) - 0.25) * math.pi if output_format.has_dfl else raw_angle
    column, row, stride = output_format.get_cell(anchor)
    pivot_x, pivot_y = (column + 0.5) * stride, (row + 0.5) * stride
    dx, dy, cos, sin = x - pivot_x, y - pivot_y, math.cos(angle), math.sin(angle)
    return pivot_x + dx * cos - dy * sin, pivot_y + dx * sin + dy * cos, angle


@micropython.native
def _map_corners(
    axes: "Axes", roi: "Region", width: int, height: int
) -> "tuple[tuple[float, ...], tuple[float, ...]]":
    """Return the x and the y of a box's corners in the image, in order.

    A stretch makes the box a parallelogram. The rectangle that replaces it has the same centre,
    long sides and area: the short axis loses its component along the long one.
    """
    left, top, w, h = roi
    scale_x, scale_y = w / width, h / height
    x, y, ux, uy, vx, vy = axes
    x, ux, vx = left + x * scale_x, ux * scale_x, vx * scale_x
    y, uy, vy = top + y * scale_y, uy * scale_y, vy * scale_y
    dot, u_squared, v_squared = ux * vx + uy * vy, ux * ux + uy * uy, vx * vx + vy * vy
    if u_squared > v_squared:
        vx, vy = vx - ux * dot / u_squared, vy - uy * dot / u_squared
    elif v_squared:
        ux, uy = ux - vx * dot / v_squared, uy - vy * dot / v_squared
    return (
        (x - ux - vx, x + ux - vx, x + ux + vx, x - ux + vx),
        (y - uy - vy, y + uy - vy, y + uy + vy, y - uy + vy),
    )


def _enclose(minimum: float, maximum: float, start: float, size: float) -> "tuple[int, int]":
    """Return the first and the end pixel that enclose a range, clipped to `size` from `start`."""
    low, high = int(start + 0.5) if start > 0 else 0, int(start + size + 0.5)
    minimum, maximum = minimum + 0.001, maximum - 0.001  # This absorbs float rounding.
    first = low if minimum < low else int(minimum) if minimum < high else high - 1
    return first, high if maximum > high else math.ceil(maximum) if maximum > first else first + 1
