"""Conversion of a file, a Pillow image or an array to pixels."""

import os
from typing import Any

import numpy
import PIL.Image
import PIL.ImageOps
from image._pixels import Pixels, from_rgb
from numpy.typing import NDArray

type Source = str | os.PathLike[str] | PIL.Image.Image | NDArray[Any]

# Lower values round to at most 3, which is 0 in every RGB565 channel.
_MIN_VISIBLE_FLOAT = 3.5
# A 16-bit file whose maximum is lower is assumed to contain unscaled data of at most 12 bits.
_MIN_16_BIT_MAXIMUM = 4096


def load_pixels(source: Source) -> Pixels:
    """Return new pixels: grayscale if `source` is grayscale, and otherwise RGB565."""
    if isinstance(source, numpy.ndarray):
        return _convert_array(numpy.asarray(source))
    if isinstance(source, PIL.Image.Image):
        return _convert_pillow_image(source)
    with PIL.Image.open(source) as file:
        return _convert_pillow_image(file)


def _convert_array(array: NDArray[Any]) -> Pixels:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)) or not array.size:
        raise ValueError(f"array shape must be (H, W), (H, W, 3) or (H, W, 4), got {array.shape}")
    if array.dtype.kind == "f":
        array = _quantize_floats(array)
    elif array.dtype != numpy.uint8:
        raise ValueError(f"array dtype must be uint8, or float in 0..255, got {array.dtype}")
    if array.ndim == 2:
        return array.copy()
    if array.shape[2] == 4:
        return _convert_pillow_image(PIL.Image.fromarray(array))
    return from_rgb(array, numpy.uint16)


def _quantize_floats(array: NDArray[Any]) -> NDArray[numpy.uint8]:
    """Round and clamp to 0..255, as the firmware does.

    Normalized values, such as 0..1, give a black image on a camera, so they raise ValueError.
    """
    array = numpy.nan_to_num(array)
    if array.max() < _MIN_VISIBLE_FLOAT and array.any():
        raise ValueError(
            f"float pixels must be scaled to 0..255, got {array.min():g}..{array.max():g}, which "
            "is a black image on a camera: multiply values in 0..1 by 255"
        )
    return numpy.asarray(array.round().clip(0, 255), numpy.uint8)


def _convert_pillow_image(source: PIL.Image.Image) -> Pixels:
    source = PIL.ImageOps.exif_transpose(source)
    if source.mode[0] in "IF":
        return _reduce_to_8_bits(numpy.asarray(source))
    if source.mode in ("1", "L"):
        return numpy.array(source.convert("L"))
    if source.has_transparency_data:  # Composite on white, as an image viewer does.
        background = PIL.Image.new("RGBA", source.size, "white")
        source = PIL.Image.alpha_composite(background, source.convert("RGBA"))
    return from_rgb(numpy.asarray(source.convert("RGB")), numpy.uint16)


def _reduce_to_8_bits(gray: NDArray[Any]) -> Pixels:
    """Scale floats in 0..1, or integers in 0..65535, to which Pillow scales a PGM of any depth."""
    is_float = gray.dtype.kind == "f"
    full_scale = 1 if is_float else 65535
    minimum, maximum = gray.min(), gray.max()
    is_unscaled = not is_float and 0 < maximum < _MIN_16_BIT_MAXIMUM
    if is_unscaled or not 0 <= minimum <= maximum <= full_scale:
        raise ValueError(
            f"{gray.dtype.name} pixels must be scaled to 0..{full_scale}, got "
            f"{minimum:g}..{maximum:g}: save the image with 8 bits"
        )
    return numpy.asarray((gray * (255 / full_scale)).round(), numpy.uint8)
