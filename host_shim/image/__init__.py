"""Desktop implementation of the subset of OpenMV's `image` that yolocam and typical scripts use.

Pixels are RGB565 or grayscale, and are scaled with the firmware's arithmetic. Pillow decodes a
file, and applies its EXIF orientation, when the image is created.

While `image.gpu` is true, `draw_image` emulates the AE3's GPU: it samples the source at the GPU's
positions, and falls back to software scaling in the same cases.
"""

import io
import os
from collections.abc import Sequence
from typing import Any

import numpy
import PIL.Image
from image._canvas import Canvas, unpack_ints
from image._loading import Source, load_pixels
from image._pixels import Pixels, convert_format, from_rgb, to_rgb
from image._scaling import AxisMapping, sample_bilinear, sample_nearest
from numpy.typing import DTypeLike, NDArray
from ulab import numpy as ulab_numpy

GRAYSCALE = 0x08020001
RGB565 = 0x0C030002
BAYER = 0x05040001  # Images in BAYER and YUV422 exist only on a camera.
YUV422 = 0x14050002

AREA = 1 << 0
BILINEAR = 1 << 1
BICUBIC = 1 << 2
CENTER = 1 << 7
SCALE_ASPECT_KEEP = 1 << 10
SCALE_ASPECT_EXPAND = 1 << 11
SCALE_ASPECT_IGNORE = 1 << 12
BLACK_BACKGROUND = -(1 << 31)

_PIXEL_DTYPES = {GRAYSCALE: numpy.uint8, RGB565: numpy.uint16}
_GPU_MAX_WIDTH, _GPU_MAX_HEIGHT, _GPU_MAX_ROI_X = 2048, 1024, 1023

gpu = False


