"""The board's side of `benchmarks/decoding.py`: prints one JSON report for each case.

`scripts.support.device_scripts` documents the keys of a case and of a report.
"""

import gc
import json
import sys

import image
from micropython import const
from ulab import numpy as np

from scripts.device import fixtures, timing

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Call = Callable[[], Any]

_TASK_MODULES = {"YoloV8Pose": "yolov8_pose", "YoloV8Seg": "yolov8_seg", "YoloV8Obb": "yolov8_obb"}


class Implementation:
    """The modules of the `ml` package that `sys.path` now selects: stock or yolocam."""

    def __init__(self) -> None:
        self.utils = fixtures.import_ml_module("utils")
        self.preprocessing = fixtures.import_ml_module("preprocessing")
        self.ultralytics = fixtures.import_ml_module("postprocessing.ultralytics")
        self.is_yolocam = fixtures.is_yolocam_imported()

    def get_postprocessor_class(self, name: str) -> "Any":
        """Return the class `name`. Only yolocam has the pose, segmentation and OBB classes."""
        if name in _TASK_MODULES:
            return getattr(fixtures.import_ml_module("postprocessing." + _TASK_MODULES[name]), name)
        return getattr(self.ultralytics, name)


class StockInput:
    """An item of `inputs` for a stock post-processor, which reads only `roi`."""

    def __init__(self, roi: "tuple[int, ...]") -> None:
        self.roi = roi


def import_implementations() -> "tuple[Implementation, Implementation]":
    """Import the firmware's stock `ml`, then yolocam from the working directory."""
    original_path = sys.path[:]
    fixtures.select_stock_package()
    stock = Implementation()
    for name in list(sys.modules):
        if name.split(".")[0] == "ml":
            del sys.modules[name]
    sys.path[:] = original_path
    return stock, Implementation()


def create_decode_call(case: "Any", implementation: Implementation) -> "Call":
    """Return a function that decodes the case's recorded outputs."""
    model, outputs = fixtures.ModelStub(case), fixtures.load_outputs(case)
    roi = tuple(case["roi"])
    if implementation.is_yolocam:
        # The object that `predict` passes on. It fills no tensor here, so it maps to `roi` exactly.
        normalization = implementation.preprocessing.Normalization(roi=roi)
        inputs = [normalization(fixtures.create_blank_frame(roi))]
        options = case["options"]
    else:
        inputs = [StockInput(roi)]
        options = {"threshold": case["stock_threshold"]}
    postprocessor_class = implementation.get_postprocessor_class(case["postprocessor"])
    if case.get("first_call"):
        return lambda: postprocessor_class(**options)(model, inputs, outputs)
    postprocessor = postprocessor_class(**options)
    if "change" not in case:
        return lambda: postprocessor(model, inputs, outputs)

    # Each call switches between two values that are too close to give different results.
    rois = roi, (roi[0] + 1e-3,) + roi[1:]
    thresholds = options["threshold"], options["threshold"] + 1e-4

    def change_and_decode() -> "Any":
        if case["change"] == "roi":
            inputs[0].sampled = rois[inputs[0].sampled is rois[0]]
        elif case["change"]:
            postprocessor.threshold = thresholds[postprocessor.threshold is thresholds[0]]
        return postprocessor(model, inputs, outputs)

    return change_and_decode


def create_threshold_call(case: "Any", implementation: Implementation) -> "Call":
    """Return a function that calls `utils.threshold` on a strided view, as post-processors do."""
    row_count, column_count = case["shape"]
    array = np.zeros((row_count, column_count + 1), dtype=ord(case["dtype"]))
    array[:: case["passing_row_stride"], 1] = 100
    scores = array[:, 1] if column_count == 1 else array[:, 1:]
    return lambda: implementation.utils.threshold(scores, 50.0, 1.0, find_max=column_count > 1)


def create_nms_call(case: "Any", implementation: Implementation) -> "Call":
    """Return a function that runs `utils.NMS` on the case's boxes."""
    keypoints = np.ones((case["keypoint_count"], 2)) if case["keypoint_count"] else None
    (window_width, window_height), roi = case["window_size"], tuple(case["roi"])

    def suppress_boxes() -> "Any":
        nms = implementation.utils.NMS(window_width, window_height, roi)
        for x_min, y_min, x_max, y_max, score in case["boxes"]:
            nms.add_bounding_box(x_min, y_min, x_max, y_max, score, 0, keypoints=keypoints)
        return nms.get_bounding_boxes()

    return suppress_boxes


def create_normalize_call(case: "Any", implementation: Implementation) -> "Call":
    """Return a function that fills an input tensor from an image, as `predict` does."""
    gc.collect()
    shape, tensor = tuple(case["shape"]), bytearray(case["tensor_bytes"])
    width, height = case["image_size"]
    img = image.Image(width, height, image.RGB565)
    normalization = implementation.preprocessing.Normalization(**case["options"])

    def fill_tensor() -> None:
        image_input = normalization(img)
        image_input.quantization = case["quantization"] and tuple(case["quantization"])
        image_input(tensor, shape, ord(case["dtype"]))

    return fill_tensor


_CALL_FACTORIES = {
    "decode": create_decode_call,
    "threshold": create_threshold_call,
    "nms": create_nms_call,
    "normalize": create_normalize_call,
}


def extract_boxes(result: "Any") -> "Any":
    """Return only the (rect, score) of each detection, by class. None stays None."""
    if result is None:
        return None
    return [[detection[:2] for detection in detections] for detections in result]


def measure_case(case: "Any", implementation: Implementation) -> "dict[str, Any]":
    call = _CALL_FACTORIES[case["kind"]](case, implementation)
    microseconds = allocated_bytes = None
    if "free_heap_bytes" in case:
        result = timing.call_with_free_heap(call, case["free_heap_bytes"])
    elif case["repeats"]:
        microseconds, allocated_bytes, result = timing.measure(call, case["repeats"])
    else:
        result = call()
    boxes = None if case["kind"] == "threshold" else extract_boxes(result)
    return {"microseconds": microseconds, "allocated_bytes": allocated_bytes, "boxes": boxes}


def main() -> None:
    stock, yolocam = import_implementations()
    for case in fixtures.read_cases():
        report: dict[str, Any] = {"yolocam": measure_case(case, yolocam)}
        if case["run_stock"]:
            report["stock"] = measure_case(case, stock)
        if "free_heap_bytes" in case:
            report["unrestricted_boxes"] = extract_boxes(create_decode_call(case, yolocam)())
        if "leak_check_frames" in case:
            report["heap_growth_bytes"] = timing.measure_heap_growth(
                create_decode_call(case, yolocam), case["leak_check_frames"]
            )
        print(json.dumps(report))
        del case, report  # Free them before the next case is parsed.
