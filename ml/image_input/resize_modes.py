"""Resizing other than a plain stretch: crop, letterbox, and regions too thin for the firmware.

Each function draws `region` of `img` into `canvas`. `crop` and `letterbox` are named after the
values of `Normalization.fit`, and return `ImageInput`'s (roi, bounds, sampled).
"""

import image
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any, Protocol

    from ml.typedefs import Rect

    FloatRect = tuple[float, float, float, float]  # x, y, width and height in image pixels.
    Geometry = tuple[float, float, FloatRect]  # x_scale, y_scale and the sampled region.
    Layout = tuple[int, int, int]  # An image's width, height and pixel format.

    class Writer(Protocol):
        """The methods of `ml.preprocessing.TensorWriter`."""

        def get_or_compute(self, *key: Any) -> Any: ...
        def stretch(self, canvas: image.Image, img: image.Image, region: Rect) -> FloatRect: ...
        def compute_resize_geometry(
            self, region: Rect, width: int, height: int, pixformat: int, source: Layout
        ) -> Geometry: ...


_PADDING_GRAY = const(114)  # As in Ultralytics' training.
_PADDING_PIXEL = image.Image(1, 1, image.GRAYSCALE, buffer=bytearray([_PADDING_GRAY]))


def stretch_thin_region(
    writer: "Writer", canvas: "image.Image", img: "image.Image", region: "Rect"
) -> "FloatRect":
    """Stretch a copy of `region` at twice the size, which the firmware's scaler reads correctly."""
    x, y, w, h = region
    copy = image.Image(2 * w, 2 * h, canvas.format()).draw_image(img, x_scale=2, roi=region)
    left, top, width, height = writer.stretch(canvas, copy, (0, 0, 2 * w, 2 * h))
    return x + left / 2, y + top / 2, width / 2, height / 2


def crop(
    writer: "Writer", canvas: "image.Image", img: "image.Image", region: "Rect"
) -> "tuple[FloatRect, Rect, FloatRect]":
    """Fill the canvas with the center of `region`, preserving the aspect ratio."""
    x, y, w, h = region
    crop_width, crop_height = _scale_to_fit(canvas.width(), canvas.height(), w, h)
    center = (x + (w - crop_width) // 2, y + (h - crop_height) // 2, crop_width, crop_height)
    return center, center, writer.stretch(canvas, img, center)


def letterbox(
    writer: "Writer", canvas: "image.Image", img: "image.Image", region: "Rect"
) -> "tuple[FloatRect, Rect, FloatRect]":
    """Center all of `region` in the canvas, preserving the aspect ratio, and pad it with gray."""
    width, height, pixformat = canvas.width(), canvas.height(), canvas.format()
    source = img.width(), img.height(), img.format()
    content_width, content_height = writer.get_or_compute(
        _compute_content_size, region, width, height, pixformat, source
    )
    left, top = (width - content_width) // 2, (height - content_height) // 2
    right, bottom = left + content_width, top + content_height

    # Only a scale that the firmware computes from the destination's size is exact. So the content
    # is drawn as an image of its own at the start of its rows, and then moved right if narrower.
    rows = memoryview(canvas.bytearray())[canvas.size() // height * top :]
    content = image.Image(content_width, content_height, pixformat, buffer=rows)
    sampled = writer.stretch(content, img, region)
    if content_width < width:
        image.Image(width, content_height, pixformat, buffer=rows).draw_image(content, left, 0)
    for x, y, w, h in (
        (0, 0, width, top),
        (0, bottom, width, height - bottom),
        (0, top, left, content_height),
        (right, top, width - right, content_height),
    ):
        if w and h:  # Faster than a filled rectangle. `rgb_channel` forces the software scaler.
            canvas.draw_image(_PADDING_PIXEL, x, y, x_scale=w, y_scale=h, rgb_channel=0)

    def add_padding(rect: "FloatRect") -> "FloatRect":
        x, y, w, h = rect
        scale_x, scale_y = w / content_width, h / content_height
        return x - left * scale_x, y - top * scale_y, width * scale_x, height * scale_y

    return add_padding(region), region, add_padding(sampled)


def _compute_content_size(
    writer: "Writer", region: "Rect", width: int, height: int, pixformat: int, source: "Layout"
) -> "tuple[int, int]":
    """Return the size of a letterboxed region in the canvas, without the padding.

    At some scales, float32 rounding makes a GPU omit the region's last row or column; the nearest
    size without that error is used. It does not matter for a region that is downscaled by 3 or
    more, because no sample falls on its last pixel.
    """
    _, _, w, h = region
    content_width, content_height = ideal_width, ideal_height = _scale_to_fit(w, h, width, height)
    for adjustment in (1, -1, 2, -2, 3, -3, 4, -4, 5, -5, -6):
        _, _, sampled = writer.compute_resize_geometry(
            region, content_width, content_height, pixformat, source
        )
        _, _, sampled_width, sampled_height = sampled
        omits_column = sampled_width < w < 3 * ideal_width
        omits_row = sampled_height < h < 3 * ideal_height
        if not (omits_column or omits_row):
            return content_width, content_height
        if omits_column:
            content_width = max(1, min(ideal_width + adjustment, width))
        if omits_row:
            content_height = max(1, min(ideal_height + adjustment, height))
    return ideal_width, ideal_height


def _scale_to_fit(width: int, height: int, max_width: int, max_height: int) -> "tuple[int, int]":
    """Return the largest size within the maximums that has the aspect ratio `width` : `height`."""
    return (
        max(1, min(max_width, (width * max_height + height // 2) // height)),
        max(1, min(max_height, (height * max_width + width // 2) // width)),
    )
