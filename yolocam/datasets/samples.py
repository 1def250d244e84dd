"""The in-memory representation of a dataset, independent of its file format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy
import pycocotools.mask
from numpy.typing import NDArray

from yolocam.errors import CommandError

type Box = tuple[float, float, float, float]  # Left, top, width, height.
type Size = tuple[int, int]  # Width, height.
type Points = NDArray[numpy.float64]  # One row per point: x, y and, for a keypoint, visibility.
type Rle = dict[str, Any]  # A mask in COCO's compressed run-length encoding.

NORMALIZED_SIZE = (1, 1)  # The extent of an image in normalized coordinates.


@dataclass(slots=True)
class Annotation:
    """A ground-truth object. An oriented box is stored as one polygon with four vertices.

    Attributes:
        label: The class id. `load_dataset` converts it from the dataset's ids to the model's.
        is_crowd: COCO's `iscrowd`: a region whose detections are neither true nor false positives.
        area: The object's area in pixels, which scales its keypoint similarity.
    """

    label: int
    box: Box
    is_crowd: bool = False
    area: float | None = None
    keypoints: Points | None = None
    polygons: tuple[Points, ...] = ()
    rle: Rle | None = None

    def scale_coordinates(self, scale_x: int, scale_y: int) -> Self:
        """Return a copy with the box, keypoints and polygons scaled."""
        x, y, width, height = self.box
        return replace(
            self,
            box=(x * scale_x, y * scale_y, width * scale_x, height * scale_y),
            keypoints=None if self.keypoints is None else self.keypoints * (scale_x, scale_y, 1),
            polygons=tuple(polygon * (scale_x, scale_y) for polygon in self.polygons),
        )


@dataclass(slots=True)
class Sample:
    """An image file and its annotations.

    Attributes:
        size: The image's extent in the coordinates of `objects`: its size in pixels for COCO,
            `NORMALIZED_SIZE` for YOLO labels, or None if the dataset does not state it.
    """

    path: Path
    size: Size | None
    objects: list[Annotation] = field(default_factory=list)

    @property
    def is_normalized(self) -> bool:
        return self.size == NORMALIZED_SIZE

    def get_objects_in_pixels(self, width: int, height: int) -> list[Annotation]:
        """Return `objects` in the pixel coordinates of the decoded `width` x `height` image.

        Raises CommandError if the dataset states a different size for the image or for a mask.
        """
        if self.is_normalized:
            return [annotation.scale_coordinates(width, height) for annotation in self.objects]
        masks = (annotation.rle for annotation in self.objects if annotation.rle)
        for size in (self.size, *(tuple(mask["size"][::-1]) for mask in masks)):
            if size and size != (width, height):
                raise CommandError(
                    f"{self.path}: the annotations are for an image of {size[0]} x {size[1]}, "
                    f"but it is {width} x {height} after EXIF orientation is applied"
                )
        return self.objects


@dataclass
class Dataset:
    """Samples with their class names. Iterating over a dataset yields its samples.

    Attributes:
        source: The file or directories that were read, for use in messages.
        names: The name of each annotated class by id, including classes with no object in these
            samples. Empty if the dataset does not name its classes.
        keypoint_sigmas: The OKS standard deviation of each keypoint, if the dataset states them.
        notes: Warnings and remarks to show to the user.
    """

    source: str
    samples: list[Sample]
    names: dict[int, str]
    keypoint_sigmas: tuple[float, ...] = ()
    notes: list[str] = field(default_factory=list)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    def iter_objects(self) -> Iterator[Annotation]:
        """Iterate over the annotations of all samples."""
        return (annotation for sample in self.samples for annotation in sample.objects)


def compute_bounding_box(points: Points, image_size: Size | None) -> Box:
    """Return the axis-aligned bounding box of `points`, clipped to `image_size` if it is given."""
    if image_size:
        points = points.clip(0, image_size)
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return left, top, right - left, bottom - top


def encode_rle(run_lengths: Sequence[int], image_size: Size) -> Rle:
    """Compress a mask given as alternating runs of 0 and 1, in column-major order."""
    width, height = image_size
    uncompressed = {"size": [height, width], "counts": run_lengths}
    return dict(pycocotools.mask.frPyObjects(uncompressed, height, width))


def parse_keypoints(values: list[float], values_per_keypoint: int) -> Points:
    """Reshape `values` to rows of x, y and visibility.

    With 2 values per keypoint, visibility is 0 for (0, 0) or a negative coordinate, and else 1.
    """
    points = numpy.array(values, float).reshape(-1, values_per_keypoint)
    if values_per_keypoint == 2:
        points = numpy.column_stack([points, (points >= 0).all(axis=1) & points.any(axis=1)])
    return points
