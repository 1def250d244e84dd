"""COCO's greedy matching of one image's detections to its ground-truth objects."""

import bisect
from collections.abc import Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from yolocam.datasets.samples import Annotation, Size
from yolocam.evaluation.measures import Measure
from yolocam.evaluation.similarity import Detection, compare_classes

# COCO matches independently at each of these IoU or OKS thresholds.
IOU_THRESHOLDS = numpy.linspace(0.5, 0.95, 10).tolist()

# One record per detection. `true_positive` and `ignored` are bit masks, in which bit n is for
# IOU_THRESHOLDS[n]. A detection with neither bit set is a false positive at that threshold.
MATCH_DTYPE = numpy.dtype(
    [
        ("score", "f4"),
        ("class_id", "i4"),
        ("image_index", "i4"),
        ("true_positive", "u2"),
        ("ignored", "u2"),
    ]
)
type Matches = NDArray[Any]  # Of MATCH_DTYPE.

_BATCH_SIZE = 512  # Detections per similarity matrix, which bounds memory for a crowded image.


def _find_candidates(
    measure: Measure,
    detections: Sequence[Detection],
    objects: Sequence[Annotation],
    image_size: Size,
) -> dict[int, list[tuple[float, int]]]:
    """Map detection indices, in ascending order, to `(similarity, object index)` pairs.

    A pair is included if the classes are equal and the similarity reaches the lowest threshold.
    """
    object_classes = {annotation.label for annotation in objects}
    indices = [
        index for index, detection in enumerate(detections) if detection[2] in object_classes
    ]
    candidates: dict[int, list[tuple[float, int]]] = {}
    for start in range(0, len(indices), _BATCH_SIZE):
        batch_indices = indices[start : start + _BATCH_SIZE]
        batch = [detections[index] for index in batch_indices]
        similarities = measure.compute_similarity(batch, objects, image_size)
        is_candidate = (similarities >= IOU_THRESHOLDS[0]) & compare_classes(batch, objects)
        positions = numpy.argwhere(is_candidate).tolist()
        for (row, object_index), similarity in zip(positions, similarities[is_candidate].tolist()):
            candidates.setdefault(batch_indices[row], []).append((similarity, object_index))
    return candidates


def match_detections(
    measure: Measure,
    detections: Sequence[Detection],
    objects: Sequence[Annotation],
    image_size: Size,
    image_index: int,
) -> Matches:
    """Return a record for each of `detections`, which must be sorted by descending score.

    At each threshold, a detection is assigned to the most similar unmatched object, with evaluated
    objects taking precedence over ignored ones. A crowd region can match any number of detections.
    """
    matches = numpy.zeros(len(detections), MATCH_DTYPE)
    matches["score"] = [detection[1] for detection in detections]
    matches["class_id"] = [detection[2] for detection in detections]
    matches["image_index"] = image_index
    is_evaluated = [measure.is_evaluated(annotation) for annotation in objects]
    matched_bits = [0] * len(objects)  # The thresholds at which each object is already matched.
    for index, candidates in _find_candidates(measure, detections, objects, image_size).items():
        true_positive_bits = ignored_bits = 0
        candidates.sort(key=lambda pair: (is_evaluated[pair[1]], pair), reverse=True)
        for similarity, object_index in candidates:
            eligible_bits = (1 << bisect.bisect(IOU_THRESHOLDS, similarity)) - 1
            unavailable_bits = matched_bits[object_index] | true_positive_bits | ignored_bits
            new_bits = eligible_bits & ~unavailable_bits
            if not objects[object_index].is_crowd:
                matched_bits[object_index] |= new_bits
            if is_evaluated[object_index]:
                true_positive_bits |= new_bits
            else:
                ignored_bits |= new_bits
        matches["true_positive"][index] = true_positive_bits
        matches["ignored"][index] = ignored_bits
    return matches
