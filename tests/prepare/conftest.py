from pathlib import Path

import image
import PIL.Image
import pytest

import ml
from ml.postprocessing.yolov8 import YoloV8
from tiny_yolo import build_export


@pytest.fixture
def run_prepare(run_yolocam):
    """Runs the command in a directory with tiny.tflite, its labels file and cells.png.

    The image's top left quarter is red, and its bottom right quarter is green.
    """
    Path("tiny.tflite").write_bytes(build_export())
    Path("tiny.txt").write_text("red\ngreen\n")
    cells = PIL.Image.new("RGB", (64, 64))
    cells.paste("red", (0, 0, 32, 32))
    cells.paste("lime", (32, 32, 64, 64))
    cells.save("cells.png")

    def run(*options, model="tiny.tflite", board="RT1062", output="out"):
        return run_yolocam("prepare", model, "--board", board, "--output", output, *options)

    return run


@pytest.fixture
def detect_cells(run_prepare):
    """Returns the rects that a model detects in cells.png, by class name."""

    def detect(model_path="out/tiny.tflite"):
        model = ml.Model(model_path, postprocess=YoloV8(threshold=0.6))
        result = model.predict([image.Image("cells.png")])
        return {
            model.labels[class_id]: [rect for rect, _ in detections]
            for class_id, detections in enumerate(result)
            if detections
        }

    return detect
