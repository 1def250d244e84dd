"""Helpers that write and load datasets. Loading decodes no image, so image files are empty."""

import json
import re
from pathlib import Path

import pytest

from yolocam import datasets
from yolocam.errors import CommandError

MODEL_LABELS = ["cat", "dog"]
CAT, DOG = 0, 1
YOLO_BOX = ".5 .5 .2 .4"
COCO_BBOX = [10, 20, 30, 40]
COCO_WIDTH, COCO_HEIGHT = 100, 80


def write_files(text_by_path):
    for path, text in text_by_path.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(text.encode())


def write_yolo_sample(image_directory, stem, label_text=f"0 {YOLO_BOX}"):
    label_directory = image_directory.replace("images", "labels")
    write_files({f"{image_directory}/{stem}.jpg": "", f"{label_directory}/{stem}.txt": label_text})


def create_coco_document(class_names, file_names=("a.jpg",), **annotation_fields):
    """The first image has one object of each class. Category ids are 1, 3, 5 and so on."""
    categories = [{"id": 2 * index + 1, "name": name} for index, name in enumerate(class_names)]
    return {
        "images": [
            {"id": index, "file_name": name, "width": COCO_WIDTH, "height": COCO_HEIGHT}
            for index, name in enumerate(file_names)
        ],
        "categories": categories,
        "annotations": [
            {"id": index, "image_id": 0, "category_id": category["id"], "bbox": COCO_BBOX}
            | annotation_fields
            for index, category in enumerate(categories)
        ],
    }


def write_coco_document(document, path="coco.json"):
    write_files({path: json.dumps(document), "a.jpg": ""})


def write_coco_dataset(class_names, *, path="coco.json", **options):
    write_coco_document(create_coco_document(class_names, **options), path)


def load_dataset(
    path, *, model_labels=MODEL_LABELS, image_directory=None, class_count=None, **options
):
    if class_count is None:
        class_count = len(model_labels)
    return datasets.load_dataset(Path(path), image_directory, model_labels, class_count, **options)


def load_class_ids(path, **options):
    """Return the model's class id for each object, by image stem."""
    return {
        sample.path.stem: [annotation.label for annotation in sample.objects]
        for sample in load_dataset(path, **options)
    }


def raises_command_error(*fragments):
    """Expect a CommandError whose message contains `fragments`, in order."""
    return pytest.raises(CommandError, match=".*".join(map(re.escape, fragments)))
