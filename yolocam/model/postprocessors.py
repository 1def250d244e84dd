"""The post-processor classes by name. Argument parsing uses this, so it imports `ml` lazily."""

import importlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ml.postprocessing.yolov8 import YoloV8
    from ml.typedefs import ModelInfo, Tensors

# (model, inputs, outputs)
type PostProcessorArguments = tuple[ModelInfo, Sequence[object], Tensors]


class PostProcessorInfo(NamedTuple):
    module: str  # In `ml.postprocessing`.
    task: str  # The value of `--task`, and of "task" in Ultralytics' metadata.


POSTPROCESSORS = {
    "YoloV8": PostProcessorInfo("yolov8", "detect"),
    "YoloV8Pose": PostProcessorInfo("yolov8_pose", "pose"),
    "YoloV8Seg": PostProcessorInfo("yolov8_seg", "segment"),
    "YoloV8Obb": PostProcessorInfo("yolov8_obb", "obb"),
    "YoloV5": PostProcessorInfo("ultralytics", "yolov5"),
}
POSTPROCESSOR_NAMES_BY_TASK = {info.task: name for name, info in POSTPROCESSORS.items()}


def get_postprocessor_class(name: str) -> "Callable[..., YoloV8]":
    """Import and return the class. Its keyword arguments depend on its task."""
    module = importlib.import_module(f"ml.postprocessing.{POSTPROCESSORS[name].module}")
    postprocessor_class: type[YoloV8] = getattr(module, name)
    return postprocessor_class
