"""The board's side of `benchmarks/startup.py`. Each function needs a board that was just reset."""

import gc
import io
import json
import os
import sys

from micropython import const

from scripts.device import fixtures, timing

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any


class _UnmappedFileSystem:
    """A read-only view of the working directory whose files are not memory-mapped.

    MicroPython runs bytecode in place from the emulated board's ROMFS, but copies it to the heap
    from a camera's drive. Importing through this file system has the RAM cost of the drive.
    """

    def mount(self, read_only: bool, make_file_system: bool) -> None:
        pass

    def stat(self, path: str) -> object:
        return os.stat(path.lstrip("/"))

    def open(self, path: str, mode: str) -> io.BytesIO:
        with open(path.lstrip("/"), "rb") as file:
            return io.BytesIO(file.read())


def _select_drive_package() -> None:
    """Make later imports of `ml` read the bundle as a camera reads it from its drive."""
    __import__("vfs").mount(_UnmappedFileSystem(), "/unmapped")
    sys.path.insert(0, "/unmapped")


def _import_detector() -> "tuple[Any, Any]":
    """Import and return `ml` and `YoloV8`, as a script for plain detection does."""
    import ml

    try:
        from ml.postprocessing.yolov8 import YoloV8
    except ImportError:  # The stock package has no `yolov8` module.
        from ml.postprocessing.ultralytics import YoloV8
    return ml, YoloV8


def report_frozen_package() -> None:
    """Print whether the firmware's frozen `ml` is yolocam."""
    fixtures.select_frozen_package()
    print(json.dumps(fixtures.is_yolocam_imported()))


def measure_footprint(use_frozen: bool, width: int, height: int, threshold: float) -> None:
    """Print the loaded `ml` modules and their live heap bytes after one real `predict`.

    The bytes exclude the image, the result and the model's arena.
    """
    if use_frozen:
        fixtures.select_frozen_package()
    else:
        _select_drive_package()
    img = fixtures.load_frame(width, height)
    baseline_bytes = timing.get_live_heap_bytes()
    ml, postprocessor_class = _import_detector()
    import_bytes = timing.get_live_heap_bytes() - baseline_bytes
    try:
        model = ml.Model("model.tflite", postprocess=postprocessor_class(threshold=threshold))
    except MemoryError:
        print("null")
        return
    detection_count = sum(map(len, model.predict([img])))
    total_bytes = timing.get_live_heap_bytes() - baseline_bytes - model.ram
    report = {
        "modules": sorted(name for name in sys.modules if name.split(".")[0] == "ml"),
        "import_bytes": import_bytes,
        "total_bytes": total_bytes,
        "detection_count": detection_count,
    }
    print(json.dumps(report))


def measure_first_frame(use_frozen: bool) -> None:
    """Print the microseconds of the imports, and of constructing `YoloV8` and its first call.

    The call decodes recorded outputs, so there is no inference. The bundle is read from the working
    directory, because `_UnmappedFileSystem` would add its own time.
    """
    if use_frozen:
        fixtures.select_frozen_package()
    (case,) = fixtures.read_cases()
    model, outputs = fixtures.ModelStub(case), fixtures.load_outputs(case)
    img = fixtures.create_blank_frame(case["roi"])
    gc.collect()
    import_us = timing.time_call(_import_detector)
    _, postprocessor_class = _import_detector()
    inputs = [fixtures.import_ml_module("preprocessing").Normalization()(img)]
    decode_us = timing.time_call(
        lambda: postprocessor_class(**case["options"])(model, inputs, outputs)
    )
    print(json.dumps({"import_us": import_us, "decode_us": decode_us}))
