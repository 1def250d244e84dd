"""Reading animated GIF, WebP, PNG and AVIF files as videos, through Pillow."""

import struct
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import PIL.Image
import PIL.ImageSequence

from yolocam.errors import CommandError
from yolocam.media import images
from yolocam.media.video import Frame

_SUFFIXES = {".apng", ".avif", ".gif", ".png", ".webp"}
# Pillow also reports TIFF pages and a JPEG's embedded previews (MPO) as animation frames.
_FORMATS = ("AVIF", "GIF", "PNG", "WEBP")
_DEFAULT_DURATION_MS = 100  # What browsers use for a frame whose duration is missing or 0.
_DECODE_ERRORS = (*images.DECODE_ERRORS, EOFError, RuntimeError, struct.error)


def is_animated(path: Path) -> bool:
    """Whether `path` is an image file with several frames. False if it cannot be read."""
    if path.suffix.lower() not in _SUFFIXES:
        return False
    try:
        with (
            warnings.catch_warnings(action="ignore", category=PIL.Image.DecompressionBombWarning),
            PIL.Image.open(path, formats=_FORMATS) as file,
        ):
            return bool(getattr(file, "is_animated", False))
    except (*_DECODE_ERRORS, MemoryError):
        return False  # `images.load_image` reports the cause.


def _decode_frames(file: PIL.Image.Image) -> Iterator[Frame]:
    # An APNG's default image is for viewers without animation, and is not one of its frames.
    first_index = int(bool(file.info.get("default_image")))
    elapsed_ms, decoded_count = 0.0, 0
    for decoded_count, frame in enumerate(PIL.ImageSequence.Iterator(file), 1):
        decoded = frame.copy()  # Decoding also sets `info["duration"]` for WebP and AVIF.
        if (number := decoded_count - first_index) > 0:
            yield Frame(number, elapsed_ms / 1000, partial(images.convert_to_rgb565, decoded))
            elapsed_ms += frame.info.get("duration") or _DEFAULT_DURATION_MS
    if decoded_count < (frame_count := getattr(file, "n_frames", 1)):
        raise EOFError(f"{decoded_count} of its {frame_count} frames were decoded")


def read_frames(path: Path) -> Iterator[Frame]:
    """Yield an animation's frames. If it is damaged, raise CommandError after those that decode."""
    try:
        with warnings.catch_warnings(action="error", category=PIL.Image.DecompressionBombWarning):
            file = PIL.Image.open(path, formats=_FORMATS)
        with file:
            yield from _decode_frames(file)
    except PIL.Image.DecompressionBombWarning, MemoryError:
        raise CommandError(
            f"{path}: its frames exceed {PIL.Image.MAX_IMAGE_PIXELS:,} pixels or the free memory; "
            "scale it down"
        ) from None
    except _DECODE_ERRORS as error:
        raise CommandError(f"{path}: truncated or damaged: {error}") from None
