"""`yolocam eval`: measure accuracy on a labelled dataset, and recommend thresholds."""

import argparse
import json
import sys

import numpy
from tqdm import tqdm

from ml.postprocessing.yolov8 import YoloV8
from yolocam import datasets
from yolocam.boards import requirements
from yolocam.cli import eval_report
from yolocam.cli.detector_options import create_detector, get_decoding_options
from yolocam.datasets.samples import Dataset
from yolocam.errors import CommandError, print_message
from yolocam.evaluation import Evaluator, Metrics, measures
from yolocam.evaluation.conventions import ConventionChecker
from yolocam.evaluation.curves import Curve
from yolocam.evaluation.duplicates import DuplicateDetector
from yolocam.media import images
from yolocam.model.detector import Detector, ModelFile

_MIN_RELIABLE_OBJECT_COUNT = 50
_DEFAULT_NMS_THRESHOLD = 0.1  # The post-processor's `nms_threshold` if only `nms_sigma` is given.
_ACCURACY_KEYS = ("class", "objects", "mAP", "mAP50")


def _create_evaluators(dataset: Dataset, task: str, keypoint_count: int) -> list[Evaluator]:
    """Return the box evaluator, then one for keypoints, masks or oriented boxes if labelled."""
    evaluators = [Evaluator(measures.BOXES, dataset.names)]
    try:
        if measure := measures.select_measure(task, dataset, keypoint_count):
            evaluators.append(Evaluator(measure, dataset.names))
    except measures.MissingGroundTruthError as reason:
        dataset.notes.append(f"only axis-aligned boxes are evaluated: {reason}")
    return evaluators


def _add_object_count_notes(dataset: Dataset, max_detections: int) -> None:
    if crowded_image_count := sum(len(sample.objects) > max_detections for sample in dataset):
        dataset.notes.append(
            f"{crowded_image_count} image(s) have more than {max_detections} objects, so some "
            "cannot be detected: increase --max-detections"
        )
    object_count = sum(not annotation.is_crowd for annotation in dataset.iter_objects())
    if object_count < _MIN_RELIABLE_OBJECT_COUNT:
        dataset.notes.append(
            f"with only {object_count} object(s), the metrics and thresholds are imprecise"
        )


def _evaluate_dataset(
    detector: Detector, postprocessor: YoloV8, dataset: Dataset, evaluators: list[Evaluator]
) -> None:
    """Add each readable image's detections to `evaluators`, and any warnings to `dataset.notes`."""
    duplicates = DuplicateDetector()
    conventions = ConventionChecker(is_yolo=dataset.samples[0].is_normalized)
    for sample in tqdm(dataset.samples, unit="image", file=sys.stderr):
        try:
            image = images.load_image(sample.path)
            size = image.width(), image.height()
            annotations = sample.get_objects_in_pixels(*size)
        except CommandError as error:
            tqdm.write(f"yolocam: {error}", file=sys.stderr)
            continue
        result = detector.predict(image, postprocessor)
        is_duplicate = duplicates.register_image(numpy.asarray(image.to_ndarray("B")), annotations)
        for evaluator in evaluators:
            evaluator.add_image(annotations, result, size, is_duplicate=is_duplicate)
        if annotations and not is_duplicate:
            orientation = images.read_exif_orientation(sample.path)
            conventions.add_image(sample.path.name, annotations, result, size, orientation)
    if not all(evaluator.object_counts for evaluator in evaluators):
        raise CommandError(f"{dataset.source}: none of the labelled images could be used")
    dataset.notes += conventions.validate_labels(dataset.source)
    if duplicates.duplicate_count:
        dataset.notes.append(
            f"{duplicates.duplicate_count} image(s) duplicate another: they count in the metrics, "
            "but not towards per-class thresholds"
        )
    if skipped_count := len(dataset.samples) - evaluators[0].image_count:
        dataset.notes.append(
            f"{skipped_count} image(s) could not be used, and are excluded from the metrics"
        )


