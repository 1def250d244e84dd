"""The evaluator's average precision, with pycocotools as the reference."""

import numpy
import PIL.Image
import pycocotools.mask
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from yolocam.datasets.samples import Annotation, Dataset, Sample
from yolocam.evaluation import Evaluator, measures

IMAGE_SIZE = WIDTH, HEIGHT = 48, 32
IMAGE_COUNT = 25
CLASS_COUNT = 3  # The last class has detections but no objects.
KEYPOINT_COUNT = 17
GRID_STRIDE = 4
DIAGONAL_CORNERS = numpy.array([(0, 90), (90, 0), (100, 10), (10, 100)], float)
MIRRORED_CORNERS = DIAGONAL_CORNERS * (-1, 1) + (100, 0)  # With the same bounding box.


def generate_rect(rng):
    """Align to a coarse grid, so that some IoUs are equal to each other or to a threshold."""
    x, y = (GRID_STRIDE * rng.integers(0, 3, size=2)).tolist()
    width = GRID_STRIDE * int(rng.integers(5, 11))
    height = GRID_STRIDE * int(rng.integers(4, 9))
    return x, y, width, min(height, HEIGHT - y)


def generate_annotation(rng, mean_pose):
    x, y, w, h = box = generate_rect(rng)
    visibilities = rng.integers(0, 3, size=KEYPOINT_COUNT) * (rng.random() > 0.2)
    return Annotation(
        label=int(rng.integers(CLASS_COUNT - 1)),
        box=box,
        is_crowd=rng.random() < 0.15,
        area=w * h,
        keypoints=numpy.column_stack([mean_pose + rng.normal(0, 1, mean_pose.shape), visibilities]),
        polygons=(numpy.array([(x, y), (x + w, y), (x + w, y + h), (x + 4, y + h)], float),),
    )


def generate_detection(rng, task, mean_pose):
    """Return a rect, its keypoints or mask, and the equivalent fields of a COCO result."""
    rect = generate_rect(rng)
    if task == "pose":
        points = mean_pose + rng.normal(0, 1.5, mean_pose.shape)
        keypoints = numpy.column_stack([points, numpy.ones(KEYPOINT_COUNT)])
        return rect, keypoints, {"keypoints": keypoints.ravel().tolist()}
    if task == "segment":
        mask = numpy.uint8(255) * (rng.random((5, 6)) < 0.9)
        canvas = PIL.Image.new("L", IMAGE_SIZE)
        canvas.paste(PIL.Image.fromarray(mask).resize(rect[2:], PIL.Image.BILINEAR), rect[:2])
        binary_mask = numpy.asfortranarray(numpy.asarray(canvas) > 127, numpy.uint8)
        return rect, mask, {"segmentation": pycocotools.mask.encode(binary_mask)}
    return rect, None, {"bbox": list(rect)}


def generate_result(rng, task, mean_pose, image_id):
    """Return a post-processor's result with tied scores, and the equivalent COCO results."""
    result, coco_results = [[] for _ in range(CLASS_COUNT)], []
    scores = rng.integers(1, 16, size=rng.integers(12)) / 16
    for score in sorted(scores, reverse=True):
        class_id = int(rng.integers(CLASS_COUNT))
        rect, payload, fields = generate_detection(rng, task, mean_pose)
        result[class_id].append((rect, score, payload))
        coco_results.append(
            {"image_id": image_id, "category_id": class_id, "score": score} | fields
        )
    return result, coco_results


def convert_to_coco(annotation, image_id):
    return {
        "image_id": image_id,
        "category_id": annotation.label,
        "bbox": list(annotation.box),
        "iscrowd": int(annotation.is_crowd),
        "area": annotation.area,
        "keypoints": annotation.keypoints.ravel().tolist(),
        "num_keypoints": int((annotation.keypoints[:, 2] > 0).sum()),
        "segmentation": [annotation.polygons[0].ravel().tolist()],
    }


def compute_reference_metrics(samples, coco_results, iou_type):
    """Return pycocotools' mAP and mAP50."""
    annotations = [
        convert_to_coco(annotation, image_id)
        for image_id, sample in enumerate(samples)
        for annotation in sample.objects
    ]
    ground_truth = COCO()
    ground_truth.dataset = {
        "info": {},
        "images": [{"id": index, "width": WIDTH, "height": HEIGHT} for index in range(IMAGE_COUNT)],
        "categories": [{"id": class_id} for class_id in range(CLASS_COUNT)],
        "annotations": [entry | {"id": index} for index, entry in enumerate(annotations, 1)],
    }
    ground_truth.createIndex()
    reference = COCOeval(ground_truth, ground_truth.loadRes(coco_results), iou_type)
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    return reference.stats[:2]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("task", "iou_type"), [("detect", "bbox"), ("pose", "keypoints"), ("segment", "segm")]
)
def test_average_precision_equals_pycocotools(task, iou_type, seed):
    rng = numpy.random.default_rng(seed)
    mean_pose = rng.uniform(0, HEIGHT, (KEYPOINT_COUNT, 2))
    samples = [
        Sample(
            path=None,
            size=IMAGE_SIZE,
            objects=[generate_annotation(rng, mean_pose) for _ in range(rng.integers(6))],
        )
        for _ in range(IMAGE_COUNT)
    ]
    dataset = Dataset(source="", samples=samples, names={})
    evaluator = Evaluator(measures.select_measure(task, dataset, KEYPOINT_COUNT) or measures.BOXES)
    all_coco_results = []
    for image_id, sample in enumerate(samples):
        result, coco_results = generate_result(rng, task, mean_pose, image_id)
        evaluator.add_image(sample.objects, result, image_size=IMAGE_SIZE)
        all_coco_results += coco_results

    metrics, _ = evaluator.compute_metrics()
    expected = compute_reference_metrics(samples, all_coco_results, iou_type)
    assert [metrics["mAP"], metrics["mAP50"]] == pytest.approx(expected)
    assert metrics["mAP"] > 0.01  # Equality would be trivial without any match.


def test_detections_per_image_are_not_limited():
    """600 exceeds both pycocotools' limit of 100 and the evaluator's batch size."""
    boxes = [(10 * column, 10 * row, 8, 8) for row in range(20) for column in range(30)]
    evaluator = Evaluator()
    evaluator.add_image(
        [Annotation(label=0, box=box) for box in boxes], [[(box, 0.5) for box in boxes]]
    )
    metrics, _ = evaluator.compute_metrics()
    assert metrics["mAP"] == 1


@pytest.mark.parametrize(
    ("detected_corners", "expected_map"),
    [(DIAGONAL_CORNERS, 1), (MIRRORED_CORNERS, 0)],
    ids=["same", "mirrored"],
)
def test_oriented_boxes_are_matched_by_polygon_iou(detected_corners, expected_map):
    bounding_box = (0, 0, 100, 100)
    objects = [Annotation(label=0, box=bounding_box, polygons=(DIAGONAL_CORNERS,))]
    dataset = Dataset(source="", samples=[Sample(path=None, size=None, objects=objects)], names={})
    evaluator = Evaluator(measures.select_measure("obb", dataset))
    evaluator.add_image(objects, [[(bounding_box, 0.9, detected_corners)]], image_size=(100, 100))
    metrics, _ = evaluator.compute_metrics()
    assert metrics["mAP"] == expected_map
