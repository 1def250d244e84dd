"""Detection of labels that use another coordinate convention than their format specifies.

Such labels are usually valid numbers, so only the model's detections can identify them: they match
the labels as reinterpreted, and not as written. Labels are never changed.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy
import pycocotools.mask
from numpy.typing import NDArray

import ml
from yolocam.datasets.samples import Annotation, Size
from yolocam.errors import CommandError
from yolocam.evaluation.similarity import compare_classes, stack_rects

type Boxes = NDArray[numpy.float64]  # A row of x, y, width and height for each object.

_MIN_SCORE = 0.1  # Lower-score detections are numerous enough to match any box by chance.
_MIN_IOU = 0.5
# Another convention is conclusive if it wins a sign test by this margin, and by this ratio.
_STANDARD_ERRORS = 3
_MIN_RATIO = 3
_YOLO_FORMAT = "expected class, centre x, centre y, width and height"
_COCO_FORMAT = "expected a bbox of left, top, width and height"
_STORED_ORIENTATION = (
    "coordinates in the stored pixels of images that have an EXIF orientation; expected "
    "coordinates in the upright image: convert the labels, or remove the EXIF tags"
)
# For each EXIF orientation, from stored to upright: transpose, then mirror x, then mirror y.
_EXIF_TRANSFORMS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


def _apply_orientation(boxes: Boxes, size: Size, orientation: int, is_yolo: bool) -> Boxes:
    """Convert `boxes` from the stored image to the upright image of `size`."""
    transpose, *mirrors = _EXIF_TRANSFORMS[orientation]
    if transpose:
        if is_yolo:  # Normalized values were scaled by the upright size, not the stored size.
            boxes = boxes / (size * 2) * (size[::-1] * 2)
        boxes = boxes[:, [1, 0, 3, 2]]
    origins, extents = boxes[:, :2], boxes[:, 2:]
    return numpy.hstack([numpy.where(mirrors, size - origins - extents, origins), extents])


def _reinterpret_boxes(
    boxes: Boxes, size: Size, orientation: int, is_yolo: bool
) -> Iterator[tuple[str, Boxes]]:
    """Yield a description of each other convention, and the boxes that it would mean."""
    extents = boxes[:, 2:]
    # The first two values of each label in the file; the YOLO parser converted them to a corner.
    file_xy = boxes[:, :2] + extents / 2 if is_yolo else boxes[:, :2]
    expected = _YOLO_FORMAT if is_yolo else _COCO_FORMAT
    corner_boxes = numpy.hstack([file_xy, (extents - file_xy).clip(0)])
    yield f"two corners (x1, y1, x2, y2); {expected}", corner_boxes
    if is_yolo:
        yield f"left, top, width and height; {expected}", numpy.hstack([file_xy, extents])
    else:
        centred_boxes = numpy.hstack([file_xy - extents / 2, extents])
        yield f"centre x, centre y, width and height; {expected}", centred_boxes
    if orientation in _EXIF_TRANSFORMS:
        yield _STORED_ORIENTATION, _apply_orientation(boxes, size, orientation, is_yolo)


@dataclass
class _MatchCounts:
    """Counts of all objects, and of those detected under only one of the two conventions."""

    object_count: int = 0
    only_reinterpreted: int = 0
    only_as_written: int = 0
    example_image: str = ""

    def is_conclusive(self) -> bool:
        if not self.only_as_written and self.only_reinterpreted >= max(2, self.object_count / 2):
            return True  # Too few objects for the sign test, but most of them agree.
        margin = _STANDARD_ERRORS * math.sqrt(self.only_reinterpreted + self.only_as_written)
        return (
            self.only_reinterpreted - self.only_as_written >= margin
            and self.only_reinterpreted > _MIN_RATIO * self.only_as_written
        )


class ConventionChecker:
    """Counts, over a dataset, the detected objects under each coordinate convention."""

    def __init__(self, is_yolo: bool) -> None:
        self._is_yolo = is_yolo
        self._counts: defaultdict[str, _MatchCounts] = defaultdict(_MatchCounts)

    def add_image(
        self,
        image_name: str,
        objects: Sequence[Annotation],
        result: Any,
        size: Size,
        orientation: int,
    ) -> None:
        """Compare a post-processor's `result` with `objects`, both in upright pixels."""
        objects = [annotation for annotation in objects if not annotation.is_crowd]
        if not objects:
            return
        detections = [
            detection for detection in ml.utils.best_first(result) if detection[1] >= _MIN_SCORE
        ]
        rects = stack_rects(detections)
        is_same_class = compare_classes(detections, objects)

        def match_boxes(boxes: Boxes) -> NDArray[numpy.bool_]:
            if not detections:
                return numpy.zeros(len(boxes), bool)
            # pycocotools ignores strides, so the array must be in C order.
            iou = pycocotools.mask.iou(rects, numpy.ascontiguousarray(boxes), [False] * len(boxes))
            return numpy.asarray(((iou >= _MIN_IOU) & is_same_class).any(axis=0))

        boxes = numpy.array([annotation.box for annotation in objects], float)
        as_written = match_boxes(boxes)
        for convention, converted in _reinterpret_boxes(boxes, size, orientation, self._is_yolo):
            as_converted, counts = match_boxes(converted), self._counts[convention]
            counts.object_count += len(objects)
            counts.only_as_written += int((as_written & ~as_converted).sum())
            if gained_count := int((as_converted & ~as_written).sum()):
                counts.only_reinterpreted += gained_count
                counts.example_image = counts.example_image or image_name

    def validate_labels(self, source: str) -> list[str]:
        """Raise CommandError for a conclusive convention; return a note for each likely one."""
        notes = []
        for convention, counts in sorted(
            self._counts.items(),
            key=lambda item: item[1].only_as_written - item[1].only_reinterpreted,
        ):
            evidence = (
                f"{counts.only_reinterpreted} object(s), such as in {counts.example_image}, are "
                f"detected only in that convention, and {counts.only_as_written} only as written"
            )
            if counts.is_conclusive():
                raise CommandError(f"{source}: the labels appear to be {convention} ({evidence})")
            if counts.only_reinterpreted > counts.only_as_written:
                notes.append(f"the labels may be {convention} ({evidence})")
        return notes
