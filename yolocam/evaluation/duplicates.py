"""Detection of images that repeat an earlier one, and so are not independent evidence."""

from collections import defaultdict
from collections.abc import Sequence

import numpy
import PIL.Image
from numpy.typing import NDArray

from yolocam.datasets.samples import Annotation, Box

_THUMBNAIL_SIZE = (8, 8)
_MAX_PIXEL_DIFFERENCE = 3  # Of 255. Re-encoding or resizing changes a thumbnail by less.


def _normalize_box(box: Box, width: int, height: int) -> tuple[float, ...]:
    """Return `box` relative to the image size, rounded so that resized copies compare equal."""
    return tuple(round(value / extent, 3) for value, extent in zip(box, (width, height) * 2))


class DuplicateDetector:
    """A duplicate has the same normalized labels as an earlier image, and the same thumbnail."""

    def __init__(self) -> None:
        self.duplicate_count = 0
        self._thumbnails: defaultdict[int, bytearray] = defaultdict(bytearray)  # By label hash.

    def register_image(self, rgb: NDArray[numpy.uint8], objects: Sequence[Annotation]) -> bool:
        """Record an image with its `objects` in pixels, and return whether it is a duplicate."""
        height, width = rgb.shape[:2]
        resized = PIL.Image.fromarray(rgb).resize(_THUMBNAIL_SIZE, PIL.Image.Resampling.BOX)
        thumbnail = numpy.asarray(resized, numpy.int16).ravel()
        labels = frozenset(
            (annotation.label, _normalize_box(annotation.box, width, height))
            for annotation in objects
        )
        stored = self._thumbnails[hash(labels)]
        differences = numpy.frombuffer(stored, numpy.uint8).reshape(-1, thumbnail.size) - thumbnail
        if (abs(differences).max(axis=1) <= _MAX_PIXEL_DIFFERENCE).any():
            self.duplicate_count += 1
            return True
        stored += resized.tobytes()
        return False
