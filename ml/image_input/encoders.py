"""Encoders for the inputs that the firmware's `to_ndarray` cannot write by itself.

Those have their own quantization, scale, mean or stdev; 16-bit or float values; or channels first.
An encoder's `encode(canvas, tensor)` fills the tensor from a canvas, which is stored at its end
unless the tensor is planar.
"""

import image
from micropython import const
from ulab import numpy as np

from ml.kernels import INTEGER_RANGES

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Protocol

    Buffer = bytearray | memoryview
    Floats = Sequence[float]
    Options = tuple[Floats | None, Floats, Floats]  # Scale (None if not given), mean and stdev.
    Quantization = tuple[float, int]  # A tensor's scale and zero point.

    class Encoder(Protocol):
        def encode(self, canvas: image.Image, tensor: Buffer) -> None: ...


_DEFAULT_OPTIONS = (None, (0, 0, 0), (1, 1, 1))


def create_encoder(
    dtype: str,
    channel_count: int,
    is_planar: bool,
    quantization: "Quantization | None",
    options: "Options | None",
) -> "Encoder":
    """Return the fastest encoder for a tensor and `Normalization`'s options.

    `is_planar` is true for a tensor of three channels, channels first.
    """
    gains, biases = _compute_coefficients(
        dtype, channel_count, quantization, options or _DEFAULT_OPTIONS
    )
    if is_planar:
        planes = zip(gains, biases)
        return _PlanarEncoder(
            [_create_channels_last_encoder(dtype, [gain], [bias]) for gain, bias in planes]
        )
    return _create_channels_last_encoder(dtype, gains, biases)


def _compute_coefficients(
    dtype: str, channel_count: int, quantization: "Quantization | None", options: "Options"
) -> "tuple[Floats, Floats]":
    """Return each channel's gain and bias, such that its raw value is `pixel * gain + bias`."""
    pixel_range, means, stdevs = options
    scale, zero_point = 1.0, 0
    if dtype != "f":
        minimum, maximum = INTEGER_RANGES[dtype]
        scale, zero_point = quantization or (1 / (maximum - minimum), minimum)
        if dtype in "bB" and options == _DEFAULT_OPTIONS:
            # A tensor that spans -1..1, 0..255 or -128..127 gets the pixels over that range.
            real_minimum = (minimum - zero_point) * scale
            real_maximum = (maximum - zero_point) * scale
            if scale == 1 or abs(real_minimum + 1) + abs(real_maximum - 1) < 0.03:
                pixel_range = real_minimum, real_maximum
    black, white = pixel_range or (0, 1)
    if channel_count == 1:
        means, stdevs = [[0.299 * r + 0.587 * g + 0.114 * b] for r, g, b in (means, stdevs)]
    gains = [(white - black) / (255 * stdev * scale) for stdev in stdevs]
    biases = [(black - mean) / (stdev * scale) + zero_point for mean, stdev in zip(means, stdevs)]
    return gains, biases


def _create_channels_last_encoder(dtype: str, gains: "Floats", biases: "Floats") -> "Encoder":
    if dtype == "f":
        return _FloatEncoder(gains, biases)
    minimum, maximum = INTEGER_RANGES[dtype]
    firmware_error = max(
        max(abs(bias - minimum), abs(255 * gain + bias - maximum))
        for gain, bias in zip(gains, biases)
    )
    if dtype in "bB" and firmware_error <= 1.01:  # Within one quantization step.
        return _FirmwareEncoder(dtype)
    from ml.image_input.lookup_table import ColorTableEncoder, GrayTableEncoder

    return (GrayTableEncoder if len(gains) == 1 else ColorTableEncoder)(dtype, gains, biases)


class _FirmwareEncoder:
    """The firmware's conversion: the pixel for uint8, and the pixel - 128 for int8."""

    def __init__(self, dtype: str) -> None:
        self._dtype = ord(dtype)

    def encode(self, canvas: "image.Image", tensor: "Buffer") -> None:
        canvas.to_ndarray(self._dtype, buffer=tensor)


class _FloatEncoder:
    def __init__(self, gains: "Floats", biases: "Floats") -> None:
        # A scalar if the channels are equal, because ulab is faster without broadcasting.
        self._gain, self._bias = (
            values[0] if min(values) == max(values) else np.array(values)
            for values in (gains, biases)
        )
        self._has_bias = any(biases)

    def encode(self, canvas: "image.Image", tensor: "Buffer") -> None:
        values = canvas.to_ndarray("f", buffer=tensor)
        values *= self._gain
        if self._has_bias:
            values += self._bias


class _PlanarEncoder:
    """Channels first: the firmware extracts each channel, which is then encoded as grayscale."""

    def __init__(self, plane_encoders: "Sequence[Encoder]") -> None:
        self._plane_encoders = plane_encoders

    def encode(self, canvas: "image.Image", tensor: "Buffer") -> None:
        width, height, plane_bytes = canvas.width(), canvas.height(), len(tensor) // 3
        for channel, encoder in enumerate(self._plane_encoders):
            plane = memoryview(tensor)[channel * plane_bytes : (channel + 1) * plane_bytes]
            gray = image.Image(width, height, image.GRAYSCALE, buffer=plane[-width * height :])
            encoder.encode(gray.draw_image(canvas, rgb_channel=channel), plane)
