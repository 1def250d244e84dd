"""YOLOv5's export: a box, an objectness and class scores at each of three anchors a cell."""

import micropython
from micropython import const
from ulab import numpy as np

from ml.kernels.argmax import find_max_byte
from ml.kernels.layout import TensorLayout
from ml.kernels.threshold import ScoreScan
from ml.postprocessing.formats import UnsupportedModelError
from ml.postprocessing.formats.decoded import (
    DecodedFormat,
    validate_class_count,
    validate_score_step,
)
from ml.postprocessing.formats.options import CHANNELS_FIRST, END_TO_END
from ml.postprocessing.formats.score_checks import (
    MAX_SCORE,
    MAX_SCORE_STEP,
    count_above,
    validate_score_range,
)
from ml.postprocessing.formats.values import (
    get_real_range,
    read_vector,
    sample_anchor_indices,
)

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from array import array

    from ml.postprocessing.formats.signature import ModelSignature
    from ml.typedefs import Array, Tensors

_PERCENT = const(100)


class _ObjectnessScan(ScoreScan):
    """A product can pass only if both factors do, so class scores are read only at the hits.

    `set_threshold` must be called before each frame.
    """

    decodes_floats = True
    caches_scores = False

    def __init__(
        self, objectness: TensorLayout, classes: TensorLayout, thresholds: "array[float] | None"
    ) -> None:
        super().__init__(objectness, 0, 1)
        self._classes, self._thresholds = classes, thresholds

    def set_threshold(self, threshold: float, score_scale: int) -> None:
        self._threshold, self._gain = threshold, self.layout.scale / score_scale

    @micropython.native
    def decode_score(
        self, raw: int, class_id: int, anchor: int, tensor: "Array"
    ) -> "tuple[int, float]":
        """Return the best class whose product passes, and that product; else a score of 0."""
        classes, thresholds, gain = self._classes, self._thresholds, self._gain
        zero_point, stride = classes.zero_point, classes.channel_stride
        row = anchor * classes.anchor_stride
        values = memoryview(tensor.reshape(classes.size))
        objectness = _clamp_score((values[row + self.layout.offset] - zero_point) * gain)
        # Comparing raw values first spares most classes the conversion.
        min_raw = self._threshold / gain + zero_point
        best_class, best_score, start = 0, 0.0, row + classes.offset
        for class_id in range(classes.channel_count):
            value = values[start + class_id * stride]
            if value > min_raw:
                score = objectness * _clamp_score((value - zero_point) * gain)
                if score > best_score and not (thresholds and score <= thresholds[class_id]):
                    best_class, best_score = class_id, score
        return best_class, best_score if best_score > self._threshold else 0.0


class _ByteObjectnessScan(_ObjectnessScan):
    """For 8 bits and one threshold, under which the highest valid class score is the best."""

    @micropython.native
    def decode_score(
        self, raw: int, class_id: int, anchor: int, tensor: "Array"
    ) -> "tuple[int, float]":
        classes, gain = self._classes, self._gain
        class_id, value = find_max_byte(
            tensor, classes.channel_stride, anchor * classes.anchor_stride + classes.offset,
            classes.channel_count, 128 if classes.dtype == "b" else 0,
        )  # fmt: skip
        zero_point = classes.zero_point
        score = (value - zero_point) * gain
        if score > 1:  # Clamping can change which class is the best.
            return _ObjectnessScan.decode_score(self, raw, class_id, anchor, tensor)
        score *= _clamp_score((raw - zero_point) * gain)
        return class_id, score if score > self._threshold else 0.0


def _clamp_score(value: float) -> float:
    return value if value < 1 else 1.0 if value <= MAX_SCORE else 0.0