class Image(Canvas):
    """`Image(width, height, pixformat, buffer=None)`, or `Image(source)`, which copies `source`.

    `source` is a path, a Pillow image, or an array of grayscale (H, W), RGB (H, W, 3) or RGBA
    pixels, as uint8 or as floats in 0..255. A camera accepts only a path or a float array.
    """

    def __init__(
        self,
        arg: int | Source,
        height: int = -1,
        pixformat: int = -1,
        *,
        buffer: Any = None,
        copy_to_fb: bool = False,
    ) -> None:
        if not isinstance(arg, int | numpy.integer):
            self._pixels = load_pixels(arg)
        elif arg < 1 or height < 1:
            raise ValueError(f"width and height must be positive, got {arg} and {height}")
        elif pixformat not in _PIXEL_DTYPES:
            raise ValueError(f"pixformat must be image.RGB565 or image.GRAYSCALE, got {pixformat}")
        elif buffer is None:
            self._pixels = numpy.zeros((height, arg), _PIXEL_DTYPES[pixformat])
        else:
            pixels: Pixels = numpy.frombuffer(buffer, _PIXEL_DTYPES[pixformat], arg * height)
            self._pixels = pixels.reshape(height, arg)

    def __repr__(self) -> str:
        name = "rgb565" if self.format() == RGB565 else "grayscale"
        return f'{{"w":{self.width()}, "h":{self.height()}, "type":"{name}", "size":{self.size()}}}'

    def _repr_png_(self) -> bytes:
        """Jupyter calls this to display the image."""
        file = io.BytesIO()
        self.to_pil().save(file, "PNG", compress_level=1)
        return file.getvalue()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """`numpy.asarray(img)` is `img.to_ndarray("B")` as a base-class numpy array."""
        if copy is False:
            raise ValueError("copy must not be False: converting an image to an array copies it")
        return numpy.asarray(self.to_ndarray("B"), dtype)

    def to_pil(self) -> PIL.Image.Image:
        """Return a copy as a Pillow image in mode RGB or L. A camera does not have this method."""
        return PIL.Image.fromarray(numpy.asarray(self))

    def format(self) -> int:
        return GRAYSCALE if self._pixels.dtype == numpy.uint8 else RGB565

    def size(self) -> int:
        return int(self._pixels.nbytes)

    def bytearray(self) -> memoryview:
        return self._pixels.data.cast("B")

    def clear(self) -> Image:
        self._pixels[...] = 0
        return self

    def _convert(
        self, pixformat: int, copy: bool, *, roi: Sequence[int] | None = None,
        x_scale: float | None = None, y_scale: float | None = None, hint: int = 0,
        copy_to_fb: bool = False,
    ) -> Image:  # fmt: skip
        """Crop, scale and convert to `pixformat`: in place, unless a copy is requested."""
        _, _, width, height = self._clip_roi(roi)
        x_scale, y_scale = _resolve_scales(x_scale, y_scale)
        result = Image(int(x_scale * width), int(y_scale * height), pixformat)
        result.draw_image(self, roi=roi, x_scale=x_scale, y_scale=y_scale, hint=hint)
        if copy or copy_to_fb:
            return result
        self._pixels = result._pixels
        return self

    def copy(self, **options: Any) -> Image:
        return self._convert(self.format(), True, **options)

    def crop(self, *, copy: bool = False, **options: Any) -> Image:
        return self._convert(self.format(), copy, **options)

    scale = crop  # The firmware has both names.

    def to_rgb565(self, *, copy: bool = False, **options: Any) -> Image:
        return self._convert(RGB565, copy, **options)

    def to_grayscale(self, *, copy: bool = False, **options: Any) -> Image:
        return self._convert(GRAYSCALE, copy, **options)

    def to_ndarray(self, dtype: str | int, *, buffer: Any = None) -> Any:
        """Return a ulab array (H, W, 3) or (H, W): 0..255 for "B" and "f", -128..127 for "b"."""
        typecode = chr(dtype) if isinstance(dtype, int) else numpy.dtype(dtype).char
        if typecode not in "bBf":
            raise ValueError(f"Unsupported dtype: expected 'b', 'B' or 'f', got {typecode!r}")
        values = to_rgb(self._pixels) if self.format() == RGB565 else self._pixels.copy()
        values = (values ^ 0x80 if typecode == "b" else values).astype(typecode, copy=False)
        if buffer is not None:
            array = numpy.frombuffer(buffer, typecode, values.size).reshape(values.shape)
            array[...] = values
            values = array
        return ulab_numpy.asarray(values)

    def save(
        self, path: str | os.PathLike[str], *, roi: Sequence[int] | None = None, quality: int = 50
    ) -> Image:
        (self.copy(roi=roi) if roi else self).to_pil().save(path, quality=quality)
        return self

    def _clip_roi(self, roi: Sequence[int] | None) -> tuple[int, int, int, int]:
        """Return the intersection of `roi` and the image, as (x, y, width, height)."""
        x, y, width, height = unpack_ints(roi or (0, 0, self.width(), self.height()), 4)
        left, top = max(x, 0), max(y, 0)
        width, height = min(x + width, self.width()) - left, min(y + height, self.height()) - top
        if width < 1 or height < 1:
            raise OSError("ROI does not overlap on the image!")  # The firmware's message.
        return left, top, width, height

    def draw_image(
        self, image: Image, x: int = 0, y: int = 0, *, x_scale: float | None = None,
        y_scale: float | None = None, roi: Sequence[int] | None = None, rgb_channel: int = -1,
        alpha: int = 255, color_palette: Image | None = None,
        alpha_palette: Image | None = None, hint: int = 0,
    ) -> Image:  # fmt: skip
        """Draw `image` with scaling. The AREA and BICUBIC hints use bilinear interpolation."""
        left, top, width, height = image._clip_roi(roi)
        scales: NDArray[Any] = numpy.array(_resolve_scales(x_scale, y_scale), numpy.float32)
        source_size = numpy.array((width, height), numpy.float32)
        target_size = numpy.array((self.width(), self.height()), numpy.float32)
        if hint & SCALE_ASPECT_IGNORE:
            scales *= target_size / source_size
        elif hint & (SCALE_ASPECT_KEEP | SCALE_ASPECT_EXPAND):
            scales *= (min if hint & SCALE_ASPECT_KEEP else max)(target_size / source_size)
        if hint & CENTER:
            margins = (target_size - numpy.floor(scales * source_size)) // 2
            x, y = (margins + (x, y)).astype(int).tolist()

        use_gpu = gpu and self._is_supported_by_gpu(image, left, rgb_channel, hint)
        x_mapping = AxisMapping(x, self.width(), left, width, scales[0], use_gpu)
        y_mapping = AxisMapping(y, self.height(), top, height, scales[1], use_gpu)
        interpolate = hint & (AREA | BILINEAR | BICUBIC) and width > 1 and height > 1
        sample = sample_bilinear if interpolate else sample_nearest
        pixels = sample(image._pixels, x_mapping, y_mapping)
        if rgb_channel >= 0:
            pixels = to_rgb(pixels)[..., rgb_channel]

        target = self._pixels[y_mapping.target_slice, x_mapping.target_slice]
        opacity: float | Pixels = alpha / 255
        if alpha_palette:
            opacity *= _apply_palette(alpha_palette, pixels)[..., None] / 255
        if color_palette:
            pixels = _apply_palette(color_palette, pixels)
        if alpha < 255 or alpha_palette:
            blended = to_rgb(pixels) * opacity + to_rgb(target) * (1 - opacity)
            pixels = from_rgb(blended.round(), target.dtype)
        target[...] = convert_format(pixels, target.dtype)
        return self

    def _is_supported_by_gpu(self, source: Image, roi_x: int, rgb_channel: int, hint: int) -> bool:
        return (
            rgb_channel < 0
            and not hint & (AREA | BICUBIC)
            and (source.format(), self.format()) != (RGB565, GRAYSCALE)
            and source.width() <= _GPU_MAX_WIDTH
            and source.height() <= _GPU_MAX_HEIGHT
            and roi_x <= _GPU_MAX_ROI_X
        )


def _resolve_scales(x_scale: float | None, y_scale: float | None) -> tuple[float, float]:
    """A missing scale defaults to the other one, or to 1 if both are missing."""
    return x_scale or y_scale or 1.0, y_scale or x_scale or 1.0


def _apply_palette(palette: Image, pixels: Pixels) -> Pixels:
    """Map the grayscale value of each pixel through `palette`, a 256 x 1 image."""
    return palette._pixels.take(convert_format(pixels, numpy.uint8))
