"""The board's side of `benchmarks/prepare.py`: the time of a whole `predict`."""

import json

import ml
from ml.postprocessing.yolov8 import YoloV8
from scripts.device import fixtures, timing


def main(width: int, height: int) -> None:
    """Print the second frame's microseconds and the arena's bytes; null if loading fails."""
    img = fixtures.load_frame(width, height)
    try:
        model = ml.Model("model.tflite", postprocess=YoloV8(threshold=0.4))
    except (ValueError, MemoryError):
        print("null")
        return
    model.predict([img])
    print(json.dumps([timing.time_call(lambda: model.predict([img])), model.ram]))
