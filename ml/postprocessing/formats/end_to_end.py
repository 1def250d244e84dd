"""End-to-end exports, whose rows are finished detections: corners, score, class id and extras."""

import micropython
from micropython import const

from ml.kernels.layout import TensorLayout
from ml.kernels.threshold import ScoreScan
from ml.postprocessing.formats import UnsupportedModelError
from ml.postprocessing.formats.box_encoding import BoxEncoding
from ml.postprocessing.formats.decoded import DecodedFormat
from ml.postprocessing.formats.values import (
    flatten_tensor,
    get_real_range,
    read_rows,
    sample_anchor_indices,
)

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from array import array
    from collections.abc import Iterable, Sequence

    from ml.kernels.candidates import Candidates
    from ml.postprocessing.formats.box_encoding import Box
    from ml.postprocessing.formats.signature import ModelSignature
    from ml.typedefs import Array, Tensors

_SCORE_COLUMN = const(4)
_EXTRAS_COLUMN = const(6)
_MAX_CLASS_ID = const(4095)  # A higher value is invalid.
_MIN_UNANIMOUS_ROWS = const(6)
_REEXPORT = "export with end2end=False and no nms"


class _RowEncoding(BoxEncoding):
    """Rows follow no grid, but any row with a score has a real box, whether or not it passes."""

    is_corners = True

    def __init__(
        self, signature: "ModelSignature", layout: TensorLayout, anchors_per_cell: int
    ) -> None:
        super().__init__(signature, layout, anchors_per_cell)
        self.sample_anchors = []
        self._rows = TensorLayout(signature.model, layout.index, True, 0, _SCORE_COLUMN + 1)

    def validate_first_frame(self, tensor: "Array") -> None:
        """A top-k export fills every row. If enough of them agree, the units are final."""
        margins = [self.measure_pixel_margin([sample]) for sample in self._sample_rows(tensor)]
        if self.is_in_pixels is not None:
            self.set_final(self.is_in_pixels)
        elif len(margins) >= _MIN_UNANIMOUS_ROWS and abs(sum(margins)) >= _MIN_UNANIMOUS_ROWS:
            self.set_final(sum(margins) > 0)

    def sample_boxes(
        self, tensor: "Array", candidates: "Candidates"
    ) -> "Iterable[tuple[Box, float]]":
        yield from self._sample_rows(tensor)
        yield from super().sample_boxes(tensor, candidates)

    def _sample_rows(self, tensor: "Array") -> "Iterable[tuple[Box, float]]":
        layout = self._rows
        raw = flatten_tensor(layout, tensor)
        rows = [
            row
            for row in sample_anchor_indices(layout.anchor_count)
            if raw[row * layout.anchor_stride + _SCORE_COLUMN] > layout.zero_point
        ]
        return ((values[:_SCORE_COLUMN], 1.0) for values in read_rows(layout, tensor, rows))


class _RowScan(ScoreScan):
    """Scans the score column, and reads the class id beside each hit."""

    decodes_floats = True
    caches_scores = False

    def __init__(
        self, layout: TensorLayout, class_count: int, class_thresholds: "array[float] | None"
    ) -> None:
        super().__init__(layout, 0, 1, None, class_thresholds)
        self._class_count = class_count
        self._end_class = len(class_thresholds) if class_thresholds else _MAX_CLASS_ID + 1

    @micropython.native
    def decode_score(
        self, raw: int, class_id: int, anchor: int, tensor: "Array"
    ) -> "tuple[int, float]":
        layout = self.layout
        values = memoryview(tensor.reshape(layout.size))
        index = anchor * layout.anchor_stride + _SCORE_COLUMN
        value = (values[index + 1] - layout.zero_point) * layout.scale
        class_id = _decode_class_id(value, layout, self._class_count)
        if not 0 <= class_id < self._end_class:
            return 0, 0.0
        return class_id, (values[index] - layout.zero_point) * layout.scale


def _decode_class_id(value: float, layout: TensorLayout, class_count: int) -> int:
    """Return the class id of a row, or -1 if invalid. Raises if the labels do not cover it."""
    if not -0.5 < value < _MAX_CLASS_ID + 0.5:
        return -1
    class_id = int(value + 0.5)
    if not class_count or class_id < class_count:
        return class_id
    if abs(value - class_id) > (0.001 if layout.dtype == "f" else layout.scale):
        return -1
    raise UnsupportedModelError(
        f"output {layout.shape} has class id {class_id}, but there are only {class_count} labels: "
        "list every class in the labels file, and select some with classes="
    )


class EndToEndFormat(DecodedFormat):
    """`(1, N, 6 + extras)`. The network has already suppressed overlapping boxes."""

    name = "end-to-end"
    needs_nms = False
    encoding_class = _RowEncoding

    def __init__(self, signature: "ModelSignature") -> None:
        model, index = signature.model, signature.output_indices[0]
        _validate_columns(signature, signature.shapes[index])
        boxes = TensorLayout(model, index, True, 0, _SCORE_COLUMN)
        scores = TensorLayout(model, index, True, _SCORE_COLUMN, 1)
        super().__init__(signature, boxes, scores, signature.class_count)
        if signature.extra_count:
            self.extras = [TensorLayout(model, index, True, _EXTRAS_COLUMN)]
        maximum = get_real_range(scores)[1]
        if maximum < self.num_classes - 1.5:
            raise UnsupportedModelError(
                f"the output's scale holds class ids only up to {maximum:.1f}, but there are "
                f"{self.num_classes} labels: run `yolocam prepare` on the file, or {_REEXPORT}"
            )

    def validate_first_frame(self, outputs: "Tensors") -> None:
        super().validate_first_frame(outputs)
        if self.num_classes:
            layout = TensorLayout(self.model, self.scores[0].index, True, _SCORE_COLUMN, 2)
            for score, value in read_rows(layout, outputs[layout.index], range(self.num_anchors)):
                if score > 0:
                    _decode_class_id(value, layout, self.num_classes)

    def create_scans(self, class_thresholds: "array[float] | None") -> "list[ScoreScan]":
        return [_RowScan(self.scores[0], self.num_classes, class_thresholds)]


def _validate_columns(signature: "ModelSignature", shape: "Sequence[int]") -> None:
    extra_count = shape[2] - _EXTRAS_COLUMN
    if extra_count == 1:
        raise UnsupportedModelError(
            f"end-to-end oriented rows {shape} are not supported: run `yolocam prepare` on the "
            f"file, or {_REEXPORT}"
        )
    if extra_count != signature.extra_count:
        name = "YoloV8Pose" if extra_count else "YoloV8"
        raise UnsupportedModelError(
            f"output {shape} has end-to-end rows with {extra_count} values after the class id: use "
            f"{name}{' with its kpt_shape' if extra_count else ''}, or {_REEXPORT}",
            name,
        )
