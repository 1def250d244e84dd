"""`Normalization`: writes an image to a model's input tensor, and reports the sampled region.

The image is resized into a canvas, which is an image of the tensor's width and height. An encoder
then converts the canvas to the tensor's values.
"""

import image
from micropython import const
from ulab import numpy as np

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.image_input.encoders import Encoder, Options, Quantization
    from ml.image_input.resize_modes import FloatRect, Geometry, Layout
    from ml.typedefs import Rect, Shape

_SCALE = (0.0, 1.0)
_MEAN = (0.0, 0.0, 0.0)
_STDEV = (1.0, 1.0, 1.0)

_HINT = image.BILINEAR | image.SCALE_ASPECT_IGNORE | image.BLACK_BACKGROUND
_SCALE_CORRECTION = const(1 + 1 / (1 << 19))  # Just above 1, and exact in every port's floats.
_MAX_ORIGIN = const(32000)  # The firmware's fixed point overflows at 32,768 canvas pixels.
_GPU_BLOCK_WIDTH = const(1024)  # A GPU may accept only regions in the first block of columns.
_MAX_CACHE_ENTRIES = const(24)  # Enough for the 10 views of a letterboxed 3 x 3 `Tiler`.


class Normalization:
    """Options for converting an image to a tensor. Call it on an image to get a `predict` input.

    A pixel is mapped from 0..255 onto `scale`, and then to (value - `mean`) / `stdev`; an integer
    tensor gets that value in its own scale and zero point. `roi` is the (x, y, w, h) to use, by
    default the whole image. `fit` is "stretch", "letterbox" (gray padding) or "crop" (the center).
    """

    # Scripts construct one in each frame, and `__setattr__` is slow: defaults are not assigned.
    scale: "Sequence[float]" = _SCALE
    mean: "Sequence[float]" = _MEAN
    stdev: "Sequence[float]" = _STDEV
    roi: "Sequence[int] | None" = None
    fit = "stretch"
    writer: "TensorWriter | None" = None  # For tensors that are filled without a `Model`.

    def __init__(
        self,
        scale: "Sequence[float]" = _SCALE,
        mean: "Sequence[float]" = _MEAN,
        stdev: "Sequence[float]" = _STDEV,
        roi: "Sequence[int] | None" = None,
        *,
        fit: str = "stretch",
    ) -> None:
        if scale is not _SCALE:
            self.scale = scale
        if mean is not _MEAN:
            self.mean = mean
        if stdev is not _STDEV:
            self.stdev = stdev
        if roi is not None:
            self.roi = roi
        if fit != "stretch":
            self.fit = fit

    def __setattr__(self, name: str, value: "Any") -> None:
        try:
            if name == "roi":
                is_valid = value is None or (len(value) == 4 and value[2] >= 1 and value[3] >= 1)
            elif name == "fit":
                is_valid = value in ("stretch", "letterbox", "crop")
            elif name == "scale":
                is_valid = len(value) == 2
            elif name == "stdev":
                is_valid = len(value) == 3 and 0 not in value
            else:
                is_valid = name != "mean" or len(value) == 3
        except TypeError:
            is_valid = False
        if not is_valid:
            raise create_error(name, value)
        object.__setattr__(self, name, value)

    def __call__(self, img: "image.Image") -> "ImageInput":
        width, height = img.width(), img.height()
        roi = self.roi
        if roi is None:
            return ImageInput(self, img, (0, 0, width, height))
        x, y, w, h = map(round, roi)
        left, top = x if x > 0 else 0, y if y > 0 else 0
        w, h = min(x + w, width) - left, min(y + h, height) - top
        if w < 1 or h < 1:
            raise create_error("overlap", roi, width, height)
        return ImageInput(self, img, (left, top, w, h))