class YoloV5Format(DecodedFormat):
    """A score is objectness times class score. Both run to 1, or in Swift-YOLO to 100."""

    name = "YOLOv5"
    anchors_per_cell = 3

    def __init__(self, signature: "ModelSignature", outputs: "Tensors | None") -> None:
        model, channels_last = signature.model, _detect_channels_last(signature)
        class_count = signature.shapes[0][2 if channels_last else 1] - 5
        validate_class_count(signature, class_count, 5)
        objectness = TensorLayout(model, 0, channels_last, 4, 1)
        super().__init__(
            signature, TensorLayout(model, 0, channels_last, 0, 4), objectness, class_count
        )
        self._classes = TensorLayout(model, 0, channels_last, 5)
        self.encode_threshold = self._scale_threshold
        self._step = 0 if objectness.dtype == "f" else objectness.scale
        self._score_scale: int | None = None  # 1 or 100, once the scale or a frame has shown it.
        if get_real_range(objectness)[1] < _PERCENT / 2:
            self._score_scale = 1
        elif self._step > MAX_SCORE_STEP:
            self._score_scale = _PERCENT
        if outputs:
            self.validate_first_frame(outputs)

    def create_scans(self, class_thresholds: "array[float] | None") -> "list[ScoreScan]":
        can_use_argmax = self._classes.dtype in "bB" and not class_thresholds
        scan_class = _ByteObjectnessScan if can_use_argmax else _ObjectnessScan
        self._scan = scan_class(self.scores[0], self._classes, class_thresholds)
        return [self._scan]

    def _scale_threshold(self, threshold: float, outputs: "Tensors") -> float:
        score_scale = self._score_scale or self._detect_score_scale(outputs[0])
        self._scan.set_threshold(threshold, score_scale)
        return threshold * score_scale

    def validate_first_frame(self, outputs: "Tensors") -> None:
        model, tensor = self.model, outputs[0]
        self.encoding.detect_encoding(tensor)
        self.encoding.validate_first_frame(tensor)
        score_scale = self._score_scale or self._detect_score_scale(tensor)
        # A step that suits only percentages cannot resolve scores of 0 to 1.
        lacks_percentages = (
            self._step > MAX_SCORE_STEP
            and not count_above(model, self._classes, tensor, MAX_SCORE + self._step)
            and count_above(model, self.encoding.layout, tensor, 0)
        )
        validate_score_step(
            self._classes, MAX_SCORE_STEP * (1 if lacks_percentages else score_scale)
        )
        if score_scale == 1:
            validate_score_range(self.signature, self.scores[0], outputs)

    def _detect_score_scale(self, tensor: "Array") -> int:
        """Return 1 or 100. A real output has class scores at every anchor, which decides it."""
        model, limit = self.model, MAX_SCORE + self._step
        best_scores = [
            np.max(read_vector(model, self._classes, tensor, anchor))
            for anchor in sample_anchor_indices(self.num_anchors)
        ]
        percent_count = sum(limit < score < MAX_SCORE * _PERCENT for score in best_scores)
        if 2 * percent_count > len(best_scores) or all(0 < s <= limit for s in best_scores):
            score_scale = _PERCENT if percent_count else 1
            if self.encoding.is_final:
                self._score_scale = score_scale
            return score_scale
        above_half, above_limit, above_percent = [
            count_above(model, self.scores[0], tensor, value) for value in (0.5, limit, 150)
        ]
        percent_count = above_limit - above_percent
        return _PERCENT if percent_count and percent_count >= above_half - above_limit else 1


def _detect_channels_last(signature: "ModelSignature") -> bool:
    """Raises `UnsupportedModelError` unless there is one output, of a YOLOv5 head's shape."""
    shapes, layout = signature.shapes, signature.options.layout
    ranks = [len(shape) for shape in shapes]
    if ranks == [3, 3] or len(ranks) > 3:
        raise UnsupportedModelError(
            f"expected one output, got {shapes}: for separate boxes and scores, or a raw head, use "
            "YoloV8",
            "YoloV8",
        )
    if ranks != [3]:
        from ml.postprocessing.formats.errors import diagnose_shapes

        raise diagnose_shapes(signature)
    _, rows, columns = shapes[0]
    if layout == END_TO_END or (not layout and (rows, columns) == (300, 6)):
        raise UnsupportedModelError(f"output {shapes[0]} has end-to-end rows: use YoloV8", "YoloV8")
    if layout:
        return layout != CHANNELS_FIRST
    cell_counts = signature.finest_strides
    anchor_counts = [3 * count for count in cell_counts]
    if columns in anchor_counts:
        return False
    if rows not in anchor_counts and (rows in cell_counts or columns in cell_counts):
        raise UnsupportedModelError(
            f"output {shapes[0]} has the anchor count of a YOLOv8 head: use YoloV8. YOLOX has the "
            "same count, and is not supported",
            "YoloV8",
        )
    return True
