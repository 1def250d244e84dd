"""Validates the inputs of `Model.predict` that are not images, chiefly ndarrays.

An array holds real values. The firmware quantizes them without saturating, so pixels in 0..255
for an input that spans 0..1 would give wrong detections and no error.
"""

import struct

from micropython import const
from ulab import numpy as np

from ml.kernels import INTEGER_RANGES
from ml.preprocessing import Normalization

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, BinaryIO

    Path = Sequence[tuple[int, int | None]]
    FindValue = Callable[[BinaryIO, Path], int | None]  # `ml.model._find_value`

# Field indices in the TensorFlow Lite schema.
_MODEL_SUBGRAPHS = const(2)
_SUBGRAPH_TENSORS = const(0)
_SUBGRAPH_INPUTS = const(1)
_SUBGRAPH_OPERATORS = const(3)
_OPERATOR_INPUTS = const(1)
_OPERATOR_OUTPUTS = const(2)
_TENSOR_TYPE = const(1)
_TENSOR_QUANTIZATION = const(4)
_QUANTIZATION_SCALE = const(2)
_TYPE_INT16 = const(7)  # A value of the schema's TensorType.

_MIN_PIXEL_SCALE = const(0.5)  # An integer input with a larger scale spans about 0..255.
_MAX_NORMALIZED_SCALE = const(0.03)  # 8 bits at this scale span 7.65; ImageNet's range is 4.8.
_MAX_NORMALIZED_VALUE = const(
    16
)  # Above this, a value is not a pixel normalized by mean and stdev.

_PIXEL_ADVICE = "if these are pixels in 0..255, divide them by 255 or pass an image.Image"


class InputValidator:
    """Validates the values passed for the inputs of `model`, which was loaded from `path`."""

    def __init__(self, model: "Any", path: str, find_value: "FindValue") -> None:
        self._model = model
        self._internal_scales = [
            _read_internal_scale(path, index, find_value) if dtype == "f" else None
            for index, dtype in enumerate(model.input_dtype)
        ]

    def validate(self, array: "Any", index: int, postprocess: object) -> None:
        """Raise `ValueError` if the values of `array` do not suit the image input `index`.

        Other types, such as callables, and mismatched shapes are left to the firmware.
        """
        if isinstance(array, Normalization):
            raise ValueError(
                f"input {index}: expected an image, got a Normalization: "
                "pass Normalization(...)(img)"
            )
        model = self._model
        shape, dtype, scale = (
            model.input_shape[index], model.input_dtype[index], model.input_scale[index]
        )  # fmt: skip
        if len(shape) != 4 or not hasattr(array, "dtype"):
            return
        if array.dtype == np.uint8 and (dtype == "f" or scale <= _MIN_PIXEL_SCALE):
            raise ValueError(f"input {index}: expected floats, got uint8: pass image.Image(pixels)")
        if array.shape != shape or not (shape[3] in (1, 3) or shape[1] in (1, 3)):
            return
        if dtype != "f":
            _validate_quantized_range(array, index, dtype, scale, model.input_zero_point[index])
        elif self._expects_normalized_values(index, postprocess):
            maximum = np.max(array)
            if maximum > _MAX_NORMALIZED_VALUE:
                raise ValueError(
                    f"input {index}: expected normalized values such as 0..1, "
                    f"got a maximum of {maximum:g}: {_PIXEL_ADVICE}"
                )

    def _expects_normalized_values(self, index: int, postprocess: object) -> bool:
        """Whether a float input is known not to take 0..255. Its tensor does not state a range."""
        scale = self._internal_scales[index]
        if scale:
            return scale <= _MAX_NORMALIZED_SCALE
        # Without quantization, only the post-processor identifies the model: those in this package
        # are for models that take 0..1 or -1..1.
        return str(getattr(postprocess, "__module__", "")).startswith("ml.postprocessing.")


def _validate_quantized_range(
    array: "Any", index: int, dtype: str, scale: float, zero_point: int
) -> None:
    """Raise `ValueError` if a value of `array` would wrap around in an integer tensor."""
    raw_minimum, raw_maximum = INTEGER_RANGES[dtype]
    lower, upper = (raw_minimum - zero_point) * scale, (raw_maximum - zero_point) * scale
    minimum, maximum = np.min(array), np.max(array)
    # The firmware truncates toward zero, so an excess of less than one step does not wrap.
    if minimum <= lower - scale or maximum >= upper + scale:
        raise ValueError(
            f"input {index}: expected values in {lower:.4g}..{upper:.4g}, "
            f"got {minimum:.4g}..{maximum:.4g}: {_PIXEL_ADVICE}; otherwise use np.clip"
        )


def _read_internal_scale(path: str, index: int, find_value: "FindValue") -> "float | None":
    """Return the 8-bit scale to which the model's first operator quantizes float input `index`.

    Returns None if it does not quantize that input, or if the file is not a flatbuffer.
    """
    with open(path, "rb") as file:

        def read_value(type_code: str, *subgraph_path: "tuple[int, int | None]") -> "Any":
            offset = find_value(file, ((_MODEL_SUBGRAPHS, 0),) + subgraph_path)
            if offset is None:
                return None
            file.seek(offset)
            return struct.unpack_from("<" + type_code, file.read(4))[0]

        if file.read(8)[4:] != b"TFL3":
            return None
        operator = (_SUBGRAPH_OPERATORS, 0)
        source = read_value("i", operator, (_OPERATOR_INPUTS, 0))
        target = read_value("i", operator, (_OPERATOR_OUTPUTS, 0))
        if target is None or source != read_value("i", (_SUBGRAPH_INPUTS, index)):
            return None
        tensor = (_SUBGRAPH_TENSORS, target)
        scale = read_value("f", tensor, (_TENSOR_QUANTIZATION, None), (_QUANTIZATION_SCALE, 0))
        is_int16 = read_value("b", tensor, (_TENSOR_TYPE, None)) == _TYPE_INT16
        return scale * 256 if scale and is_int16 else scale
