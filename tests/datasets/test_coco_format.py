"""Parsing and validating COCO JSON."""

from pathlib import Path

import numpy
import pycocotools.mask
import pytest
from dataset_builders import (
    COCO_HEIGHT,
    COCO_WIDTH,
    MODEL_LABELS,
    create_coco_document,
    load_class_ids,
    load_dataset,
    raises_command_error,
    write_coco_dataset,
    write_coco_document,
    write_files,
)

MASK_SHAPE = [COCO_HEIGHT, COCO_WIDTH]
MASK = numpy.asfortranarray(numpy.random.default_rng(0).random(MASK_SHAPE) < 0.02, numpy.uint8)
MASK_RLE = pycocotools.mask.encode(MASK)
MASK_TRANSITIONS = numpy.flatnonzero(numpy.diff(MASK.ravel("F"))) + 1
MASK_COUNTS = [
    pytest.param(MASK_RLE["counts"].decode(), id="compressed"),
    pytest.param(
        numpy.diff(MASK_TRANSITIONS, prepend=0, append=MASK.size).tolist(), id="uncompressed"
    ),
]


def test_roboflow_parent_category_is_not_a_class():
    document = create_coco_document(MODEL_LABELS)
    for category in document["categories"]:
        category["supercategory"] = "pets"
    document["categories"].insert(0, {"id": 0, "name": "pets", "supercategory": "none"})
    write_coco_document(document)
    assert load_class_ids("coco.json", model_labels=[], class_count=2) == {"a": [0, 1]}


def test_duplicate_image_ids_are_rejected():
    document = create_coco_document(MODEL_LABELS, file_names=["a.jpg", "b.jpg"])
    document["images"][1]["id"] = 0
    write_coco_document(document)
    with raises_command_error("a.jpg and b.jpg", "id 0"):
        load_dataset("coco.json")


def test_duplicate_category_ids_are_rejected():
    document = create_coco_document(MODEL_LABELS)
    document["categories"][1]["id"] = 1
    write_coco_document(document)
    with raises_command_error("'cat' and 'dog'", "id 1"):
        load_dataset("coco.json")


def test_images_that_resolve_to_one_file_are_rejected():
    write_coco_dataset(MODEL_LABELS, file_names=["/day/a.jpg", "/night/a.jpg"])
    with raises_command_error("images 0 and 1", "a.jpg"):
        load_dataset("coco.json")


@pytest.mark.parametrize("key", ["image_id", "category_id"])
def test_annotation_with_unknown_id_is_rejected(key):
    write_coco_dataset(["cat"], **{key: 99})
    with raises_command_error("annotation 0", f"`{key}` 99"):
        load_dataset("coco.json")


@pytest.mark.parametrize(
    "file_name",
    ["/home/me/day/a.jpg", "D:\\set\\day\\a.jpg", "../x/day/a.jpg", "{cwd}/day/a.jpg"],
)
def test_file_name_is_relocated_to_image_directory(file_name):
    write_coco_dataset(MODEL_LABELS, file_names=[file_name.format(cwd=Path.cwd())])
    write_files({"moved/day/a.jpg": "", "moved/a.jpg": "", "day/a.jpg": ""})
    dataset = load_dataset("coco.json", image_directory=Path("moved"))
    assert dataset.samples[0].path == Path("moved/day/a.jpg")


@pytest.mark.parametrize(
    ("bbox", "expected_fragments"),
    [
        ([0.1, 0.2, 0.3, 0.4], ["from 0 to 1"]),
        ([60, 50, 90, 70], ["two corners"]),
        ([10, 10, 20, 20, 0.3], ["annotation 0", "bbox"]),
        ([30, 30, -10, 10], ["annotation 0", "bbox"]),
        ([10, 10, float("nan"), 10], ["annotation 0", "finite"]),
    ],
    ids=["normalized", "corners", "five values", "negative width", "nan"],
)
def test_invalid_bbox_is_rejected(bbox, expected_fragments):
    class_names = ["a", "b", "c"]
    write_coco_dataset(class_names, bbox=bbox)
    with raises_command_error(*expected_fragments):
        load_dataset("coco.json", model_labels=class_names)


@pytest.mark.parametrize("counts", MASK_COUNTS)
def test_run_length_mask_is_parsed(counts):
    write_coco_dataset(["cat"], segmentation={"size": MASK_SHAPE, "counts": counts})
    (annotation,) = load_dataset("coco.json", task="segment").iter_objects()
    assert annotation.rle == MASK_RLE


@pytest.mark.parametrize("counts", MASK_COUNTS)
def test_truncated_run_length_mask_is_rejected(counts):
    write_coco_dataset(["cat"], segmentation={"size": MASK_SHAPE, "counts": counts[:-4]})
    with raises_command_error("annotation 0", f"{COCO_WIDTH} x {COCO_HEIGHT}"):
        load_dataset("coco.json", task="segment")


def test_cvat_rotation_rotates_box_clockwise():
    write_coco_dataset(["cat"], bbox=[10, 20, 30, 40], attributes={"rotation": 90})
    (annotation,) = load_dataset("coco.json", task="obb").iter_objects()
    rotated_top_left = annotation.polygons[0][0]
    assert annotation.box == pytest.approx((5, 25, 40, 30))
    assert rotated_top_left == pytest.approx((45, 25))
