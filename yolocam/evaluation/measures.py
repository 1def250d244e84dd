"""The measures that can be evaluated (boxes, keypoints, masks, oriented boxes), by model task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy

from yolocam.datasets.samples import Annotation, Dataset, Size
from yolocam.evaluation import similarity
from yolocam.evaluation.similarity import Detection, SimilarityMatrix

# The standard deviation of COCO's annotators for each keypoint, relative to the person's size.
_COCO_SIGMAS = (
    0.026, 0.025, 0.025, 0.035, 0.035, 0.079, 0.079, 0.072, 0.072,
    0.062, 0.062, 0.107, 0.107, 0.087, 0.087, 0.089, 0.089,
)  # fmt: skip


class MissingGroundTruthError(Exception):
    """The dataset has no usable ground truth for the model's keypoints, masks or oriented boxes."""


@dataclass(frozen=True)
class Measure:
    """A way of comparing detections with objects.

    Attributes:
        name: The title of the measure in the report.
        compute_similarity: Returns values from 0 to 1, given detections, objects and image size.
        has_ground_truth: Returns whether an object has the data that this measure compares.
    """

    name: str
    compute_similarity: Callable[
        [Sequence[Detection], Sequence[Annotation], Size], SimilarityMatrix
    ]
    has_ground_truth: Callable[[Annotation], bool] = lambda annotation: True

    def is_evaluated(self, annotation: Annotation) -> bool:
        """Return whether the object counts in the metrics. If not, its matches are ignored."""
        return not annotation.is_crowd and self.has_ground_truth(annotation)


BOXES = Measure("boxes", similarity.compute_box_iou)
_MASKS = Measure(
    "masks",
    partial(similarity.compute_region_iou, similarity.rasterize_mask),
    has_ground_truth=lambda annotation: bool(annotation.rle or annotation.polygons),
)
_ORIENTED_BOXES = Measure(
    "oriented boxes", partial(similarity.compute_region_iou, similarity.rasterize_oriented_box)
)


def _is_oriented_box(annotation: Annotation) -> bool:
    """Return whether the object is one quadrilateral, or only an axis-aligned box."""
    # Vertices are deduplicated because some tools close a polygon by repeating the first one.
    vertex_counts = [len(numpy.unique(polygon, axis=0)) for polygon in annotation.polygons]
    return not annotation.rle and vertex_counts in ([], [4])


def _create_keypoint_measure(dataset: Dataset, keypoint_count: int) -> Measure:
    dataset_counts = {
        len(annotation.keypoints)
        for annotation in dataset.iter_objects()
        if annotation.keypoints is not None
    }
    if mismatched_counts := dataset_counts - {keypoint_count}:
        raise MissingGroundTruthError(
            f"the model has {keypoint_count} keypoints, "
            f"but the dataset has {max(mismatched_counts)}"
        )
    sigmas = dataset.keypoint_sigmas
    if not sigmas:
        is_coco_skeleton = keypoint_count == len(_COCO_SIGMAS)
        sigmas = _COCO_SIGMAS if is_coco_skeleton else (1 / keypoint_count,) * keypoint_count
    if len(sigmas) != keypoint_count:
        raise MissingGroundTruthError(
            f"the model has {keypoint_count} keypoints, "
            f"but `kpt_oks_sigmas` has {len(sigmas)} values"
        )
    return Measure(
        "keypoints", partial(similarity.compute_oks, sigmas), similarity.has_labelled_keypoints
    )


def select_measure(task: str, dataset: Dataset, keypoint_count: int = 0) -> Measure | None:
    """Return the measure that `task` adds to `BOXES`, or None if it outputs only boxes.

    Raises `MissingGroundTruthError`, with the reason, if `dataset` cannot evaluate the measure.
    """
    objects = [annotation for annotation in dataset.iter_objects() if not annotation.is_crowd]
    if task == "obb":
        has_polygons = any(annotation.polygons for annotation in objects)
        if not has_polygons or not all(map(_is_oriented_box, objects)):
            raise MissingGroundTruthError(
                "the dataset's objects are not oriented boxes with four corners"
            )
        return _ORIENTED_BOXES
    if task not in ("pose", "segment"):
        return None
    measure = _create_keypoint_measure(dataset, keypoint_count) if task == "pose" else _MASKS
    if not any(map(measure.has_ground_truth, objects)):
        raise MissingGroundTruthError(f"the dataset has no {measure.name}")
    return measure
