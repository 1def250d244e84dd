"""Selection of global and per-class thresholds, on simulated detections."""

import numpy
import pytest

from yolocam.datasets.samples import Annotation
from yolocam.evaluation import Evaluator

OBJECT_BOX = (0, 0, 8, 8)
BACKGROUND_BOX = (50, 50, 8, 8)
# A simulated detection is a true positive with probability `score ** exponent`.
CALIBRATED, UNDERCONFIDENT, OVERCONFIDENT = 1, 0.3, 4
MIN_F1_IMPROVEMENT = 0.005


def evaluate_simulated_detections(*, seed, exponents, image_count):
    """Return the metrics and curves for one class per exponent. Class 0 is the most frequent."""
    rng, evaluator = numpy.random.default_rng(seed), Evaluator()
    for _ in range(image_count):
        objects, result = [], [[] for _ in exponents]
        class_ids = [0] * 6 + rng.integers(len(exponents), size=10).tolist()
        for index, class_id in enumerate(class_ids):
            box, score = (10 * index, 0, 8, 8), rng.random() ** 2
            result[class_id].append((box, score))
            if rng.random() < score ** exponents[class_id]:
                objects.append(Annotation(label=class_id, box=box))
        evaluator.add_image(objects, result)
    return evaluator.compute_metrics()


def evaluate_miscalibrated_class(*, seed, exponent):
    """Simulate class 0 with `exponent`, and three calibrated classes."""
    exponents = [exponent, CALIBRATED, CALIBRATED, CALIBRATED]
    return evaluate_simulated_detections(seed=seed, exponents=exponents, image_count=300)


def get_class_thresholds(metrics):
    return {row["class"]: row["threshold"] for row in metrics["classes"]}


def compute_f1(class_thresholds, curves):
    detection_count = true_positive_count = 0
    for class_id, threshold in class_thresholds.items():
        cutoff = curves[class_id].count_detections_above(threshold)
        detection_count += cutoff
        true_positive_count += curves[class_id].is_true_positive[:cutoff].sum()
    return 2 * true_positive_count / (detection_count + curves[None].object_count)


def test_calibrated_classes_with_few_objects_keep_global_threshold():
    metrics, _ = evaluate_simulated_detections(seed=1, exponents=[CALIBRATED] * 40, image_count=40)
    assert set(get_class_thresholds(metrics).values()) == {metrics["threshold"]}


def test_overconfident_class_gets_higher_threshold():
    metrics, _ = evaluate_miscalibrated_class(seed=1, exponent=OVERCONFIDENT)
    thresholds = get_class_thresholds(metrics)
    assert thresholds[0] > thresholds[1]


def test_underconfident_class_gets_lower_threshold():
    metrics, _ = evaluate_miscalibrated_class(seed=1, exponent=UNDERCONFIDENT)
    thresholds = get_class_thresholds(metrics)
    assert thresholds[0] < thresholds[1]


@pytest.mark.parametrize("exponent", [UNDERCONFIDENT, OVERCONFIDENT])
def test_class_thresholds_improve_f1_on_held_out_detections(exponent):
    metrics, _ = evaluate_miscalibrated_class(seed=1, exponent=exponent)
    _, held_out_curves = evaluate_miscalibrated_class(seed=2, exponent=exponent)
    class_thresholds = get_class_thresholds(metrics)
    global_f1 = compute_f1(dict.fromkeys(class_thresholds, metrics["threshold"]), held_out_curves)
    assert compute_f1(class_thresholds, held_out_curves) > global_f1 + MIN_F1_IMPROVEMENT


def test_one_image_cannot_determine_class_threshold():
    evaluator = Evaluator()
    result = [[(OBJECT_BOX, 0.8), (BACKGROUND_BOX, 0.2), (BACKGROUND_BOX, 0.2)]]
    for _ in range(100):
        evaluator.add_image([Annotation(label=0, box=OBJECT_BOX)], result)
    dense_boxes = [(10 * index, 0, 8, 8) for index in range(50)]
    dense_result = [[], [(box, 0.1) for box in dense_boxes]]
    evaluator.add_image([Annotation(label=1, box=box) for box in dense_boxes], dense_result)
    metrics, _ = evaluator.compute_metrics()
    assert get_class_thresholds(metrics) == {0: 0.5, 1: 0.5}


@pytest.mark.parametrize(("are_duplicates", "expected_threshold_count"), [(True, 1), (False, 2)])
def test_class_thresholds_exclude_duplicate_images(are_duplicates, expected_threshold_count):
    objects = [Annotation(label=0, box=OBJECT_BOX), Annotation(label=1, box=OBJECT_BOX)]
    false_positives = [(BACKGROUND_BOX, score) for score in (0.5, 0.4, 0.3)]
    result = [[(OBJECT_BOX, 0.9), *false_positives], [(OBJECT_BOX, 0.2)]]
    evaluator = Evaluator()
    for index in range(30):
        evaluator.add_image(objects, result, is_duplicate=are_duplicates and index > 0)
    metrics, _ = evaluator.compute_metrics()
    assert len(set(get_class_thresholds(metrics).values())) == expected_threshold_count
