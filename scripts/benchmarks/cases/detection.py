"""Benchmark cases for plain detection with the standard export."""

import dataclasses
import random
from collections.abc import Iterator
from typing import Any

import numpy

from scripts.benchmarks.cases.sources import load_reference_frame, record_model
from scripts.support import recordings
from scripts.support.device_scripts import Case, create_decode_case
from scripts.support.recordings import SHARED, TEST_DATA

UNSEEN_IMAGE_COUNTS = {
    "yolov8n_192": 12,
    "coco_11n_256_i8": 6,
    "coco_v8n_320_i8_imagenetcalib": 4,
    "coco_v8n_192_i8": 4,
    "custom_apple2_320_i8": 3,
    "coco_v8n_224_f32_nometa": 3,
}
MULTI_CLASS_OPTIONS: dict[str, dict[str, Any]] = {
    "agnostic": {"agnostic": True},
    "1 class": {"classes": [0]},
    "40 classes": {"classes": list(range(0, 80, 2))},
    "per-class thresholds": {"threshold": [0.4, 0.5, 0.6, 0.3] * 20},
}
# `classes=[0]` selects all that a one-class model has, so it should cost the same as the defaults.
SINGLE_CLASS_OPTIONS: dict[str, dict[str, Any]] = {"defaults": {}, "classes=[0]": {"classes": [0]}}


def generate_reference_cases() -> Iterator[Case]:
    """The reference frames."""
    for frame in recordings.load_recordings(SHARED / "frames" if SHARED.is_dir() else TEST_DATA):
        yield create_decode_case(frame)


def generate_unseen_cases() -> Iterator[Case]:
    """Other models, on images sampled with a fixed seed."""
    image_paths = sorted((SHARED / "images").glob("coco_*/*.jpg"))
    rng = random.Random(0)
    for model_name, image_count in UNSEEN_IMAGE_COUNTS.items():
        for path in rng.sample(image_paths, image_count):
            name = f"{model_name} {int(path.stem)}"
            yield create_decode_case(record_model(model_name, str(path), name))


def generate_zero_point_cases() -> Iterator[Case]:
    """8-bit frames requantized to other zero points, with 0 to 2 added to every raw value."""
    for name in ("coco_192_i8_empty", "coco_192_i8_few"):
        frame = load_reference_frame(name)
        noise = numpy.random.default_rng(0).integers(0, 3, frame.outputs[0].shape)
        for dtype, zero_point in (("b", -65), ("b", -2), ("b", 25), ("B", 0), ("B", 127)):
            raw = (frame.dequantize_output() * 100).round() + zero_point + noise
            output = raw.clip(None, numpy.iinfo(dtype).max).astype(dtype)
            requantized = dataclasses.replace(
                frame, outputs=[output], output_scale=(0.0101,), output_zero_point=(zero_point,)
            )
            label = f"{name} {numpy.dtype(dtype)} zero point {zero_point}"
            yield create_decode_case(requantized, label)


def generate_option_cases() -> Iterator[Case]:
    """Each option, against stock with its defaults."""
    soft_nms = {"nms_sigma": 0.1}
    for name, options_by_label in (
        ("person_192_f32_one", SINGLE_CLASS_OPTIONS),
        ("person_192_f32_crowd", SINGLE_CLASS_OPTIONS),
        ("coco_192_i8_one", MULTI_CLASS_OPTIONS),
        ("coco_320_i8_crowd", MULTI_CLASS_OPTIONS),
    ):
        frame = load_reference_frame(name)
        yield create_decode_case(frame, f"{name} Soft-NMS", options=soft_nms | {"agnostic": True})
        yield create_decode_case(frame, f"{name} first call", first_call=True)
        for label, options in options_by_label.items():
            yield create_decode_case(frame, f"{name} {label}", options=options)
    empty = load_reference_frame("person_192_f32_empty")
    for label, options in SINGLE_CLASS_OPTIONS.items():
        yield create_decode_case(empty, f"{empty.name} {label}", options=options)
    shelf = load_reference_frame("shelf_640_i8_crowd")
    yield create_decode_case(shelf, "shelf Soft-NMS", options=soft_nms, run_stock=False)


def generate_change_cases() -> Iterator[Case]:
    """A frame with no change, with a new ROI in each call, and with a new threshold."""
    for name in ("person_192_f32_one", "coco_192_i8_few"):
        frame = load_reference_frame(name)
        for change in ("", "roi", "threshold"):
            yield create_decode_case(frame, f"{name} {change}", change=change, run_stock=False)
