"""Runs a camera script on recorded model outputs, with a stub sensor, model, UART and clock."""

import sys

import image
from micropython import const
from ulab import numpy as np

import ml
import ml.tracking

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any


class ReplayStub:
    """One stub for the `csi` and `machine` modules, their objects, the model, and its input.

    tensors.bin has one float32 output of `output_shape` for each frame, recorded at `fps`.
    """

    RGB565 = VGA = None
    labels = ["person"]
    roi = (0, 0, 640, 480)
    output_dtype, output_scale, output_zero_point = ("f",), (1.0,), (0,)

    def __init__(self, input_shape: "Any", output_shape: "Any", fps: float) -> None:
        self.input_shape, self.output_shape, self._fps = (input_shape,), (output_shape,), fps
        self._image = image.Image(640, 480, image.RGB565, copy_to_fb=True)
        self._output = np.zeros(output_shape)
        self._tensor_file = open("tensors.bin", "rb")  # noqa: SIM115 (`snapshot` closes it)
        self._frame_count = 0

    def _return_self(self, *arguments: object) -> "ReplayStub":
        return self

    CSI = UART = reset = pixformat = framesize = _return_self

    def snapshot(self) -> "image.Image":
        """Load the next recorded output. Raises `EOFError` after the last one."""
        if not self._tensor_file.readinto(self._output):
            self._tensor_file.close()
            raise EOFError
        self._frame_count += 1
        return self._image

    def ticks_ms(self) -> int:
        return round(1000 * self._frame_count / self._fps)

    def write(self, text: str) -> None:
        print(text, end="")

    def create_model(self, path: str, postprocess: "Any") -> "ReplayStub":
        self._postprocess = postprocess
        return self

    def predict(self, inputs: object) -> object:
        return self._postprocess(self, [self], [self._output])


def main(input_shape: "Any", output_shape: "Any", fps: float) -> None:
    """Run script.py until the recorded outputs end."""
    stub: Any = ReplayStub(input_shape, output_shape, fps)
    sys.modules["csi"] = sys.modules["machine"] = stub
    ml.Model, ml.tracking.ticks_ms = stub.create_model, stub.ticks_ms  # type: ignore[misc]
    try:
        __import__("script")
    except EOFError:
        pass
