"""Box outlines, written directly to RGB565 pixels, which is faster than `draw_rectangle`."""

import image
import micropython
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from micropython import ptr16, uint

    from ml.typedefs import Rect


def draw_outline(
    img: "image.Image", rect: "Rect", color: "tuple[int, int, int]", thickness: int
) -> None:
    """Draw `rect` as `draw_rectangle` does, but clamp its edges to the image so that they show.

    `thickness` must be at least 2.
    """
    x, y, w, h = rect
    # How far the line extends beyond the rect at the top left, and at the bottom right.
    start_padding, end_padding = thickness // 2, (thickness - 1) // 2
    stride = img.width()
    left, top = max(x - start_padding, 0), max(y - start_padding, 0)
    w, h = min(x + w + end_padding, stride) - left, min(y + h + end_padding, img.height()) - top
    if w <= thickness or h <= thickness:
        img.draw_rectangle((left, top, w, h), color, fill=True)
    elif img.format() == image.RGB565:
        red, green, blue = color
        rgb565 = ((red >> 3) << 11) | ((green >> 2) << 5) | (blue >> 3)
        _fill_border(img.bytearray(), rgb565, top * stride + left, stride, w, h, thickness)
    else:
        padding = start_padding + end_padding
        inner_rect = (left + start_padding, top + start_padding, w - padding, h - padding)
        img.draw_rectangle(inner_rect, color, thickness)


@micropython.viper
def _fill_border(
    pixels: ptr16, rgb565: int, offset: int, stride: int, w: int, h: int, thickness: int
) -> object:
    """Fill the border of the `w` x `h` region that starts at `pixels[offset]`, without clipping.

    Each iteration writes two adjacent pixels on each of two opposite edges, to reduce the loop
    overhead. If `w` is odd, the right edge covers the last column. `pixels` is reassigned because
    viper keeps it in a register.
    """
    origin, row_bytes = uint(pixels) + 2 * offset, 2 * stride
    for row in range(thickness):
        top, bottom = origin + row * row_bytes, origin + (h - 1 - row) * row_bytes
        for pair in range(w >> 1):
            pixels = ptr16(top + 4 * pair)
            pixels[0] = rgb565
            pixels[1] = rgb565
            pixels = ptr16(bottom + 4 * pair)
            pixels[0] = rgb565
            pixels[1] = rgb565
    for pair in range((thickness + 1) >> 1):
        column = 2 * pair if 2 * pair + 2 <= thickness else thickness - 2
        left, right = origin + 2 * column, origin + 2 * (w - 2 - column)
        for row in range(h):
            pixels = ptr16(left + row * row_bytes)
            pixels[0] = rgb565
            pixels[1] = rgb565
            pixels = ptr16(right + row * row_bytes)
            pixels[0] = rgb565
            pixels[1] = rgb565
    return None