class ImageInput:
    """A region of an image, as a callable that the firmware calls to fill an input tensor.

    After the call, it has three (x, y, w, h) in image pixels. `bounds` is the part of the image
    that the model sees. `roi` is the nominal extent of the whole tensor, which includes letterbox
    padding. `sampled` is its actual extent, given the positions that the firmware's scaler reads.
    """

    # `Model.predict` sets both to those of the model's input.
    writer: "TensorWriter | None" = None
    quantization: "Quantization | None" = None

    def __init__(self, normalization: Normalization, img: "image.Image", region: "Rect") -> None:
        self._source = normalization, img, region
        self.bounds = region
        self.roi: FloatRect = region
        self.sampled: FloatRect = region

    def __call__(self, buffer: bytearray, shape: "Shape", dtype: int) -> None:
        """Fill `buffer`, a tensor of `shape`. `dtype` is the `ord` of its type code."""
        normalization, img, region = self._source
        writer = self.writer
        if writer is None:
            writer = normalization.writer
            if writer is None:
                writer = normalization.writer = TensorWriter()
        scale, mean, stdev = normalization.scale, normalization.mean, normalization.stdev
        options = None
        if scale is not _SCALE or mean is not _MEAN or stdev is not _STDEV:
            options = None if scale is _SCALE else tuple(scale), tuple(mean), tuple(stdev)
        width, height, pixformat, canvas_bytes, is_planar, encoder = writer.get_or_compute(
            _select_encoding, shape, dtype, self.quantization, options
        )
        # At the end of the tensor, the canvas expands in place. Planes would overwrite it there.
        pixels = None if is_planar else memoryview(buffer)[-canvas_bytes:]
        canvas = image.Image(width, height, pixformat, buffer=pixels)
        fit = normalization.fit
        if fit == "stretch":
            self.sampled = writer.stretch(canvas, img, region)
        else:
            resize = getattr(writer.get_or_compute(_import_resize_modes), fit)
            self.roi, self.bounds, self.sampled = resize(writer, canvas, img, region)
        if encoder is None:
            canvas.to_ndarray(dtype, buffer=buffer)
        else:
            encoder.encode(canvas, buffer)


class TensorWriter:
    """Resizes images for one model input, and caches its encoder and its resize geometry."""

    def __init__(self) -> None:
        self._cache: dict[Any, Any] = {}

    def get_or_compute(self, *key: "Any") -> "Any":
        """For a `key` of (function, *arguments), return `function(self, *arguments)`, cached."""
        cache = self._cache
        value = cache.get(key)
        if value is None:
            if len(cache) >= _MAX_CACHE_ENTRIES:
                cache.clear()
            value = cache[key] = key[0](self, *key[1:])
        return value

    def stretch(self, canvas: "image.Image", img: "image.Image", region: "Rect") -> "FloatRect":
        """Draw `region` of `img` over all of `canvas`, and return the sampled region."""
        width, height = canvas.width(), canvas.height()
        x, y, w, h = region
        if w < 2 or h < 2 or x * width > _MAX_ORIGIN * w or y * height > _MAX_ORIGIN * h:
            resize_modes = self.get_or_compute(_import_resize_modes)
            return resize_modes.stretch_thin_region(self, canvas, img, region)
        source = img.width(), img.height(), img.format()
        x_scale, y_scale, sampled = self.get_or_compute(
            TensorWriter.compute_resize_geometry, region, width, height, canvas.format(), source
        )
        canvas.draw_image(img, x_scale=x_scale, y_scale=y_scale, roi=region, hint=_HINT)
        return sampled

    def compute_resize_geometry(
        self, region: "Rect", width: int, height: int, pixformat: int, source: "Layout"
    ) -> "Geometry":
        """Return the `x_scale` and `y_scale` that fill a canvas with `region`, and what is sampled.

        `width`, `height` and `pixformat` are the canvas's; `source` has those three for the image.

        The firmware rounds a region's origin down to a whole canvas pixel. From there a GPU
        stretches whole image pixels and samples at their centers; the software scaler samples half
        a canvas pixel early. The firmware uses float32, and a Python float may have fewer bits, so
        the arithmetic is done in ulab.
        """
        x, y, w, h = region
        is_same_size = w == width and h == height
        canvas_size, region_size = np.array((width, height)), np.array((w, h))
        scale = canvas_size / region_size
        # The firmware rounds the drawn size down, which can leave the last row or column stale.
        drawn_width, drawn_height = (scale * region_size).tolist()
        x_scale = _SCALE_CORRECTION if drawn_width < width else 1.0
        y_scale = _SCALE_CORRECTION if drawn_height < height else 1.0
        if is_same_size and source[2] in (image.BAYER, image.YUV422):
            x_scale, is_same_size = _SCALE_CORRECTION, False  # At scale 1 the firmware faults.
        if x_scale * y_scale > 1:
            scale *= np.array((x_scale, y_scale))
        left, top = (np.floor(np.array((x, y)) * scale) / scale).tolist()
        block_x = x - x % _GPU_BLOCK_WIDTH
        if is_same_size or self.get_or_compute(_probe_gpu, pixformat, source, block_x):
            w, h = (canvas_size / scale).tolist()
            return x_scale, y_scale, (round(left), round(top), int(w), int(h))
        return x_scale, y_scale, (left - w / width / 2, top - h / height / 2, w, h)


