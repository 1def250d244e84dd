"""Translating parsed arguments to the parameters of `Detector` and its post-processor."""

import argparse
from collections.abc import Iterable
from typing import Any

from yolocam.model.detector import Detector, ModelFile

_FORMAT_OPTIONS = ("layout", "units", "box_output", "output_order")
_DECODING_OPTIONS = (
    "threshold", "iou", "nms_threshold", "nms_sigma", "agnostic", "max_detections", "vote",
)  # fmt: skip


def _select_specified(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return the options that are not None, so that the others keep the class's defaults."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def create_detector(model_file: ModelFile, arguments: argparse.Namespace) -> Detector:
    return Detector(
        model_file,
        task=arguments.task,
        kpt_shape=arguments.kpt_shape,
        format_keywords=_select_specified(arguments, _FORMAT_OPTIONS),
        fit=arguments.fit,
    )


def get_decoding_options(model_file: ModelFile, arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the keyword arguments for `Detector.create_postprocessor`."""
    options = _select_specified(arguments, _DECODING_OPTIONS)
    if arguments.classes is not None:
        names = arguments.classes.split(",")
        options["classes"] = [model_file.parse_class_id(name.strip()) for name in names]
    return options
