"""Inferring the task of a model without metadata, from its outputs for a blank image."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy
from numpy.typing import NDArray

import ml
from ml.postprocessing.yolov8 import YoloV8
from yolocam.model.output_layout import (
    DecodedOutputs,
    get_suggested_postprocessor,
    read_output_layout,
)
from yolocam.model.postprocessors import PostProcessorArguments

_BOX_CHANNEL_COUNT = 4
_CENTER_Y_CHANNEL = 1
_MAX_BLANK_SCORE = 0.02
_MIN_KEYPOINT_CORRELATION = 0.5


def _classify_channels(channels: NDArray[Any]) -> tuple[str, dict[str, Any]]:
    """Return a class name and keywords for a dequantized (channels, anchors) output.

    On a blank image, class scores are near zero at most anchors; angles and keypoints are not.
    """
    payload = channels[_BOX_CHANNEL_COUNT:]
    is_near_zero = numpy.median(abs(payload), axis=1) < _MAX_BLANK_SCORE
    is_score = is_near_zero & (payload.min(axis=1) > -_MAX_BLANK_SCORE)
    class_count = len(payload) if is_score.all() else int(is_score.argmin())
    extra_channels = payload[class_count:]
    if class_count == 0 or len(extra_channels) == 0:
        return "YoloV8", {}
    if len(extra_channels) == 1:
        return "YoloV8Obb", {}
    center_y = channels[_CENTER_Y_CHANNEL]
    for dimension_count in (3, 2):
        keypoint_count, remainder = divmod(len(extra_channels), dimension_count)
        # A keypoint's y correlates with the y of its anchor's box; a confidence does not.
        if remainder == 0 and all(
            y.std() and numpy.corrcoef(y, center_y)[0, 1] > _MIN_KEYPOINT_CORRELATION
            for y in extra_channels[1::dimension_count]
        ):
            kpt_shape = keypoint_count, dimension_count
            return "YoloV8Pose", {"kpt_shape": kpt_shape, "num_classes": class_count}
    return "YoloV8", {}


def infer_postprocessor(
    blank_frame: PostProcessorArguments, format_keywords: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Return the name of the post-processor class, and the keywords that its task needs.

    The result is "YoloV8" if nothing indicates another class, even if that rejects the model.
    """
    model, _, outputs = blank_frame
    # With labels, the wrong class would report a class count mismatch, and suggest no other class.
    model = copy.copy(model)
    model.labels = None  # type: ignore[attr-defined]
    try:
        layout = read_output_layout(YoloV8(**format_keywords), model)
    except ValueError as error:
        return get_suggested_postprocessor(error) or "YoloV8", {}
    if layout.format_name != "standard" or not isinstance(layout.outputs, DecodedOutputs):
        return "YoloV8", {}
    tensor = layout.outputs.boxes
    raw_values = outputs[tensor.output_index][0]
    values = numpy.asarray(ml.utils.dequantize(model, raw_values, tensor.output_index))
    return _classify_channels(values.T if tensor.is_channels_last else values)
