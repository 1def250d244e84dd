"""`YoloV8Pose`: boxes with keypoints."""

from micropython import const
from ulab import numpy as np

from ml.kernels.extras import replace_detections
from ml.kernels.keypoints import map_keypoints
from ml.keypoints import COCO_SKELETON
from ml.postprocessing.formats.detection import detect_format
from ml.postprocessing.formats.signature import ModelSignature
from ml.postprocessing.formats.values import MAX_NORMALIZED, read_extras
from ml.postprocessing.yolov8 import YoloV8
from ml.utils import sigmoid
from ml.validation import validate_range

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    from ml.kernels.candidates import Candidates
    from ml.postprocessing.output_format import OutputFormat
    from ml.postprocessing.yolov8 import ModelContext
    from ml.typedefs import Array, Detection, ModelInfo, Tensors

__all__ = ["COCO_SKELETON", "YoloV8Pose"]


class YoloV8Pose(YoloV8):
    """As `YoloV8`, with a third item: a float array (K, 3) of x, y in image pixels and confidence.

    `kpt_shape` is the model's (K, 3), or (K, 2), for which confidence is 1. `num_classes` is by
    default the number of labels, or else 1. Keypoints are not clipped.
    """

    def __init__(
        self,
        *arguments: "Any",
        kpt_shape: "tuple[int, int]" = (17, 3),
        num_classes: "int | None" = None,
        **options: "Any",
    ) -> None:
        self.kpt_shape, self.num_classes = kpt_shape, num_classes
        super().__init__(*arguments, **options)

    def get_format_options(self) -> "tuple[object, ...]":
        return YoloV8.get_format_options(self) + (self.kpt_shape, self.num_classes)

    def validate_options(self) -> None:
        super().validate_options()
        shape, count = self.kpt_shape, self.num_classes
        if (
            not isinstance(shape, (tuple, list))
            or len(shape) != 2
            or shape[1] not in (2, 3)
            or validate_range("kpt_shape[0]", shape[0], 1, 32767) % 1
        ):
            raise ValueError(f"kpt_shape must be (K, 2) or (K, 3), got {shape}")
        if count is not None and validate_range("num_classes", count, 1, 32767) % 1:
            raise ValueError(f"num_classes must be an integer, got {count}")

    def create_format(self, model: "ModelInfo", outputs: "Tensors | None") -> "OutputFormat":
        signature = ModelSignature(model, self)
        signature.extra_count = int(self.kpt_shape[0] * self.kpt_shape[1])
        signature.class_count = int(self.num_classes or signature.class_count)
        signature.default_class_count = 1
        return detect_format(signature, outputs)

    def add_extras(
        self,
        result: "list[list[Detection]]",
        candidates: "Candidates",
        context: "ModelContext",
        outputs: "Tensors",
    ) -> None:
        output_format: Any = context.output_format

        def add_keypoints(index: int, detection: "Detection") -> "Detection":
            anchor = candidates.anchors[index]
            keypoints = read_extras(output_format, outputs, anchor)
            keypoints = keypoints.reshape((-1, int(self.kpt_shape[1])))
            width, height = output_format.input_size
            if output_format.has_cell_offsets:
                _decode_offsets(keypoints, output_format.get_cell(anchor), output_format.has_dfl)
            elif not _are_in_pixels(keypoints, bool(output_format.encoding.is_in_pixels)):
                width = height = 1
            if keypoints.shape[1] == 2:
                keypoints = np.concatenate((keypoints, np.ones((len(keypoints), 1))), axis=1)
            keypoints = map_keypoints(keypoints, width, height, context.nms.roi)
            return detection[0], detection[1], keypoints

        replace_detections(result, candidates, add_keypoints)


def _are_in_pixels(keypoints: "Array", boxes_are_in_pixels: bool) -> bool:
    """Whether the most confident keypoint, or the majority, is outside the normalized range.

    This is decided for each object, since some exports have normalized boxes and pixel keypoints.
    """
    limit = 1.5 if boxes_are_in_pixels else MAX_NORMALIZED
    outside_count = np.sum(keypoints > limit)
    if not outside_count or outside_count > len(keypoints):
        return outside_count > 0
    if keypoints.shape[1] == 2:
        return outside_count == len(keypoints)
    x, y, _ = keypoints[np.argmax(keypoints[:, 2])].tolist()
    return x > limit or y > limit


def _decode_offsets(keypoints: "Array", cell: "tuple[int, int, int]", has_dfl: bool) -> None:
    """Convert a raw head's offsets to input pixels, and its logits to confidences, in place."""
    column, row, stride = cell
    gain, origin = (2 * stride, 0) if has_dfl else (stride, 0.5)  # YOLOv8 and YOLO11, or YOLO26.
    keypoints[:, 0] = keypoints[:, 0] * gain + (column + origin) * stride
    keypoints[:, 1] = keypoints[:, 1] * gain + (row + origin) * stride
    if keypoints.shape[1] == 3:
        keypoints[:, 2] = sigmoid(keypoints[:, 2])
