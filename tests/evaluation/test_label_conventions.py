"""`yolocam eval` on labels in another coordinate convention."""

import json
import shutil
from pathlib import Path

import numpy
import PIL.ExifTags
import PIL.Image
import pytest

BUS_IMAGE_SIZE = (810, 1080)
PADDED_SIZE = (1200, 1800)
# The three unoccluded people in bus.jpg, as normalized corners.
PERSON_CORNERS = [(0.06, 0.37, 0.30, 0.84), (0.27, 0.375, 0.43, 0.80), (0.83, 0.36, 1.0, 0.81)]
Transpose = PIL.Image.Transpose
UPRIGHT_TO_STORED = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_90,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_270,
}


def write_labels(label_format, boxes, size):
    """Write pixel corners as labels for a.jpg, and return the dataset's path."""
    if label_format == "yolo":
        rows = [((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1) for x1, y1, x2, y2 in boxes]
        numpy.savetxt("a.txt", [(0, *numpy.divide(row, size * 2)) for row in rows], "%g")
        return "."
    annotations = [
        {"image_id": 1, "category_id": 1, "bbox": [x1, y1, x2 - x1, y2 - y1]}
        for x1, y1, x2, y2 in boxes
    ]
    images, categories = [{"id": 1, "file_name": "a.jpg"}], [{"id": 1, "name": "person"}]
    document = {"images": images, "categories": categories, "annotations": annotations}
    Path("a.json").write_text(json.dumps(document))
    return "a.json"


def write_oriented_dataset(bus_image_path, orientation, label_format, *, in_stored_pixels):
    """Write a.jpg with an EXIF `orientation`, padded so that no mirrored box overlaps a person."""
    upright = PIL.Image.open(bus_image_path).crop((0, 0, *PADDED_SIZE))
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = orientation
    upright.transpose(UPRIGHT_TO_STORED[orientation]).save("a.jpg", exif=exif)
    boxes = []
    for person in PERSON_CORNERS:
        mask = PIL.Image.new("1", upright.size)
        mask.paste(1, [round(value) for value in numpy.multiply(person, BUS_IMAGE_SIZE * 2)])
        if in_stored_pixels:
            mask = mask.transpose(UPRIGHT_TO_STORED[orientation])
        boxes.append(mask.getbbox())
    return write_labels(label_format, boxes, mask.size)


@pytest.mark.parametrize("label_format", ["yolo", "coco"])
@pytest.mark.parametrize("orientation", UPRIGHT_TO_STORED)
def test_labels_in_stored_pixels_are_rejected(
    run_yolocam, person_model_path, bus_image_path, orientation, label_format
):
    dataset = write_oriented_dataset(
        bus_image_path, orientation, label_format, in_stored_pixels=True
    )
    status, stdout, stderr = run_yolocam("eval", person_model_path, dataset)
    assert (status, stdout) == (1, "")
    assert "EXIF orientation" in stderr.splitlines()[-1]


@pytest.mark.parametrize("label_format", ["yolo", "coco"])
@pytest.mark.parametrize("orientation", UPRIGHT_TO_STORED)
def test_upright_labels_are_accepted(
    run_yolocam, person_model_path, bus_image_path, orientation, label_format
):
    dataset = write_oriented_dataset(
        bus_image_path, orientation, label_format, in_stored_pixels=False
    )
    status, stdout, stderr = run_yolocam("eval", person_model_path, dataset, "--json")
    assert status == 0
    assert json.loads(stdout)["mAP50"] > 0.9
    assert "EXIF" not in stderr


@pytest.mark.parametrize(
    ("rows", "expected_format"),
    [
        (PERSON_CORNERS, "two corners"),
        (
            [(x1, y1, x2 - x1, y2 - y1) for x1, y1, x2, y2 in PERSON_CORNERS],
            "left, top, width and height",
        ),
    ],
)
def test_yolo_boxes_in_another_format_are_rejected(
    run_yolocam, person_model_path, bus_image_path, rows, expected_format
):
    shutil.copy(bus_image_path, "a.jpg")
    numpy.savetxt("a.txt", [(0, *row) for row in rows], "%g")
    status, stdout, stderr = run_yolocam("eval", person_model_path, ".")
    assert (status, stdout) == (1, "")
    assert f"appear to be {expected_format}" in stderr


def test_one_object_in_another_format_adds_a_note(run_yolocam, person_model_path, bus_image_path):
    shutil.copy(bus_image_path, "a.jpg")
    numpy.savetxt("a.txt", [(0, *PERSON_CORNERS[0])], "%g")
    status, _, stderr = run_yolocam("eval", person_model_path, ".")
    assert status == 0
    assert "may be two corners" in stderr
