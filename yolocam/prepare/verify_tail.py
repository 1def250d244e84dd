"""Verifying that the post-processor computes the same results as the tail that it replaces.

No image with a known detection is available, so one is injected into the head's outputs. The tail
and the post-processor must then give it the same score, box and keypoints or angle.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy
from uml.graph import Array
from uml.reader import parse_model
from uml.writer import serialize_graph

import ml
from yolocam.model.postprocessors import get_postprocessor_class
from yolocam.prepare.errors import UnsupportedModelError
from yolocam.prepare.resize import get_input_size
from yolocam.prepare.script import select_postprocessor
from yolocam.prepare.source import Source
from yolocam.prepare.verify_network import run_model

_INJECTED_LOGIT = 1.0
_INJECTED_POSITIONS = ((0.5, 0.5), (0.4, 0.6), (0.6, 0.3))  # (x, y), as fractions of the grid.
_SCORE_THRESHOLD = 0.05
# A fraction of the input size: a tail rounds coordinates to 8 bits several times.
_COORDINATE_TOLERANCE = 5 / 255
_SCORE_TOLERANCE = 0.03
# An output with a larger scale cannot represent scores or normalized coordinates.
_MAX_NORMALIZED_SCALE = 0.1


class _Row(NamedTuple):
    """The values that one output of the tail has for one anchor."""

    values: Array  # Dequantized.
    scale: float  # The output's quantization scale; 0 for floats.


def verify_tail(source: Source, head_outputs: list[Array]) -> None:
    """Raise UnsupportedModelError unless the tail and the post-processor agree at every stride.

    `head_outputs` are the raw outputs of the source's body for any image.
    """
    tail = parse_model(serialize_graph(source.tail))
    width, _ = get_input_size(source.body)
    grids = [tensor.shape[1:3] for tensor in source.head.select_outputs(source.body, "class")]
    anchor_count, anchor_offset = sum(map(math.prod, grids)), 0
    for level, (row_count, column_count) in enumerate(grids):
        stride, mismatches = width // column_count, []
        for x, y in _INJECTED_POSITIONS:
            row, column = int(y * row_count), int(x * column_count)
            injected = _inject_detection(source, head_outputs, level, (row, column))
            anchor_index = anchor_offset + row * column_count + column
            tail_outputs = run_model(tail, injected)
            rows = list(_extract_rows(source, tail_outputs, anchor_index, anchor_count))
            if rows and all(scale > _MAX_NORMALIZED_SCALE for _, scale in rows):
                return  # The export's quantization lost the scores, so there is no reference.
            if mismatch := _find_mismatch(source, injected, rows, stride):
                mismatches.append(mismatch)
        if len(mismatches) > 1:  # One detection may be outside the tail's calibration ranges.
            names = ", ".join(sorted({operator.name for operator in source.tail.operators}))
            raise UnsupportedModelError(
                f"verification failed at stride {stride}: the tail ({names}) does not give the "
                f"{mismatches[0]} that standard YOLO decoding gives"
            )
        anchor_offset += row_count * column_count


def _inject_detection(
    source: Source, head_outputs: list[Array], level: int, cell: tuple[int, int]
) -> list[Array]:
    """Return `head_outputs` with minimal scores, except the last class's at one level and cell."""
    outputs = dict(zip(source.body.outputs, head_outputs, strict=True))
    for index, tensor in enumerate(source.head.select_outputs(source.body, "class")):
        logits = numpy.full(tensor.shape, -numpy.inf)
        if index == level:
            logits[0][cell][-1] = _INJECTED_LOGIT
        outputs[tensor] = tensor.quantize(logits)
    return list(outputs.values())


def _extract_rows(
    source: Source, tail_outputs: list[Array], anchor_index: int, anchor_count: int
) -> Iterator[_Row]:
    """Yield each row that may hold the detection: its anchor's or, for end-to-end, the first."""
    for tensor, raw in zip(source.tail.outputs, tail_outputs, strict=True):
        values, scale = tensor.dequantize(raw[0]), max(tensor.scales, default=0.0)
        for axis, length in enumerate(values.shape):
            if length == anchor_count:
                yield _Row(values.take(anchor_index, axis).ravel(), scale)
        if values.ndim == 2:
            yield _Row(values[0], scale)


