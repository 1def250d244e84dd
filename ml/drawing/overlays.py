"""Captions and masks: grayscale images that are scaled and drawn through a colour palette."""

import image
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.typedefs import Array, Rect

    Color = tuple[int, int, int]

# The size of a character in the firmware's font, in pixels.
FONT_WIDTH = const(8)
FONT_HEIGHT = const(10)

_MASK_ALPHA = const(112)
# Passing `rgb_channel` does not change a grayscale source, but it disables the GPU, which would
# drop a mask's last row and flush the whole frame from the CPU cache on each call.
_SOFTWARE_RGB_CHANNEL = const(0)
_PALETTE_SIZE = const(256)
_PALETTE_BUFFER = bytearray(2 * _PALETTE_SIZE)  # Scratch: each call sets the entries that it uses.


def draw_caption(
    img: "image.Image",
    x: int,
    y: int,
    text: str,
    background_color: "Color | int",
    text_color: "Color | int",
    scale: int,
    font_width: int = FONT_WIDTH,
    font_height: int = FONT_HEIGHT,
) -> None:
    """Draw `text` on a filled rectangle whose bottom left is (x, y), clamped to the image.

    The firmware is slow at filling rectangles and scaling text. So the text is rendered unscaled,
    white on black, and that image is scaled with a palette that maps those to the two colours.
    """
    width = len(text) * font_width or 1
    text_image = image.Image(width, font_height, image.GRAYSCALE).draw_string((0, 0), text)
    palette = image.Image(_PALETTE_SIZE, 1, image.RGB565, buffer=_PALETTE_BUFFER)
    palette.set_pixel((0, 0), background_color).set_pixel((_PALETTE_SIZE - 1, 0), text_color)
    left = max(min(x, img.width() - width * scale), 0)
    top = max(min(y, img.height()) - font_height * scale, 0)
    img.draw_image(
        text_image, left, top,
        x_scale=scale, rgb_channel=_SOFTWARE_RGB_CHANNEL, color_palette=palette,
    )  # fmt: skip


def to_palette_color(img: "image.Image", color: "Color | int") -> "Color | int":
    """Convert a gray level for a grayscale `img` to RGB. A palette would read an int as RGB565."""
    if isinstance(color, int) and img.format() == image.GRAYSCALE:
        return color, color, color
    return color


def draw_mask(img: "image.Image", rect: "Rect", mask: "Array", color: "Color") -> None:
    """Blend `color` into `img` where the uint8 `mask`, stretched over `rect`, is set."""
    rows, columns = mask.shape
    x, y, w, h = rect
    palette = image.Image(_PALETTE_SIZE, 1, image.RGB565, buffer=_PALETTE_BUFFER)
    palette.draw_rectangle((0, 0, _PALETTE_SIZE, 1), color, fill=True)
    alphas = image.Image(_PALETTE_SIZE, 1, image.GRAYSCALE, buffer=bytearray(range(_PALETTE_SIZE)))
    # The scales have 0.01 pixels added, because the firmware rounds the drawn size down.
    img.draw_image(
        image.Image(columns, rows, image.GRAYSCALE, buffer=mask), x, y,
        x_scale=(w + 0.01) / columns, y_scale=(h + 0.01) / rows, rgb_channel=_SOFTWARE_RGB_CHANNEL,
        alpha=_MASK_ALPHA, color_palette=palette, alpha_palette=alphas, hint=image.BILINEAR,
    )  # fmt: skip
