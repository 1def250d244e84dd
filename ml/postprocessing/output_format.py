"""`OutputFormat`: where a model's outputs hold scores and boxes."""

from micropython import const

from ml.kernels import import_module
from ml.kernels.candidates import Candidates
from ml.kernels.layout import TensorLayout
from ml.kernels.threshold import ScoreScan
from ml.preprocessing import get_input_size
from ml.utils import dequantize, threshold

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable, Sequence
    from typing import Any

    from ml.typedefs import BoxSource, ModelInfo, Tensors

_MAX_ANCHOR_COUNT = const(65535)
_MAX_CLASS_COUNT = const(32767)
_MAX_SCALE = const(0.02)  # A larger step may also cover pixel coordinates.
_MAX_PROBE_X = const(0.35)  # The normalized centre of a box at 1/8 of the width.


class OutputFormat:
    """A model's `scores` and `box_readers`: one of each for each output that has them.

    `num_classes` is 0 if the model does not show it.
    """

    name = "standard"
    needs_nms = True
    create_scan: "Callable[..., ScoreScan]" = ScoreScan
    prototypes: "Any"  # Of masks.
    shape_bytes = 0  # The size of an item of `Candidates.shapes`.

    def __init__(
        self,
        model: "ModelInfo",
        scores: "Sequence[TensorLayout]",
        box_readers: "list[BoxSource]",
        num_classes: int,
    ) -> None:
        self.model, self.scores, self.box_readers = model, scores, box_readers
        self.input_size = get_input_size(model.input_shape[0])[:2]
        self.num_classes = num_classes
        self.extras: Sequence[TensorLayout] = ()  # A task's own channels.
        # Converts a threshold to the real unit of a frame's scores, unless that is 0 to 1.
        self.encode_threshold: Callable[[float, Tensors], float] | None = None
        self.num_anchors = anchor_count = scores[-1].first_anchor + scores[-1].anchor_count
        if anchor_count > _MAX_ANCHOR_COUNT or num_classes > _MAX_CLASS_COUNT:
            raise ValueError(
                f"the limits are 65535 anchors and 32767 classes, got {anchor_count}, {num_classes}"
            )
        self.slots = bytearray(2 * anchor_count) if scores[0].channel_count > 1 else None

    def create_scans(self, class_thresholds: "array[float] | None") -> "list[ScoreScan]":
        """Return the scans of the classes that can pass `class_thresholds`; by default, of all."""
        scans = []
        for layout in self.scores:
            ranges = [(0, layout.channel_count)]
            if class_thresholds or layout.anchor_stride > layout.channel_count:
                from ml.postprocessing.class_ranges import get_class_ranges

                ranges = get_class_ranges(layout, class_thresholds)
            for first, end in ranges:
                scans.append(self.create_scan(layout, first, end, self.slots, class_thresholds))
        return scans


def recognize_standard_format(model: "ModelInfo", outputs: "Tensors") -> "OutputFormat | None":
    """Return the format of Ultralytics' usual detector export, if a frame confirms it.

    That is `(1, 4 + classes, anchors)`, with normalized centres and sizes, and scores up to 1. For
    anything else this returns None, and `formats` must decide.
    """
    width, height, _, _ = get_input_size(model.input_shape[0])
    columns, rows = width // 8, height // 8
    shape, labels = model.output_shape[0], getattr(model, "labels", None)
    if len(shape) != 3:
        return None
    class_count = len(labels) if labels else shape[1] - 4
    if (
        len(outputs) != 1
        or shape != (1, 4 + class_count, columns * rows * 21 // 16)  # 1 + 1/4 + 1/16.
        or class_count < 1
        or not (model.output_dtype[0] == "f" or 0 < model.output_scale[0] < _MAX_SCALE)
    ):
        return None
    boxes, scores = TensorLayout(model, 0, False, 0, 4), TensorLayout(model, 0, False, 4)
    tensor = outputs[0]
    boxes.validate(tensor)
    # A real output has a box around its cell at every anchor, and almost no score at most of them.
    # These three cells are at 1/8 of the width, and 7/8, 6/8 and 5/8 of the height.
    for eighths in (7, 6, 5):
        column = tensor.reshape(shape[1:])[:, rows * eighths // 8 * columns + columns // 8]
        values = dequantize(model, column).tolist()
        x, y, w, h = values[:4]
        is_background = min(values[4:]) > -0.02 and sum(values[4:]) < 0.1
        if not (
            is_background and 0 < x < _MAX_PROBE_X and 0 < w < 2 * _MAX_PROBE_X and 0 < h < y < 1.1
        ):
            return None
    scan = ScoreScan(scores, 0, class_count)
    if scores.dtype == "f" and threshold(tensor, 1.5, 1, out=Candidates(0, 0), where=scan):
        return None
    return OutputFormat(
        model,
        [scores],
        [import_module("ml.kernels.dequantize").BoxReader(boxes, 1, 1)],
        class_count,
    )