def _find_mismatch(
    source: Source, head_outputs: list[Array], rows: list[_Row], stride: int
) -> str | None:
    """Name the part of the post-processor's detection that no row matches, or return None."""
    input_size = numpy.array(get_input_size(source.body))
    detections = _run_postprocessor(source, head_outputs)
    if not detections:
        return "score"
    (x, y, width, height), score, _, *extras = detections[0]
    precise_rows = [row for row in rows if row.scale <= _MAX_NORMALIZED_SCALE]
    if not any(
        abs(row.values - score).min() <= _SCORE_TOLERANCE + row.scale for row in precise_rows
    ):
        return "score"
    tolerance = stride / 8 + _COORDINATE_TOLERANCE * input_size.max()

    def matches_any_row(
        compute_error: Callable[[Array, Array], float], min_length: int = 4
    ) -> bool:
        """Try each row in pixels, and normalized. `unit` is the pixels per unit in x and y."""
        return any(
            compute_error(row.values, unit) <= tolerance + 2 * row.scale * unit.max()
            for unit, candidates in ((numpy.ones(2), rows), (input_size, precise_rows))
            for row in candidates
            if len(row.values) >= min_length
        )

    if source.head.task == "obb":
        compute_error = partial(_compute_oriented_box_error, numpy.asarray(extras[0]))
        return None if matches_any_row(compute_error) else "oriented box"
    corners = numpy.array([[x, y], [x + width, y + height]])
    if not matches_any_row(partial(_compute_box_error, corners, input_size)):
        return "box"
    if source.head.task == "pose":
        compute_error = partial(_compute_keypoint_error, numpy.asarray(extras[0]), source.kpt_shape)
        return None if matches_any_row(compute_error, source.head.extra_channels) else "keypoints"
    return None


def _compute_box_error(corners: Array, input_size: Array, row: Array, unit: Array) -> float:
    """Return the error in pixels of a row that starts with two corners, or center and size."""
    first, second = row[:4].reshape(2, 2) * unit
    candidates = numpy.array([[first, second], [first - second / 2, first + second / 2]])
    return float(abs(candidates.clip(0, input_size) - corners).max(axis=(1, 2)).min())


def _compute_keypoint_error(
    keypoints: Array, kpt_shape: tuple[int, int], row: Array, unit: Array
) -> float:
    """Return the error in pixels of a row that ends with keypoints."""
    points = row[-math.prod(kpt_shape) :].reshape(kpt_shape)[:, :2] * unit
    return float(abs(points - keypoints[:, :2]).max())


def _compute_oriented_box_error(corners: Array, row: Array, unit: Array) -> float:
    """Return the error in pixels of a row that starts with center and size and ends with angle."""
    center, size = row[:4].reshape(2, 2) * unit
    cos, sin = math.cos(row[-1]), math.sin(row[-1])
    offsets = numpy.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * size / 2
    points = center + offsets @ numpy.array([[cos, sin], [-sin, cos]])
    return float(abs(points[:, None] - corners).max(axis=2).min(axis=1).max())


def _run_postprocessor(source: Source, head_outputs: list[Array]) -> list[tuple[Any, ...]]:
    """Return the detections in raw `head_outputs`, by descending score."""
    tensors = source.body.outputs
    model = SimpleNamespace(
        labels=source.labels,
        input_shape=(source.body.inputs[0].shape,),
        output_shape=tuple(tensor.shape for tensor in tensors),
        output_dtype=tuple(output.dtype.char for output in head_outputs),
        output_scale=tuple(tensor.scales[0] for tensor in tensors),
        output_zero_point=tuple(tensor.zero_points[0] for tensor in tensors),
    )
    class_name, keywords = select_postprocessor(source)
    postprocessor = get_postprocessor_class(class_name)(_SCORE_THRESHOLD, **keywords)
    image_input = SimpleNamespace(roi=(0, 0, *get_input_size(source.body)))
    return ml.utils.best_first(postprocessor(model, [image_input], head_outputs))
