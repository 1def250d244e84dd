"""The methods of `Image` that draw shapes and text. They use Pillow, including its font."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Self

import numpy
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
from image._pixels import Pixels, from_rgb, to_rgb
from numpy.typing import NDArray

_GLYPH_WIDTH, _GLYPH_HEIGHT = 8, 10

type Color = int | Sequence[int] | None  # A raw pixel value, (r, g, b), or None for white.


def unpack_ints(values: Sequence[int], count: int) -> list[int]:
    """Return the first `count` values. As in the firmware, a float raises TypeError."""
    if len(values) < count:
        raise ValueError(f"expected {count} values, got {values}")
    return [operator.index(value) for value in values[:count]]


@functools.lru_cache(maxsize=1024)
def _render_glyph(character: str, scale: float) -> NDArray[numpy.bool_]:
    """Return a character's bitmap, with the firmware's nearest-neighbor scaling."""
    bitmap = PIL.Image.new("1", (_GLYPH_WIDTH, _GLYPH_HEIGHT))
    PIL.ImageDraw.Draw(bitmap).text((1, -1), character, 1, PIL.ImageFont.load_default_imagefont())
    rows, columns = (
        (numpy.arange(int(size * scale)) / scale).astype(int)
        for size in (_GLYPH_HEIGHT, _GLYPH_WIDTH)
    )
    return numpy.asarray(bitmap).take(rows, 0).take(columns, 1)


class Canvas:
    """Base class of `Image`, which sets `_pixels`."""

    _pixels: Pixels

    def width(self) -> int:
        return int(self._pixels.shape[1])

    def height(self) -> int:
        return int(self._pixels.shape[0])

    def _encode_color(self, color: Color) -> int | Pixels:
        if color is None:
            color = (255, 255, 255)
        if isinstance(color, int):
            return color & int(numpy.iinfo(self._pixels.dtype).max)
        return from_rgb(numpy.clip(unpack_ints(color, 3), 0, 255), self._pixels.dtype)

    def _draw_shape(
        self, color: Color, xyxy: Sequence[float], margin: float, render: Callable[..., object]
    ) -> Self:
        """Set the pixels that `render(draw, xyxy)` sets in a mask of `xyxy` plus `margin`."""
        x0, y0, x1, y1 = xyxy
        left, top = (max(int(min(pair) - margin), 0) for pair in ((x0, x1), (y0, y1)))
        right, bottom = (max(int(max(pair) + margin) + 1, 0) for pair in ((x0, x1), (y0, y1)))
        target = self._pixels[top:bottom, left:right]
        if target.size:
            mask = PIL.Image.new("1", target.shape[::-1])
            render(PIL.ImageDraw.Draw(mask), (x0 - left, y0 - top, x1 - left, y1 - top))
            target[numpy.asarray(mask)] = self._encode_color(color)
        return self

    def get_pixel(self, point: Sequence[int], *, rgbtuple: bool | None = None) -> Color:
        """Return None outside the image. `rgbtuple` defaults to true for RGB565."""
        x, y = unpack_ints(point, 2)
        if not (0 <= x < self.width() and 0 <= y < self.height()):
            return None
        if rgbtuple is None:
            rgbtuple = self._pixels.dtype == numpy.uint16
        if rgbtuple:
            return tuple(to_rgb(self._pixels[y, x : x + 1])[0].tolist())
        return int(self._pixels[y, x])

    def set_pixel(self, point: Sequence[int], color: Color = None) -> Self:
        x, y = unpack_ints(point, 2)
        if 0 <= x < self.width() and 0 <= y < self.height():
            self._pixels[y, x] = self._encode_color(color)
        return self

    def draw_line(self, line: Sequence[int], color: Color = None, thickness: int = 1) -> Self:
        return self._draw_shape(
            color, unpack_ints(line, 4), thickness, lambda draw, xyxy: draw.line(xyxy, 1, thickness)
        )

    def draw_cross(
        self, point: Sequence[int], color: Color = None, size: int = 5, thickness: int = 1
    ) -> Self:
        x, y = unpack_ints(point, 2)
        self.draw_line((x - size, y, x + size, y), color, thickness)
        return self.draw_line((x, y - size, x, y + size), color, thickness)

    def draw_rectangle(
        self, rect: Sequence[int], color: Color = None, thickness: int = 1, fill: bool = False
    ) -> Self:
        x, y, width, height = unpack_ints(rect, 4)
        if width < 1 or height < 1:
            return self
        # The outline is centered on the edge of `rect`.
        before, after = (0, 0) if fill else (thickness // 2, (thickness - 1) // 2)
        bounds = (x - before, y - before, x + width - 1 + after, y + height - 1 + after)
        return self._draw_shape(
            color, bounds, 0, lambda draw, xyxy: draw.rectangle(xyxy, fill or None, 1, thickness)
        )

    def draw_circle(
        self, circle: Sequence[int], color: Color = None, thickness: int = 1, fill: bool = False
    ) -> Self:
        x, y, radius = unpack_ints(circle, 3)
        bounds = (x - radius, y - radius, x + radius, y + radius)
        return self._draw_shape(
            color, bounds, 0, lambda draw, xyxy: draw.ellipse(xyxy, fill or None, 1, thickness)
        )

    def draw_string(
        self, point: Sequence[int], text: str, color: Color = None, scale: float = 1.0,
        x_spacing: int = 0, y_spacing: int = 0, mono_space: bool = True,
    ) -> Self:  # fmt: skip
        """Draw glyphs of 8 x 10 pixels times `scale`. Like the firmware, skip non-ASCII text."""
        left, y = unpack_ints(point, 2)
        pixel_value = self._encode_color(color)
        for line in text.splitlines():
            x = left
            for glyph in (_render_glyph(char, scale) for char in line if " " <= char <= "~"):
                visible = glyph[max(-y, 0) :, max(-x, 0) :]
                target = self._pixels[max(y, 0) :, max(x, 0) :][: len(visible), : visible.shape[1]]
                target[visible[: len(target), : target.shape[1]]] = pixel_value
                x += glyph.shape[1] + x_spacing
            y += int(_GLYPH_HEIGHT * scale) + y_spacing
        return self
