"""The module in which the firmware has `YoloV8` and `YoloV5`."""

from ml.postprocessing.yolov8 import YoloV8

__all__ = ["YoloV5", "YoloV8"]  # noqa: F822


def __getattr__(name: str) -> "type[YoloV8]":
    """Import `YoloV5` only for a script that uses it."""
    if name != "YoloV5":
        raise AttributeError(name)
    from ml.postprocessing.yolov5 import YoloV5

    return YoloV5