def _compute_box_metrics(
    evaluator: Evaluator, arguments: argparse.Namespace, class_count: int
) -> tuple[Metrics, dict[int | None, Curve]]:
    """Return the box metrics, with a recommended threshold for each class, and their curves."""
    threshold = arguments.threshold
    decoding_thresholds = (
        list(threshold) if isinstance(threshold, tuple) else [threshold] * max(class_count, 1)
    )
    uses_soft_nms = arguments.nms_threshold is not None or arguments.nms_sigma is not None
    metrics, curves = evaluator.compute_metrics(
        min(decoding_thresholds), by_class=not uses_soft_nms
    )
    overall_threshold = metrics["threshold"]
    class_thresholds = {row["class"]: row["threshold"] for row in metrics["classes"]}
    # The dataset may have class IDs at or above `class_count`, which can be unknown (0).
    missing_count = max(evaluator.classes or class_thresholds) + 1 - len(decoding_thresholds)
    decoding_thresholds += decoding_thresholds[:1] * missing_count
    # No score below a class's decoding threshold was evaluated, so none is recommended.
    metrics["thresholds"] = [
        max(class_thresholds.get(class_id, overall_threshold) or 0, minimum)
        for class_id, minimum in enumerate(decoding_thresholds)
    ]
    metrics["given"] = {"threshold": threshold} | curves[None].compute_metrics_at(-1)
    if uses_soft_nms and overall_threshold is not None:
        # The curves use the scores after Soft-NMS, as `nms_threshold` does; `threshold` does not.
        nms_threshold = (
            _DEFAULT_NMS_THRESHOLD if arguments.nms_threshold is None else arguments.nms_threshold
        )
        metrics["soft_nms"] = {"nms_threshold": max(overall_threshold, nms_threshold)}
        if arguments.nms_sigma is not None:
            metrics["soft_nms"]["nms_sigma"] = arguments.nms_sigma
    return metrics, curves


def _select_accuracy_keys(metrics: Metrics) -> Metrics:
    return {key: metrics[key] for key in _ACCURACY_KEYS if key in metrics}


def _compute_task_metrics(evaluator: Evaluator) -> Metrics:
    """Return the mAP of keypoints, masks or oriented boxes, overall and for each class."""
    metrics, _ = evaluator.compute_metrics()
    class_rows = [_select_accuracy_keys(row) for row in metrics["classes"]]
    return _select_accuracy_keys(metrics) | {"classes": class_rows}


def main(arguments: argparse.Namespace) -> int:
    model_file = ModelFile(arguments.model)
    detector = create_detector(model_file, arguments)
    options = get_decoding_options(model_file, arguments)
    postprocessor = detector.create_postprocessor(**options)
    class_count = detector.layout.class_count
    kpt_shape = getattr(postprocessor, "kpt_shape", None)
    dataset = datasets.load_dataset(
        arguments.dataset,
        arguments.images,
        model_file.labels,
        class_count,
        task=detector.task,
        kpt_shape=kpt_shape,
        split=arguments.split,
        renames=dict(arguments.rename),
        selected_classes=set(options["classes"]) if "classes" in options else None,
    )
    evaluators = _create_evaluators(dataset, detector.task, kpt_shape[0] if kpt_shape else 0)
    if arguments.plot:
        eval_report.prepare_plot(arguments.plot, model_file.path, dataset)
    _add_object_count_notes(dataset, postprocessor.max_detections)
    requirements.warn_if_desktop_only(model_file.path)

    for note in dataset.notes:
        print_message(note)
    printed_note_count = len(dataset.notes)
    _evaluate_dataset(detector, postprocessor, dataset, evaluators)
    for note in dataset.notes[printed_note_count:]:
        print_message(note)

    box_evaluator, *task_evaluators = evaluators
    metrics, curves = _compute_box_metrics(box_evaluator, arguments, class_count)
    task_metrics = {
        evaluator.measure.name.replace(" ", "_"): _compute_task_metrics(evaluator)
        for evaluator in task_evaluators
    }
    for table in (metrics, *task_metrics.values()):
        for row in table["classes"]:
            row["name"] = dataset.names[row["class"]]
    metrics |= task_metrics | {"dataset": dataset.source, "notes": dataset.notes}
    if arguments.json:
        print(json.dumps(metrics, indent=1))
    else:
        eval_report.print_metrics(
            metrics, list(task_metrics), detector.postprocessor_name, postprocessor.vote
        )
    if arguments.plot:
        eval_report.write_plot(curves, dataset.names, arguments.plot)
    return int(box_evaluator.image_count < len(dataset.samples))
