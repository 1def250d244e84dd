"""Inputs for the benchmarks on the board. Importing this module does not import `ml`."""

import json
import sys

import image
from micropython import const
from ulab import numpy as np

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any


class ModelStub:
    """The `model` argument of a post-processor, for a case with recorded outputs."""

    def __init__(self, case: "Any") -> None:
        outputs = case["outputs"]
        self.input_shape = (tuple(case["input_shape"]),)
        self.output_shape = tuple(tuple(output["shape"]) for output in outputs)
        self.output_dtype = tuple(output["dtype"] for output in outputs)
        self.output_scale = tuple(output["scale"] for output in outputs)
        self.output_zero_point = tuple(output["zero_point"] for output in outputs)


def cycle(items: "Sequence[Any]") -> "Iterator[Any]":
    """`itertools.cycle`, which the firmware lacks."""
    while True:
        yield from items


def read_cases() -> "Iterator[Any]":
    """Yield the cases that `scripts.support.device_scripts.serialize_cases` wrote."""
    with open("cases.jsonl") as file:
        for line in file:
            yield json.loads(line)


def load_outputs(case: "Any") -> "list[Any]":
    """Return the recorded output tensors of a case."""
    tensors = []
    for output in case["outputs"]:
        with open(output["file"], "rb") as file:
            try:
                # A ROMFS file is memory-mapped, so its tensor takes no heap.
                data: Any = memoryview(file)  # type: ignore[arg-type]
            except TypeError:
                data = file.read()
        flat = np.frombuffer(data, dtype=ord(output["dtype"]))
        tensors.append(flat.reshape(tuple(output["shape"])))
    return tensors


def load_frame(width: int, height: int) -> "image.Image":
    """Read the RGB565 pixels of frame.bin into the frame buffer, which is outside the heap."""
    img = image.Image(width, height, image.RGB565, copy_to_fb=True)
    with open("frame.bin", "rb") as file:
        file.readinto(img.bytearray())
    return img


def create_blank_frame(roi: "Any") -> "image.Image":
    """Return the smallest image that contains `roi`, for code that reads only its size."""
    x, y, width, height = roi
    return image.Image(x + width, y + height, image.GRAYSCALE, copy_to_fb=True)


def import_ml_module(name: str) -> "Any":
    """Import and return `ml.<name>`, from wherever `sys.path` now finds `ml`."""
    return __import__("ml." + name, None, None, ["*"])


def select_frozen_package() -> None:
    """Make later imports of `ml` find the firmware's frozen package instead of the bundle."""
    sys.path[:] = [".frozen"]


def is_yolocam_imported() -> bool:
    """Return whether `ml` is yolocam rather than the stock package."""
    return hasattr(import_ml_module("utils"), "best_first")


def select_stock_package() -> None:
    """Import the frozen `ml`, and raise `RuntimeError` unless it is the stock package."""
    select_frozen_package()
    if is_yolocam_imported():
        raise RuntimeError("this benchmark needs stock firmware, got one with yolocam frozen in")
