"""Checks on a first frame that the channels taken for class scores are class scores."""

from micropython import const

from ml.kernels.candidates import Candidates
from ml.kernels.threshold import ScoreScan
from ml.postprocessing.formats import UnsupportedModelError
from ml.postprocessing.formats.values import (
    flatten_tensor,
    get_real_range,
    read_rows,
    sample_anchor_indices,
)
from ml.utils import quantize, threshold

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.kernels.layout import TensorLayout
    from ml.postprocessing.formats.box_encoding import BoxEncoding
    from ml.postprocessing.formats.signature import ModelSignature
    from ml.typedefs import Array, ModelInfo, Tensors

MAX_SCORE = const(1.5)  # Quantization can raise a score a little above 1.
MAX_SCORE_STEP = const(0.1)
_MIN_INVALID = const(1e4)
_MIN_KEYPOINT_CELLS = const(6)  # Of the eight sample cells.
_ANGLE_SAMPLE_COUNT = const(96)
_MIN_INVALID_SCORES = const(4)
_MAX_ANGLE = const(3.2)  # In radians.


def count_above(model: "ModelInfo", layout: "TensorLayout", tensor: "Array", limit: float) -> int:
    """Return how many values of `layout` are above a real `limit`."""
    scan = ScoreScan(layout, 0, layout.channel_count)
    return threshold(
        tensor, quantize(model, limit, layout.index), 1, out=Candidates(0, 0), where=scan
    )


def validate_score_range(
    signature: "ModelSignature", scores: "TensorLayout", outputs: "Tensors"
) -> None:
    """Raise `UnsupportedModelError` if the values are logits or percentages, not from 0 to 1."""
    if _are_probabilities(signature.model, scores, outputs[scores.index]):
        return
    problem = f"scores in {scores.shape} must be from 0 to 1, got logits or percentages"
    remedy = "export with Ultralytics' standard head"
    if scores.channel_count > 64:
        raise UnsupportedModelError(f"{problem}, as with DFL bins in the same tensor: {remedy}")
    if scores.channel_count > 2 and not signature.class_count and not signature.extra_count:
        raise UnsupportedModelError(
            f"{problem}: for keypoints in pixels use YoloV8Pose; otherwise {remedy}", "YoloV8Pose"
        )
    raise UnsupportedModelError(f"{problem}: {remedy}")


def _are_probabilities(model: "ModelInfo", scores: "TensorLayout", tensor: "Array") -> bool:
    minimum, maximum = get_real_range(scores)
    if minimum < -1:
        rows = read_rows(scores, tensor, sample_anchor_indices(scores.anchor_count))
        is_logit = [-_MIN_INVALID < row[0] < -1 for row in rows]
        if 2 * is_logit.count(True) > len(is_logit):
            return False
    too_high_count = maximum > MAX_SCORE and count_above(model, scores, tensor, MAX_SCORE)
    if not too_high_count:
        return True
    valid_count = count_above(model, scores, tensor, 0.5) - too_high_count
    return too_high_count - 2 * count_above(model, scores, tensor, _MIN_INVALID) <= valid_count


def validate_task(
    signature: "ModelSignature", encoding: "BoxEncoding", scores: "TensorLayout", outputs: "Tensors"
) -> None:
    """Raise `UnsupportedModelError` if the last score channels are keypoints or an angle.

    Without labels, the shape of such a model is that of a detector with more classes.
    """
    if signature.class_count or scores.channel_count < 2 or scores.index != encoding.index:
        return
    tensor, name = outputs[scores.index], ""
    if scores.channel_count > 2 and _has_keypoints(encoding, scores, tensor):
        name = "YoloV8Pose"
    elif not signature.extra_count and _has_angle(scores, tensor):
        name = "YoloV8Obb"
    if name:
        raise UnsupportedModelError(
            f"the last channels of {scores.shape} are not class scores: use {name}, or if the "
            "model is a detector, put a .txt of its labels beside it",
            name,
        )


def _has_keypoints(encoding: "BoxEncoding", scores: "TensorLayout", tensor: "Array") -> bool:
    """Whether the last two or three channels start with a position that follows the cell."""
    rows = list(read_rows(scores, tensor, encoding.sample_anchors[0]))
    size = encoding.signature.width, encoding.signature.height
    for x_channel, (width, height) in ((-2, (1, 1)), (-3, (1, 1)), (-2, size), (-3, size)):
        near_count = 0
        for row, (x, y) in zip(rows, encoding.sample_centres):
            dx, dy = row[x_channel] / width - x, row[x_channel + 1] / height - y
            near_count += -0.2 < dx < 0.2 and -0.2 < dy < 0.3
        if near_count >= _MIN_KEYPOINT_CELLS:
            return True
    return False


def _has_angle(scores: "TensorLayout", tensor: "Array") -> bool:
    """Whether the last channel has values that no score has, where the first has background.

    Those are negative, above 1, or far from 0 at nearly every anchor.
    """
    raw, last_offset = (
        flatten_tensor(scores, tensor),
        (scores.channel_count - 1) * scores.channel_stride,
    )
    anchors = range(0, scores.anchor_count, scores.anchor_count // _ANGLE_SAMPLE_COUNT | 1)
    invalid_count = nonzero_count = 0
    for anchor in anchors:
        index = anchor * scores.anchor_stride + scores.offset
        score = (raw[index] - scores.zero_point) * scores.scale
        angle = (raw[index + last_offset] - scores.zero_point) * scores.scale
        if -0.05 < score < 0.05 and -_MAX_ANGLE < angle < _MAX_ANGLE:
            invalid_count += not -0.05 < angle < 1.1
            nonzero_count += not -0.02 < angle < 0.02
    return invalid_count >= _MIN_INVALID_SCORES or 8 * nonzero_count > 7 * len(anchors)
