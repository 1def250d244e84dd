"""The board's side of `benchmarks/whole_frame.py`: the microseconds of each stage of a frame."""

import gc
import json

import image
from micropython import const

from scripts.device import fixtures
from scripts.device.fixtures import import_ml_module
from scripts.device.timing import clock, measure

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ml.typedefs import Result, Shape

    FillTensor = Callable[[bytearray, Shape, int], object]
    StageTimes = dict[str, int]

_THRESHOLD = 0.4
_REPEATS = const(5)


def _measure_median_time(call: "Callable[[], object]") -> int:
    return int(measure(call, _REPEATS)[0])


def _ignore_outputs(*arguments: object) -> None:
    pass


def _measure_inference(
    model: "Any", inputs: "Sequence[FillTensor]", callback: "Callable[..., object]"
) -> int:
    """Run `predict`, and return the time from filling the last input to calling `callback`."""
    timestamps = []

    def add_timestamp(fill_tensor: "FillTensor") -> "FillTensor":
        def fill_and_record(tensor: bytearray, shape: "Shape", dtype: int) -> None:
            fill_tensor(tensor, shape, dtype)
            timestamps.append(clock.ticks_us())

        return fill_and_record

    def record_and_call(*arguments: object) -> None:
        timestamps.append(clock.ticks_us())
        callback(*arguments)

    model.predict([add_timestamp(fill_tensor) for fill_tensor in inputs], callback=record_and_call)
    return int(clock.ticks_diff(timestamps[-1], timestamps[-2]))


def _measure_input(ml: "Any", img: "image.Image") -> "StageTimes":
    """Time `predict` on a model without operators, with and without the software scaling."""
    model = ml.Model("empty.tflite")
    input_time = _measure_median_time(lambda: model.predict([img], callback=_ignore_outputs))
    _, height, width, _ = model.input_shape[0]
    hint = image.BILINEAR | image.SCALE_ASPECT_IGNORE | image.BLACK_BACKGROUND
    scaled, one_pixel = image.Image(width, height, image.RGB565), image.Image(1, 1, image.RGB565)
    # A GPU removes only the per-pixel cost; drawing into one pixel measures the fixed cost.
    scaling_time = _measure_median_time(lambda: scaled.draw_image(img, hint=hint))
    scaling_time -= _measure_median_time(lambda: one_pixel.draw_image(img, hint=hint))
    return {"input": input_time, "input on a GPU": input_time - scaling_time}


def _measure_tail(ml: "Any") -> int:
    """Time the operators after the last convolutions, on those convolutions' recorded outputs."""
    model = ml.Model("tail.tflite")
    with open("tail.bin", "rb") as file:
        inputs = [lambda tensor, shape, dtype: file.readinto(tensor)] * len(model.input_shape)
        return _measure_inference(model, inputs, _ignore_outputs)


def _measure_detection(ml: "Any", img: "image.Image") -> "tuple[int, int, Result]":
    """Return the time of the whole network, the time of decoding, and the result."""
    postprocessor = import_ml_module("postprocessing.ultralytics").YoloV8(threshold=_THRESHOLD)
    image_input = import_ml_module("preprocessing").Normalization()(img)
    measurements = []

    def measure_decoding(model: object, inputs: object, outputs: object) -> None:
        measurements.append(measure(lambda: postprocessor(model, [image_input], outputs), _REPEATS))

    network_time = _measure_inference(ml.Model("model.tflite"), [image_input], measure_decoding)
    decoding_time, _, result = measurements[0]
    return network_time, decoding_time, result


def _measure_stock_drawing(img: "image.Image", result: "Result") -> "StageTimes":
    """Stock has no tracker. It draws as OpenMV's examples do: labels without scores."""
    utils = import_ml_module("utils")
    rects = [rect for rect, *_ in result[0]]
    labels, colors = ["person"] * len(rects), [(0, 255, 0)] * len(rects)
    drawing_time = _measure_median_time(
        lambda: utils.draw_predictions(img, rects, labels, colors, format=None)
    )
    return {"drawing": drawing_time}


def _measure_tracking_and_drawing(img: "image.Image", result: "Result") -> "StageTimes":
    utils, tracker = import_ml_module("utils"), import_ml_module("tracking").Tracker()
    return {
        "tracking": _measure_median_time(lambda: tracker.update(result, 1 / 30)),
        "drawing": _measure_median_time(lambda: utils.draw_detections(img, result, ["person"])),
    }


def main(use_stock: bool, has_tail: bool, width: int, height: int) -> None:
    """Print the number of detections and the stage times, as JSON."""
    if use_stock:
        fixtures.select_stock_package()
    ml = __import__("ml")
    img = fixtures.load_frame(width, height)

    # The whole model runs first, while the heap has a contiguous block for its arena.
    network_time, decoding_time, result = _measure_detection(ml, img)
    gc.collect()
    tail_time = _measure_tail(ml) if has_tail else 0
    times = {"network": network_time - tail_time, "tail": tail_time, "decoding": decoding_time}
    times.update(_measure_input(ml, img))
    if use_stock:
        times.update(_measure_stock_drawing(img, result))
    else:
        times.update(_measure_tracking_and_drawing(img, result))
    print(json.dumps([sum(map(len, result)), times]))
