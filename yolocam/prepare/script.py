"""Generating the `main.py` that runs a prepared model on a camera."""

from yolocam.boards import Board
from yolocam.model.postprocessors import POSTPROCESSOR_NAMES_BY_TASK, POSTPROCESSORS
from yolocam.prepare.source import Source

_TEMPLATE = '''\
"""Find objects in the live image, and draw them."""

import os
import time

import csi

import ml
from ml.postprocessing.{module} import {name}

MODEL = {file_name!r}

# The model and its labels are in this script's directory, or else in ROM.
path = (globals().get("__file__", "").rpartition("/")[0] or ".") + "/" + MODEL
try:
    os.stat(path)
except OSError:
    path = "/rom/" + MODEL
model = ml.Model(path, postprocess={name}(threshold=0.4{keywords}))

camera = csi.CSI()
camera.reset()
camera.pixformat(csi.{pixformat})
camera.framesize(csi.{frame_size})

while True:
    start = time.ticks_ms()
    img = camera.snapshot()
    result = model.predict([img])
    ml.utils.draw_detections(img, result, model.labels)
    elapsed = time.ticks_diff(time.ticks_ms(), start)
    print(sum(len(detections) for detections in result), "found in", elapsed, "ms")
'''
_VGA_FRAME_BYTES = 640 * 480 * 2


def select_postprocessor(source: Source) -> tuple[str, dict[str, tuple[int, int]]]:
    """Return the name of a model's post-processor class, and its required keyword arguments."""
    name = POSTPROCESSOR_NAMES_BY_TASK[source.head.task]
    return name, {"kpt_shape": source.kpt_shape} if source.head.task == "pose" else {}


def generate_script(source: Source, file_name: str, board: Board) -> str:
    """Return the script's text. It captures VGA frames if the board has the memory, else QVGA."""
    name, keywords = select_postprocessor(source)
    is_grayscale = board.name == "Portenta H7"  # Its sensors have no RGB565, and one has no VGA.
    return _TEMPLATE.format(
        module=POSTPROCESSORS[name].module,
        name=name,
        file_name=file_name,
        pixformat="GRAYSCALE" if is_grayscale else "RGB565",
        frame_size="VGA" if board.pool_bytes > _VGA_FRAME_BYTES and not is_grayscale else "QVGA",
        keywords="".join(f", {key}={value!r}" for key, value in keywords.items()),
    )
