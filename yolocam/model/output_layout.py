"""How a post-processor interprets a model's outputs, as plain data.

This is the only desktop module that reads the decoder's format objects and error attributes.
"""

from dataclasses import dataclass
from typing import Literal

from ml.postprocessing.formats.decoded import DecodedFormat
from ml.postprocessing.formats.raw import RawFormat
from ml.postprocessing.yolov8 import YoloV8
from ml.typedefs import ModelInfo


@dataclass(frozen=True)
class TensorLayout:
    """The output tensor that holds the boxes, or the scores, of all anchors."""

    output_index: int
    is_channels_last: bool
    quantization_step: float | None  # In input pixels for boxes. None for a float tensor.


@dataclass(frozen=True)
class DecodedOutputs:
    """Outputs in which the model has already converted its boxes to coordinates."""

    boxes: TensorLayout
    scores: TensorLayout
    has_corner_boxes: bool  # (x1, y1, x2, y2) rather than (center x, center y, width, height).
    units: Literal["pixels", "normalized"] | None  # None if they are inferred from each frame.


@dataclass(frozen=True)
class RawOutputs:
    """Outputs of a raw head, whose boxes are distances from the center of each grid cell."""

    has_dfl_bins: bool


@dataclass(frozen=True)
class OutputLayout:
    format_name: str
    class_count: int
    anchor_count: int
    needs_nms: bool
    outputs: DecodedOutputs | RawOutputs


def read_output_layout(postprocessor: YoloV8, model: ModelInfo) -> OutputLayout:
    """Return the layout, including what `postprocessor` has inferred from the frames so far.

    Raises ValueError if it rejects the model.
    """
    output_format = postprocessor.output_format(model)
    outputs: DecodedOutputs | RawOutputs
    if isinstance(output_format, RawFormat):
        outputs = RawOutputs(has_dfl_bins=output_format.has_dfl)
    else:
        boxes, scores = output_format.box_readers[0].layout, output_format.scores[0]
        is_pixels: bool | None = False
        is_corners = False
        if isinstance(output_format, DecodedFormat):
            is_pixels = output_format.encoding.is_in_pixels
            is_corners = output_format.encoding.is_corners
        pixels_per_unit = 1 if is_pixels else max(output_format.input_size)
        box_step = None if boxes.dtype == "f" else boxes.scale * pixels_per_unit
        score_step = None if scores.dtype == "f" else scores.scale
        outputs = DecodedOutputs(
            boxes=TensorLayout(boxes.index, boxes.channels_last, box_step),
            scores=TensorLayout(scores.index, scores.channels_last, score_step),
            has_corner_boxes=is_corners,
            units=None if is_pixels is None else "pixels" if is_pixels else "normalized",
        )
    return OutputLayout(
        format_name=output_format.name,
        class_count=output_format.num_classes,
        anchor_count=output_format.num_anchors,
        needs_nms=output_format.needs_nms,
        outputs=outputs,
    )


def get_suggested_postprocessor(error: ValueError) -> str | None:
    """Return the name of the class that a post-processor's rejection suggests, if there is one."""
    return next(iter(getattr(error, "suggestions", ())), None)
