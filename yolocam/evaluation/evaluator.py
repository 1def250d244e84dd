"""Accumulation of matches over a dataset, and the metrics computed from them."""

from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any

import numpy

import ml
from yolocam.datasets.samples import Annotation, Size
from yolocam.evaluation.curves import Curve, compute_average_precisions
from yolocam.evaluation.matching import MATCH_DTYPE, match_detections
from yolocam.evaluation.measures import BOXES, Measure
from yolocam.evaluation.thresholds import select_class_threshold, select_global_threshold

type Metrics = dict[str, Any]  # Metrics, with the keys of `yolocam eval --json`.


class Evaluator:
    """Computes COCO metrics for one measure.

    Each image is matched when it is added, so only a 16-byte record per detection is retained.

    Attributes:
        classes: The class ids whose detections are evaluated, or None for all.
        image_count: The number of images added.
        object_counts: The number of evaluated ground-truth objects, by class id.
    """

    def __init__(self, measure: Measure = BOXES, classes: Collection[int] | None = None) -> None:
        self.measure = measure
        self.classes = classes
        self.image_count = 0
        self.object_counts: Counter[int] = Counter()
        self._match_buffer = bytearray()
        self._duplicate_indices: list[int] = []

    def add_image(
        self,
        objects: Sequence[Annotation],
        result: Any,
        image_size: Size = (0, 0),
        *,
        is_duplicate: bool = False,
    ) -> None:
        """Match a post-processor's `result` for one image to its `objects`, both in pixels.

        `image_size` is required only for masks and oriented boxes. A duplicate image counts in
        the metrics, but not in the selection of per-class thresholds.
        """
        if is_duplicate:
            self._duplicate_indices.append(self.image_count)
        detections = ml.utils.best_first(result)
        if self.classes is not None:
            detections = [detection for detection in detections if detection[2] in self.classes]
        self.object_counts.update(
            annotation.label for annotation in objects if self.measure.is_evaluated(annotation)
        )
        matches = match_detections(self.measure, detections, objects, image_size, self.image_count)
        self._match_buffer += matches.tobytes()
        self.image_count += 1

    def compute_metrics(
        self, min_score: float = 0.0, by_class: bool = True
    ) -> tuple[Metrics, dict[int | None, Curve]]:
        """Compute the metrics. At least one evaluated object must have been added.

        Args:
            min_score: The score threshold with which the detections were decoded.
            by_class: Whether a class may get its own threshold instead of the global one.

        Returns:
            The metrics, and the curves: by class id for each class that has objects, and under
            None for all classes together.
        """
        matches = numpy.frombuffer(self._match_buffer, MATCH_DTYPE)
        matches = matches[numpy.argsort(-matches["score"], kind="stable")]
        global_curve = Curve.from_matches(matches, self.object_counts.total())
        global_threshold = select_global_threshold(global_curve, min_score)
        global_metrics = global_curve.compute_metrics_at(
            min_score if global_threshold is None else global_threshold
        )

        curves: dict[int | None, Curve] = {None: global_curve}
        class_rows: list[Metrics] = []
        # The stable sort keeps each class's matches in descending order of score.
        matches = matches[numpy.argsort(matches["class_id"], kind="stable")]
        class_ids = matches["class_id"].copy()  # Contiguous, so that searchsorted does not copy it.
        for class_id, object_count in sorted(self.object_counts.items()):
            bounds = class_ids.searchsorted(numpy.array([class_id, class_id + 1], class_ids.dtype))
            class_matches = matches[slice(*bounds)]
            curves[class_id] = Curve.from_matches(class_matches, object_count)
            threshold = global_threshold
            if by_class and global_threshold is not None:
                is_duplicate = numpy.isin(class_matches["image_index"], self._duplicate_indices)
                distinct_curve = Curve.from_matches(class_matches[~is_duplicate], object_count)
                threshold = select_class_threshold(
                    distinct_curve, global_threshold, global_metrics["f1"], min_score
                )
            average_precisions = compute_average_precisions(class_matches, object_count)
            class_rows.append(
                {
                    "class": class_id,
                    "objects": object_count,
                    "mAP": fmean(average_precisions),
                    "mAP50": average_precisions[0],
                    **curves[class_id].compute_metrics_at(threshold or min_score),
                    "threshold": threshold,
                }
            )

        metrics = {
            "pictures": self.image_count,
            "objects": global_curve.object_count,
            "mAP": fmean(row["mAP"] for row in class_rows),
            "mAP50": fmean(row["mAP50"] for row in class_rows),
            **global_metrics,
            "threshold": global_threshold,
            "classes": class_rows,
        }
        return metrics, curves
