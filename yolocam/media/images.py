"""Listing and loading image files."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import PIL.ExifTags
import PIL.Image
from image import RGB565, Image
from natsort import natsorted, ns

from yolocam.errors import CommandError, print_error
from yolocam.paths import get_file_identity

_SUFFIXES = {
    ".bmp", ".gif", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp",
    ".avif", ".heic",
}  # fmt: skip
_MAX_MEGAPIXELS = 120  # Loading a color image takes about 20 bytes per pixel.
# The exceptions that Pillow raises for a damaged file.
DECODE_ERRORS = (OSError, ValueError, SyntaxError, IndexError, PIL.Image.DecompressionBombError)


def list_images(directory: Path) -> Iterator[Path]:
    """Yield the non-hidden images below `directory` in natural order: frame2 before frame10.

    Symbolic links are followed, except to ancestors. Each directory is read once.
    """
    resolved = directory.resolve()
    visited = {get_file_identity(path) for path in (resolved, *resolved.parents)}
    for parent, subdirectories, files in os.walk(directory, onerror=print_error, followlinks=True):
        names = _sort_visible_names(subdirectories)
        subdirectories.clear()  # `os.walk` descends only into the names that are put back.
        for name in names:
            if (directory_identity := get_file_identity(Path(parent, name))) not in visited:
                visited.add(directory_identity)
                subdirectories.append(name)
        for name in _sort_visible_names(files):
            if Path(name).suffix.lower() in _SUFFIXES:
                yield Path(parent, name)


def _sort_visible_names(names: list[str]) -> list[str]:
    # The inner sort makes the order of numerically equal names, such as 1 and 01, deterministic.
    return natsorted(sorted(name for name in names if not name.startswith(".")), alg=ns.PATH)


def convert_to_rgb565(pil_image: PIL.Image.Image) -> Image:
    image = Image(pil_image)
    return image if image.format() == RGB565 else image.to_rgb565()


def load_image(path: Path) -> Image:
    """Return the image in RGB565, with its EXIF orientation applied, or raise CommandError."""
    try:
        with (
            # Pillow's warning threshold is below `_MAX_MEGAPIXELS`.
            warnings.catch_warnings(action="ignore", category=PIL.Image.DecompressionBombWarning),
            PIL.Image.open(path) as file,
        ):
            if file.width * file.height > _MAX_MEGAPIXELS * 1e6:
                size = f"{file.width} x {file.height}"
                raise ValueError(f"{size} exceeds {_MAX_MEGAPIXELS} megapixels; scale it down")
            return convert_to_rgb565(file)
    except MemoryError:
        raise CommandError(f"{path}: not enough memory to load it; scale it down") from None
    except PIL.UnidentifiedImageError:
        raise CommandError(f"{path}: not an image in a supported format") from None
    except DECODE_ERRORS as error:
        raise CommandError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_exif_orientation(path: Path) -> int:
    """Return the EXIF orientation of an image that has loaded successfully; 1 is upright."""
    with warnings.catch_warnings(action="ignore"), PIL.Image.open(path) as file:
        orientation = file.getexif().get(PIL.ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) else 1
