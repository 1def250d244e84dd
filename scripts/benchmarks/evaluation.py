"""Measure the time and memory of `yolocam eval`, excluding the model, on a synthetic dataset."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy

from yolocam import datasets
from yolocam.datasets.samples import Annotation
from yolocam.evaluation import Evaluator

CLASS_COUNT = 80
CLASS_NAMES = [f"class {class_id}" for class_id in range(CLASS_COUNT)]
OBJECTS_PER_IMAGE = 7
DETECTIONS_PER_IMAGE = 100
MATCHING_DETECTIONS_PER_IMAGE = 35  # These are near an object; the others are random.


def write_dataset(root: Path, image_count: int, rng: numpy.random.Generator) -> None:
    """Write a YOLO dataset with random labels. Its image files are empty."""
    (root / "data.yaml").write_text(f"val: images\nnames: {CLASS_NAMES}")
    (root / "images").mkdir()
    (root / "labels").mkdir()
    for index in range(image_count):
        (root / f"images/{index}.jpg").touch()
        class_ids = rng.integers(CLASS_COUNT, size=OBJECTS_PER_IMAGE)
        boxes = rng.uniform(0.2, 0.6, (OBJECTS_PER_IMAGE, 4))
        numpy.savetxt(root / f"labels/{index}.txt", numpy.column_stack([class_ids, boxes]), "%g")


def generate_result(
    annotations: list[Annotation], rng: numpy.random.Generator
) -> list[list[tuple[list[int], float]]]:
    """Return random detections by class, some of which are near `annotations`."""
    rects = rng.integers(20, 300, (DETECTIONS_PER_IMAGE, 4))
    class_ids = rng.integers(CLASS_COUNT, size=DETECTIONS_PER_IMAGE)
    for index in range(MATCHING_DETECTIONS_PER_IMAGE):
        annotation = annotations[index % len(annotations)]
        rects[index], class_ids[index] = rng.normal(annotation.box, 10), annotation.label
    result: list[list[tuple[list[int], float]]] = [[] for _ in CLASS_NAMES]
    for rect, class_id in zip(rects.tolist(), class_ids.tolist()):
        result[class_id].append((rect, rng.random()))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image_count", type=int, help="the number of images in the dataset")
    image_count, rng = parser.parse_args().image_count, numpy.random.default_rng(0)
    with tempfile.TemporaryDirectory() as root:
        write_dataset(Path(root), image_count, rng)
        start = time.process_time()
        dataset = datasets.load_dataset(Path(root, "data.yaml"), None, CLASS_NAMES, CLASS_COUNT)
        reading_seconds = time.process_time() - start

    evaluator, scoring_seconds = Evaluator(), 0.0
    for sample in dataset:
        annotations = sample.get_objects_in_pixels(640, 480)
        result = generate_result(annotations, rng)
        start = time.process_time()
        evaluator.add_image(annotations, result)
        scoring_seconds += time.process_time() - start
    start = time.process_time()
    evaluator.compute_metrics()
    scoring_seconds += time.process_time() - start
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # It is in KB on Linux.
    print(
        f"reading {reading_seconds:.2f} s, scoring {scoring_seconds:.2f} s, "
        f"peak memory {peak_mb:.0f} MB"
    )


if __name__ == "__main__":
    main()
