"""Parsing of YOLO label files: boxes, boxes with keypoints, polygons and oriented boxes."""

import math
from pathlib import Path

import numpy

from yolocam.datasets import files
from yolocam.datasets.metadata import DatasetMetadata
from yolocam.datasets.samples import (
    NORMALIZED_SIZE,
    Annotation,
    compute_bounding_box,
    parse_keypoints,
)
from yolocam.errors import CommandError

_BOX_VALUE_COUNT = 4
_MIN_POLYGON_VALUE_COUNT = 6
_ORIENTED_BOX_VALUE_COUNT = 8
_MIN_UNIFORM_POLYGON_COUNT = 10  # Fewer polygons than this may have equal lengths by chance.
_POLYGON_TASKS = ("segment", "obb")
# A normalized coordinate may be outside the image by up to half of its size.
_MIN_COORDINATE, _MAX_COORDINATE = -0.5, 1.5
_MAX_DISTANCE_FROM_CENTRE = 0.51  # The image's edge, with a tolerance for rounding.


def _validate_normalized(values: list[float]) -> None:
    if not all(_MIN_COORDINATE <= value <= _MAX_COORDINATE for value in values):
        raise ValueError("expected normalized coordinates from 0 to 1, not pixels")


def _is_box_inside_image(values: list[float]) -> bool:
    centre_x, centre_y, width, height = values
    distance = max(abs(centre_x - 0.5) + width / 2, abs(centre_y - 0.5) + height / 2)
    return distance < _MAX_DISTANCE_FROM_CENTRE


def _parse_box(class_id: int, values: list[float]) -> Annotation:
    _validate_normalized(values)
    centre_x, centre_y, width, height = values
    if width < 0 or height < 0:
        raise ValueError("expected a non-negative width and height")
    return Annotation(class_id, (centre_x - width / 2, centre_y - height / 2, width, height))


class LabelParser:
    """Parses one dataset's label files, keeping keypoints and polygons only if `task` uses them."""

    def __init__(
        self,
        metadata: DatasetMetadata,
        class_count: int,
        task: str,
        kpt_shape: tuple[int, int] | None,
    ) -> None:
        """`class_count` (0 if unknown), `task` and `kpt_shape` describe the model."""
        self.metadata = metadata
        self._class_count = class_count
        self._task = task
        self._kpt_shape = metadata.kpt_shape or kpt_shape
        # Statistics for `validate_polygons`.
        self._polygon_lengths: set[int] = set()
        self._polygon_count = 0
        self._all_polygons_start_with_box = True

    def parse_file(self, path: Path) -> list[Annotation]:
        """Return the file's objects. A repeated line counts once, as it does in training."""
        annotations = {}
        for line_number, line in enumerate(
            files.read_text(path, files.YOLO_LABELS).splitlines(), 1
        ):
            try:
                if tokens := tuple(line.split()):
                    annotations[tokens] = self._parse_line(tokens)
            except ValueError as error:
                raise CommandError(f"{path}:{line_number}: {error}, got {line[:60]!r}") from None
        return list(annotations.values())

    def validate_polygons(self, source: str) -> None:
        """Raise CommandError if the lines parsed as polygons appear to be boxes with keypoints.

        One box with (x, y) keypoints is indistinguishable from a polygon. Over a dataset, such
        lines all have the same length and start with a valid box.
        """
        if (
            self._polygon_count >= _MIN_UNIFORM_POLYGON_COUNT
            and self._all_polygons_start_with_box
            and len(self._polygon_lengths) == 1
            and self._polygon_lengths != {_ORIENTED_BOX_VALUE_COUNT}
        ):
            (value_count,) = self._polygon_lengths
            keypoint_count = (value_count - _BOX_VALUE_COUNT) // 2
            raise CommandError(
                f"{source}: every line appears to be a box with {keypoint_count} keypoints, not a "
                f"polygon: add `kpt_shape: [{keypoint_count}, 2]` to the dataset's data.yaml"
            )

    def _parse_line(self, tokens: tuple[str, ...]) -> Annotation:
        try:
            class_value, *values = map(float, tokens)
        except ValueError:
            raise ValueError("expected space-separated numbers with a decimal point") from None
        if not all(map(math.isfinite, values)):
            raise ValueError("expected finite numbers")
        class_id = self._parse_class_id(class_value)
        if len(values) == _BOX_VALUE_COUNT:
            return _parse_box(class_id, values)
        extra_values = values[_BOX_VALUE_COUNT:]
        if values_per_keypoint := self._infer_values_per_keypoint(extra_values):
            annotation = _parse_box(class_id, values[:_BOX_VALUE_COUNT])
            if self._task == "pose":
                keypoints = parse_keypoints(extra_values, values_per_keypoint)
                _validate_normalized(keypoints[keypoints[:, 2] > 0, :2].ravel().tolist())
                annotation.keypoints = keypoints
            return annotation
        if shape := self.metadata.kpt_shape:
            raise ValueError(
                f"expected a class id, a box, and {shape[0]} keypoints of {shape[1]} values each"
            )
        if len(extra_values) == 1:
            raise ValueError(
                "expected no angle or score after the box (an oriented box is four corners)"
            )
        if len(values) < _MIN_POLYGON_VALUE_COUNT or len(values) % 2:
            raise ValueError("expected class, centre x, centre y, width and height")
        return self._parse_polygon(class_id, values)

    def _parse_class_id(self, value: float) -> int:
        if not (value >= 0 and value.is_integer()):
            raise ValueError("expected a non-negative integer class id as the first value")
        names = self.metadata.names
        if names and value not in names:
            raise ValueError(f"expected one of the {len(names)} classes in {self.metadata.path}")
        if not names and 0 < self._class_count <= value:
            raise ValueError(
                f"expected a class from 0 to {self._class_count - 1}, "
                "or a data.yaml that names the classes"
            )
        return int(value)

    def _infer_values_per_keypoint(self, extra_values: list[float]) -> int | None:
        """Return 2 or 3 if the values after the box are keypoints, or else None."""
        if self._kpt_shape and len(extra_values) == math.prod(self._kpt_shape):
            return self._kpt_shape[1]
        if self.metadata.kpt_shape or len(extra_values) % 3:
            return None
        visibilities = set(extra_values[2::3])
        # Polygon vertices on the image's edges are also 0 or 1, so only a 2 is unambiguous.
        # A data.yaml with splits would have declared `kpt_shape` if it had keypoints.
        are_polygons_expected = self._task in _POLYGON_TASKS or self.metadata.splits
        if are_polygons_expected and len(extra_values) % 2 == 0 and 2 not in visibilities:
            return None
        return 3 if extra_values and visibilities <= {0, 1, 2} else None

    def _parse_polygon(self, class_id: int, values: list[float]) -> Annotation:
        _validate_normalized(values)
        self._polygon_lengths.add(len(values))
        self._polygon_count += 1
        self._all_polygons_start_with_box &= _is_box_inside_image(values[:_BOX_VALUE_COUNT])
        points = numpy.array(values).reshape(-1, 2)
        polygons = (points,) if self._task in _POLYGON_TASKS else ()
        box = compute_bounding_box(points, NORMALIZED_SIZE)
        return Annotation(class_id, box, polygons=polygons)
