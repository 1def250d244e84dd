"""Recorded model outputs, which can be decoded again without inference, and the test data paths."""

import functools
import json
import math
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import image
import numpy

import ml
from ml.typedefs import ModelInfo, Tensors

ROOT = Path(__file__).resolve().parents[2]
# Third-party models, images and recordings. They cannot be redistributed, so they are kept
# outside the repository.
SHARED = Path(os.environ.get("YOLOCAM_SHARED", ROOT.parent / "shared"))
TEST_DATA = ROOT / "tests/data"


@dataclass
class Recording:
    """A model's raw outputs for one image.

    It has the attributes of both the `model` and the input that a post-processor is called with.
    """

    name: str
    input_shape: tuple[tuple[int, ...], ...]
    roi: tuple[int, ...]
    outputs: list[Any]
    output_scale: tuple[float, ...]
    output_zero_point: tuple[int, ...]

    def __post_init__(self) -> None:
        self.output_shape = tuple(output.shape for output in self.outputs)
        self.output_dtype = tuple(output.dtype.char for output in self.outputs)

    def decode(self, postprocessor: Any) -> Any:
        """Return the result of `postprocessor` for these outputs."""
        return postprocessor(self, [self], self.outputs)

    def dequantize_output(self, index: int = 0) -> Any:
        """Return output `index` dequantized to float64, without its batch axis."""
        raw = self.outputs[index][0].astype(numpy.float64)
        return (raw - self.output_zero_point[index]) * self.output_scale[index]


def require_shared_directory() -> None:
    """Exit with an error message if the third-party models and images are missing."""
    if not SHARED.is_dir():
        sys.exit(f"no models and images at {SHARED}; set YOLOCAM_SHARED to their directory")


def get_model_path(name: str) -> Path:
    return SHARED / "models" / f"{name}.tflite"


def load_model(name: str) -> ml.Model:
    """Load a model of the shared directory, without a post-processor."""
    return ml.Model(str(get_model_path(name)))


def load_recordings(directory: Path) -> list[Recording]:
    """Load the recordings that `directory`/index.json lists."""
    return [
        Recording(
            name=entry["name"],
            input_shape=(tuple(entry["input_shape"]),),
            roi=tuple(entry["roi"]),
            outputs=[
                numpy.fromfile(directory / output["file"], output["dtype"]).reshape(output["shape"])
                for output in entry["outputs"]
            ],
            output_scale=tuple(output["scale"] for output in entry["outputs"]),
            output_zero_point=tuple(output["zero_point"] for output in entry["outputs"]),
        )
        for entry in json.loads((directory / "index.json").read_text("utf-8"))
    ]


def create_recording(name: str, model: ModelInfo, inputs: Any, outputs: Tensors) -> Recording:
    """Copy the arguments of a post-processor call. Only the `roi` of the input is kept."""
    return Recording(
        name=name,
        input_shape=tuple(model.input_shape),
        roi=inputs[0].roi,
        outputs=[numpy.array(output) for output in outputs],
        output_scale=tuple(model.output_scale),
        output_zero_point=tuple(model.output_zero_point),
    )


def record_outputs(model: ml.Model, model_input: object, name: str = "") -> Recording:
    """Run `model` on an image or a `Normalization(...)(image)`, and record its outputs."""
    callback = functools.partial(create_recording, name)
    recording: Recording = model.predict([model_input], callback=callback)
    return recording


def load_camera_frame(path: Path, size: tuple[int, int], hint: int = image.BILINEAR) -> image.Image:
    """Load an image stretched to an RGB565 frame of `size`; `hint` selects the interpolation."""
    frame = image.Image(*size, image.RGB565)
    frame.draw_image(image.Image(path), hint=image.SCALE_ASPECT_IGNORE | hint)
    return frame


def create_tensor_filler(model: ml.Model, img: image.Image) -> Callable[[], bytearray]:
    """Return a function that fills and returns `model`'s input tensor, as `predict` would."""
    shape, dtype = model.input_shape[0], model.input_dtype[0]
    tensor = bytearray(math.prod(shape) * numpy.dtype(dtype).itemsize)
    image_input = ml.Normalization()(img)
    image_input.quantization = model.input_scale[0], model.input_zero_point[0]

    def fill_tensor() -> bytearray:
        image_input(tensor, shape, ord(dtype))
        return tensor

    return fill_tensor
