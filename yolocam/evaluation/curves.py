"""Average precision and precision-recall curves, computed from matched detections."""

from dataclasses import dataclass
from typing import Self

import numpy
from numpy.typing import NDArray

from yolocam.evaluation.matching import IOU_THRESHOLDS, Matches

type FloatArray = NDArray[numpy.float64]

_RECALL_POINTS = numpy.linspace(0, 1, 101)
_IOU_50_INDEX = 0  # The index of 0.5 in IOU_THRESHOLDS.


def _extract_bit(bit_masks: NDArray[numpy.uint16], bit_index: int) -> NDArray[numpy.bool_]:
    return (bit_masks & (1 << bit_index)).astype(bool)


def compute_average_precisions(matches: Matches, object_count: int) -> list[float]:
    """Return COCO's 101-point interpolated AP at each IoU threshold.

    `matches` must be sorted by descending score.
    """
    average_precisions = []
    for iou_index in range(len(IOU_THRESHOLDS)):
        is_counted = ~_extract_bit(matches["ignored"], iou_index)
        is_true_positive = _extract_bit(matches["true_positive"], iou_index)[is_counted]
        ranks = numpy.flatnonzero(is_true_positive) + 1
        true_positive_counts = numpy.arange(1, len(ranks) + 1)
        recalls = true_positive_counts / object_count
        precisions = numpy.append(true_positive_counts / ranks, 0)  # 0 beyond the maximum recall.
        # Interpolated precision is the maximum precision at the same or a higher recall.
        interpolated = numpy.maximum.accumulate(precisions[::-1])[::-1]
        sampled = interpolated[numpy.searchsorted(recalls, _RECALL_POINTS)]
        average_precisions.append(float(sampled.mean()))
    return average_precisions


@dataclass
class Curve:
    """Precision, recall and F1 at IoU 0.5, as functions of the score threshold.

    Attributes:
        object_count: The number of ground-truth objects.
        scores: The score of each detection that is not ignored, in descending order.
        is_true_positive: For each of `scores`, whether the detection matched an object.
        image_indices: For each of `scores`, the index of the detection's image.
        cutoffs: Each positive number of detections that a threshold can keep, in ascending order.
            No threshold separates equal scores.
    """

    object_count: int
    scores: FloatArray
    is_true_positive: NDArray[numpy.bool_]
    image_indices: NDArray[numpy.int32]
    cutoffs: NDArray[numpy.intp]

    @classmethod
    def from_matches(cls, matches: Matches, object_count: int) -> Self:
        """Create a curve from `matches`, which must be sorted by descending score."""
        is_counted = ~_extract_bit(matches["ignored"], _IOU_50_INDEX)
        scores = matches["score"][is_counted].astype(float)
        return cls(
            object_count,
            scores,
            is_true_positive=_extract_bit(matches["true_positive"], _IOU_50_INDEX)[is_counted],
            image_indices=matches["image_index"][is_counted],
            cutoffs=numpy.flatnonzero(numpy.diff(scores, append=-1)) + 1,
        )

    def count_detections_above(self, threshold: float) -> int:
        return int(numpy.count_nonzero(self.scores > threshold))

    def compute_points(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return precision, recall and F1 at each of `cutoffs`."""
        true_positive_counts = self.is_true_positive.cumsum()[self.cutoffs - 1]
        return (
            true_positive_counts / self.cutoffs,
            true_positive_counts / self.object_count,
            2 * true_positive_counts / (self.cutoffs + self.object_count),
        )

    def compute_metrics_at(self, threshold: float) -> dict[str, float]:
        """Return precision, recall and F1 of the detections with a score above `threshold`."""
        detection_count = self.count_detections_above(threshold)
        true_positive_count = int(self.is_true_positive[:detection_count].sum())
        return {
            "precision": round(true_positive_count / max(detection_count, 1), 6),
            "recall": round(true_positive_count / self.object_count, 6),
            "f1": round(2 * true_positive_count / (detection_count + self.object_count), 6),
        }