def get_input_size(shape: "Sequence[int]") -> "tuple[int, int, int, bool]":
    """Return an image tensor's (width, height, channel_count, is_channels_first)."""
    if len(shape) == 4 and shape[0] == 1:
        if shape[3] in (1, 3):
            return shape[2], shape[1], shape[3], False
        if shape[1] in (1, 3):
            return shape[3], shape[2], shape[1], True
    raise create_error("shape", shape)


def _select_encoding(
    _: TensorWriter,
    shape: "Shape",
    dtype: int,
    quantization: "Quantization | None",
    options: "Options | None",
) -> "tuple[int, int, int, int, bool, Encoder | None]":
    """Return the canvas's width, height, pixformat and byte count, then is_planar and encoder.

    The encoder is None if the firmware's `to_ndarray` gives the right values, as it does for the
    usual input: 8 bits that span 0..1, channels last.
    """
    width, height, channel_count, is_channels_first = get_input_size(shape)
    pixformat, pixel_bytes = (image.RGB565, 2) if channel_count == 3 else (image.GRAYSCALE, 1)
    is_planar = is_channels_first and channel_count == 3
    minimum = -128 if chr(dtype) == "b" else 0
    scale, zero_point = quantization or (1 / 255, minimum)
    is_unit_range = chr(dtype) in "bB" and zero_point == minimum and 254 < 1 / scale < 256.01
    encoder = None
    if options or is_planar or not is_unit_range:
        from ml.image_input.encoders import create_encoder

        encoder = create_encoder(chr(dtype), channel_count, is_planar, quantization, options)
    return width, height, pixformat, width * height * pixel_bytes, is_planar, encoder


def _probe_gpu(_: TensorWriter, pixformat: int, source: "Layout", x: int) -> bool:
    """Whether a GPU scales an image like `source`, from column `x`, to a canvas of `pixformat`.

    In strips of the image's width and of its height, 2 x 2 pixels are scaled to one. The software
    scaler reads only the first of them, which is black.
    """
    width, height, source_format = source
    if source_format not in (image.RGB565, image.GRAYSCALE):
        return False
    for w, h, left in ((width, 2, x), (2, height, 0)):
        strip, canvas = image.Image(w, h, source_format), image.Image(1, 1, pixformat)
        canvas.draw_image(strip.set_pixel((left + 1, 1)), roi=(left, 0, 2, 2), hint=_HINT)
        if not canvas.get_pixel((0, 0), rgbtuple=False):
            return False
    return True


def _import_resize_modes(_: TensorWriter) -> "Any":
    """For `get_or_compute`: an `import` statement is too slow to run in each frame."""
    from ml.image_input import resize_modes

    return resize_modes


def create_error(name: str, *values: object) -> ValueError:
    """Return the error `name` of `ml.image_input.errors`, whose text is loaded on demand."""
    from ml.image_input.errors import MESSAGES

    return ValueError(MESSAGES[name].format(*values))
