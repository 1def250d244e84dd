"""Parsing of one entry of a COCO file's `annotations`: box, keypoints and segmentation."""

import contextlib
import math
from typing import Any

import numpy

from yolocam.datasets.samples import (
    Annotation,
    Box,
    Points,
    Rle,
    Size,
    compute_bounding_box,
    encode_rle,
    parse_keypoints,
)

type JsonObject = dict[str, Any]

# Each character of COCO's compressed `counts` is "0" plus a 6-bit code.
_RLE_VALUE_BITS = 5
_RLE_VALUE_MASK = 0x1F
_RLE_SIGN_BIT = 0x10  # In the last character of a value.
_RLE_CONTINUATION_BIT = 0x20


def _parse_numbers(values: Any, key: str) -> list[float]:
    with contextlib.suppress(ValueError, TypeError):
        numbers = list(map(float, values))
        if isinstance(values, list) and math.isfinite(sum(numbers)):
            return numbers
    raise ValueError(f"expected a list of finite numbers for `{key}`, got {str(values)[:60]}")


def _rotate_box(box: Box, degrees: float) -> Points:
    """Return the four corners of `box` after a clockwise rotation about its centre."""
    x, y, w, h = box
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = numpy.array([[-w, -h], [w, -h], [w, h], [-w, h]]) / 2
    return numpy.asarray(offsets @ [[cos, sin], [-sin, cos]] + [x + w / 2, y + h / 2], float)


def _parse_polygons(segmentation: list[Any]) -> tuple[Points, ...]:
    """Parse one flat coordinate list, or a list of them. Polygons under 3 vertices are dropped."""
    parts = segmentation if isinstance(segmentation[0], list) else [segmentation]
    polygons = (numpy.array(_parse_numbers(part, "segmentation")).reshape(-1, 2) for part in parts)
    return tuple(polygon for polygon in polygons if len(polygon) >= 3)


def _decode_run_lengths(counts: str) -> list[int]:
    """Decode variable-length signed values; from index 3, each is a delta from index - 2."""
    run_lengths: list[int] = []
    value = shift = 0
    for character in counts.encode():
        code = character - ord("0")
        value |= (code & _RLE_VALUE_MASK) << shift
        shift += _RLE_VALUE_BITS
        if not code & _RLE_CONTINUATION_BIT:
            if code & _RLE_SIGN_BIT:
                value -= 1 << shift
            run_lengths.append(value + (run_lengths[-2] if len(run_lengths) > 2 else 0))
            value = shift = 0
    return run_lengths


def _parse_rle(segmentation: JsonObject) -> Rle:
    (height, width), counts = map(int, segmentation["size"]), segmentation["counts"]
    run_lengths = _decode_run_lengths(counts) if isinstance(counts, str) else counts
    # pycocotools' IoU does not terminate on a mask whose runs do not sum to its size.
    if sum(run_lengths) != width * height or min(run_lengths) < 0:
        raise ValueError(
            f"expected non-negative mask `counts` that sum to {width} x {height} pixels, "
            f"got a sum of {sum(run_lengths)} and a minimum of {min(run_lengths, default=0)}"
        )
    return encode_rle(run_lengths, (width, height))


def parse_annotation(
    entry: JsonObject, class_id: int, image_size: Size | None, task: str
) -> Annotation:
    """Parse `entry`, reading keypoints and segmentation only if `task` evaluates them."""
    bbox = _parse_numbers(entry["bbox"], "bbox")
    if len(bbox) != 4 or min(bbox[2:]) < 0:
        raise ValueError(
            f"expected x, y and a non-negative width and height for `bbox`, got {bbox[:8]}"
        )
    x, y, w, h = bbox
    annotation = Annotation(class_id, (x, y, w, h), is_crowd=bool(int(entry.get("iscrowd") or 0)))
    attributes = entry.get("attributes")
    if isinstance(attributes, dict) and (degrees := float(attributes.get("rotation") or 0)):
        corners = _rotate_box(annotation.box, degrees)  # CVAT's `bbox` is the unrotated box.
        annotation.polygons = (corners,)
        annotation.box = compute_bounding_box(corners, image_size)
    if task == "pose" and entry.get("keypoints"):
        values = _parse_numbers(entry["keypoints"], "keypoints")
        annotation.keypoints = parse_keypoints(values, values_per_keypoint=3)
        annotation.area = float(entry.get("area") or 0) or None
    if task in ("segment", "obb") and (segmentation := entry.get("segmentation")):
        if isinstance(segmentation, dict):
            annotation.rle = _parse_rle(segmentation)
        else:
            annotation.polygons = _parse_polygons(segmentation)
    return annotation
