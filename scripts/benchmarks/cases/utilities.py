"""Benchmark cases for `utils.threshold`, `utils.NMS` and `Normalization`."""

import math
import random
from collections.abc import Iterator
from typing import Any

import numpy

from scripts.support.device_scripts import Case

# The scores' shape and dtype, and the interval between the rows that pass the threshold.
THRESHOLD_CASES = (
    ((4, 1), "f", 4),
    ((144, 1), "b", 2),
    ((896, 1), "f", 50),
    ((2016, 1), "h", 50),
    ((25200, 1), "B", 500),
    ((4, 3), "f", 4),
    ((720, 20), "f", 50),
    ((756, 80), "b", 50),
)
# The numbers of boxes, of distinct objects among them, and of keypoints per box.
NMS_CASES = (
    (0, 0, 0),
    (1, 1, 0),
    (1, 1, 468),
    (2, 1, 0),
    (3, 3, 6),
    (10, 1, 6),
    (100, 1, 0),
    (100, 10, 0),
    (100, 100, 0),
)


def generate_utils_cases() -> Iterator[Case]:
    """`threshold` and `NMS`, as the firmware's other post-processors call them."""
    for shape, dtype, passing_row_stride in THRESHOLD_CASES:
        yield {
            "kind": "threshold",
            "name": f"threshold {shape} {numpy.dtype(dtype)}",
            "shape": shape,
            "dtype": dtype,
            "passing_row_stride": passing_row_stride,
        }
    rng = random.Random(0)
    for box_count, object_count, keypoint_count in NMS_CASES:
        boxes = []
        for index in range(box_count):
            # Objects are 16 pixels square, on a 10 x 10 grid with a pitch of 19 pixels.
            y, x = (19 * cell + rng.uniform(0, 2) for cell in divmod(index % object_count, 10))
            boxes.append((x, y, x + 16, y + 16, rng.uniform(0.4, 1)))
        yield {
            "kind": "nms",
            "name": f"NMS {box_count} boxes, {object_count} objects, {keypoint_count} keypoints",
            "window_size": (192, 192),
            "roi": (0, 0, 640, 480),
            "boxes": boxes,
            "keypoint_count": keypoint_count,
        }


def _create_normalize_case(
    shape: tuple[int, ...],
    dtype: str,
    label: str = "",
    *,
    quantization: tuple[float, int] | None = None,
    run_stock: bool = True,
    **options: Any,
) -> Case:
    """Return a case that fills a tensor with `Normalization(**options)`."""
    return {
        "kind": "normalize",
        "name": f"{shape} {numpy.dtype(dtype)} {label}",
        "image_size": (320, 240),
        "shape": shape,
        "dtype": dtype,
        "tensor_bytes": math.prod(shape) * numpy.dtype(dtype).itemsize,
        "quantization": quantization,
        "options": options,
        "run_stock": run_stock,
    }


def generate_normalization_cases() -> Iterator[Case]:
    """Filling a tensor from a 320 x 240 image. Stock runs only where its values are correct."""
    rgb_192, rgb_128 = (1, 192, 192, 3), (1, 128, 128, 3)
    yield _create_normalize_case(rgb_192, "B", quantization=(1 / 255, 0))
    for shape in (rgb_192, (1, 96, 96, 3), (1, 96, 96, 1), (1, 32, 32, 1)):
        yield _create_normalize_case(shape, "b", quantization=(1 / 255, -128))
    yield _create_normalize_case(rgb_128, "f")
    yield _create_normalize_case((1, 96, 96, 1), "f")
    yield _create_normalize_case(
        rgb_128, "f", "mean and stdev", mean=(0.485, 0.456, 0.406), stdev=(0.229, 0.224, 0.225)
    )
    for fit in ("letterbox", "crop"):
        yield _create_normalize_case(rgb_192, "B", fit, fit=fit, run_stock=False)
    yield _create_normalize_case(
        rgb_192, "b", "own scale", quantization=(0.0187, -14), run_stock=False
    )
    yield _create_normalize_case(rgb_192, "h", quantization=(8e-5, 0), run_stock=False)
    yield _create_normalize_case((1, 3, 192, 192), "b", run_stock=False)
    yield _create_normalize_case((1, 3, 128, 128), "f", run_stock=False)
