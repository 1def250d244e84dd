"""Similarity matrices between detections and objects: IoU of boxes or regions, and keypoint OKS."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy
import PIL.Image
import pycocotools.mask
from numpy.typing import NDArray

from yolocam.datasets.samples import Annotation, Points, Rle, Size, encode_rle

# An item of `ml.utils.best_first`: rect, score, class id, and then any keypoints, mask or corners.
type Detection = tuple[Any, ...]
type SimilarityMatrix = NDArray[numpy.float64]  # One row per detection, one column per object.

_DEFAULT_AREA_RATIO = 0.53  # An object's area relative to its box's, if the dataset has none.
_MIN_AREA = 1e-9  # Prevents a division by zero for an empty box.
_MASK_THRESHOLD = 127
_MAX_RELATIVE_COORDINATE = 4  # In multiples of the image's longer side.


def compare_classes(
    detections: Sequence[Detection], objects: Sequence[Annotation]
) -> NDArray[numpy.bool_]:
    """Return whether the class ids are equal, with a row per detection and a column per object."""
    detection_classes = [detection[2] for detection in detections]
    return numpy.equal.outer(detection_classes, [annotation.label for annotation in objects])


def stack_rects(detections: Sequence[Detection]) -> NDArray[numpy.float64]:
    """Return a row of left, top, width and height for each detection."""
    return numpy.array([detection[0] for detection in detections], float)


def compute_box_iou(
    detections: Sequence[Detection], objects: Sequence[Annotation], image_size: Size
) -> SimilarityMatrix:
    """Return the IoU of boxes. For a crowd region, the denominator is the detection's area."""
    boxes = numpy.array([annotation.box for annotation in objects], float)
    crowd_flags = [annotation.is_crowd for annotation in objects]
    return numpy.asarray(pycocotools.mask.iou(stack_rects(detections), boxes, crowd_flags))


def has_labelled_keypoints(annotation: Annotation) -> bool:
    return annotation.keypoints is not None and bool((annotation.keypoints[:, 2] > 0).any())


def compute_oks(
    sigmas: Sequence[float],
    detections: Sequence[Detection],
    objects: Sequence[Annotation],
    image_size: Size,
) -> SimilarityMatrix:
    """Return COCO's object keypoint similarity, with one of `sigmas` per keypoint."""
    points = numpy.array([numpy.asarray(detection[3])[:, :2] for detection in detections], float)
    columns = []
    for annotation in objects:
        x, y, w, h = annotation.box
        if annotation.keypoints is not None and has_labelled_keypoints(annotation):
            targets, is_counted = annotation.keypoints[:, :2], annotation.keypoints[:, 2] > 0
        else:  # COCO uses the distance to the box, expanded by its own size on each side.
            targets = points.clip((x - w, y - h), (x + 2 * w, y + 2 * h))
            is_counted = numpy.ones(len(sigmas), bool)
        area = annotation.area or _DEFAULT_AREA_RATIO * w * h or _MIN_AREA
        squared_distances = numpy.square(points - targets).sum(axis=2)
        # OKS averages exp(-distance^2 / (2 * area * (2 * sigma)^2)) over the keypoints.
        similarities = numpy.exp(-squared_distances / (8 * numpy.square(sigmas) * area))
        columns.append(similarities[:, is_counted].mean(axis=1))
    return numpy.column_stack(columns)


def _rasterize_polygons(polygons: Sequence[Points], image_size: Size) -> Rle:
    # pycocotools allocates memory in proportion to edge length, so outlying vertices are clipped.
    limit = _MAX_RELATIVE_COORDINATE * max(image_size)
    coordinates = [
        numpy.nan_to_num(polygon).clip(-limit, limit).ravel().tolist() for polygon in polygons
    ]
    width, height = image_size
    return dict(pycocotools.mask.merge(pycocotools.mask.frPyObjects(coordinates, height, width)))


def _rasterize_object(annotation: Annotation, image_size: Size) -> Rle:
    """Return the object's mask, or else its polygons, or else its box."""
    x, y, w, h = annotation.box
    corners = numpy.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)])
    return annotation.rle or _rasterize_polygons(annotation.polygons or [corners], image_size)


def rasterize_mask(detection: Detection, image_size: Size) -> Rle:
    """Resize a detection's mask to its rect. Only the image columns of the rect are allocated."""
    (x, y, w, h), (width, height) = detection[0], image_size
    mask = PIL.Image.fromarray(numpy.asarray(detection[3]))
    resized = numpy.asarray(mask.resize((w, h), PIL.Image.Resampling.BILINEAR))
    columns = numpy.zeros((w, height), bool)
    columns[:, y : y + h] = resized.T > _MASK_THRESHOLD
    transitions = numpy.flatnonzero(numpy.diff(columns.ravel(), prepend=False, append=False))
    run_lengths = numpy.diff(transitions + x * height, prepend=0, append=width * height)
    return encode_rle(run_lengths.tolist(), image_size)


def rasterize_oriented_box(detection: Detection, image_size: Size) -> Rle:
    return _rasterize_polygons([numpy.asarray(detection[3], float)], image_size)


def compute_region_iou(
    rasterize_detection: Callable[[Detection, Size], Rle],
    detections: Sequence[Detection],
    objects: Sequence[Annotation],
    image_size: Size,
) -> SimilarityMatrix:
    """Return the IoU of rasterized regions, or 0 for a detection that cannot reach IoU 0.5."""
    regions = [_rasterize_object(annotation, image_size) for annotation in objects]
    crowd_flags = [annotation.is_crowd for annotation in objects]
    # Rasterization dominates the time, so a detection is skipped unless the intersection of its
    # rect with an object's bounding box is at least half of that object's area.
    rects, region_boxes = stack_rects(detections), pycocotools.mask.toBbox(regions)
    # With the crowd flag set, `iou` returns the intersection divided by the rect's area.
    rect_fractions = pycocotools.mask.iou(rects, region_boxes, [True] * len(regions))
    intersections = rect_fractions * rects[:, 2:3] * rects[:, 3:4]
    min_intersections = [
        0 if is_crowd else pycocotools.mask.area(region) / 2
        for region, is_crowd in zip(regions, crowd_flags)
    ]
    can_match = (
        compare_classes(detections, objects)
        & (intersections > 0)
        & (intersections + 1 > min_intersections)  # One pixel of tolerance for rounding.
    )
    iou = numpy.zeros(intersections.shape)
    if rows := numpy.flatnonzero(can_match.any(axis=1)).tolist():
        detected_regions = [rasterize_detection(detections[row], image_size) for row in rows]
        iou[rows] = pycocotools.mask.iou(detected_regions, regions, crowd_flags)
    return iou
