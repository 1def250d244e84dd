"""Selecting the split, images and label files from a dataset's directory layout."""

from pathlib import Path

import pytest
from dataset_builders import (
    CAT,
    DOG,
    MODEL_LABELS,
    YOLO_BOX,
    load_class_ids,
    load_dataset,
    raises_command_error,
    write_coco_dataset,
    write_files,
    write_yolo_sample,
)


@pytest.fixture(params=["set/{}/images", "set/images/{}", "set/{}2017"])
def yolo_splits(request):
    """Write one image per split, named after it. Return the template of a split's directory."""
    for split in ("train", "valid", "test"):
        write_yolo_sample(request.param.format(split), split)
    return request.param


@pytest.fixture(
    params=[
        ("{}", "{}/_annotations.coco.json"),
        ("{}2017", "annotations/instances_{}2017.json"),
        ("images", "{}.json"),
    ],
    ids=["roboflow", "coco", "flat"],
)
def coco_splits(request):
    """Write one JSON file and one image per split, named after it."""
    image_directory, json_path = request.param
    for split in ("train", "val", "test"):
        write_files({f"set/{image_directory.format(split)}/{split}.jpg": ""})
        write_coco_dataset(
            MODEL_LABELS, file_names=[f"{split}.jpg"], path=f"set/{json_path.format(split)}"
        )


@pytest.fixture
def image_list():
    """Write `night.txt`, which lists one of the two images in its directory."""
    write_yolo_sample("images/night", "listed")
    write_yolo_sample("images/night", "unlisted")
    write_files({"night.txt": "images/night/listed.jpg"})


@pytest.fixture(params=["labels/b.jpg.txt", "labels/more/b.txt", "images/b_label.txt"])
def orphan_label_file(request):
    """Write a dataset with one orphan label file, and two text files that are not label files."""
    write_yolo_sample("set/images", "a")
    write_files(
        {
            f"set/{request.param}": f"\ufeff0 {YOLO_BOX}",
            "set/README.txt": "1 cat",
            "set/labels/._a.txt": "\0",
        }
    )
    return request.param


def test_yolo_root_defaults_to_validation_split(yolo_splits):
    assert list(load_class_ids("set")) == ["valid"]
    assert "the validation split" in load_dataset("set").notes[0]


def test_yolo_root_selects_requested_split(yolo_splits):
    assert list(load_class_ids("set", split="test")) == ["test"]


def test_yolo_root_combines_all_splits(yolo_splits):
    assert set(load_class_ids("set", split="all")) == {"train", "valid", "test"}


def test_training_split_adds_a_note(yolo_splits):
    assert "trained on" in load_dataset("set", split="train").notes[1]


def test_split_directory_rejects_a_different_split(yolo_splits):
    with raises_command_error("no test split"):
        load_dataset(yolo_splits.format("valid"), split="test")


def test_coco_root_defaults_to_validation_split(coco_splits):
    assert load_class_ids("set") == {"val": [CAT, DOG]}
    assert "the validation split" in load_dataset("set").notes[0]


def test_coco_root_selects_requested_split(coco_splits):
    assert list(load_class_ids("set", split="test")) == ["test"]


def test_coco_root_rejects_all_splits(coco_splits):
    with raises_command_error("pass one of its JSON files"):
        load_dataset("set", split="all")


def test_image_list_selects_only_its_images(image_list):
    assert load_class_ids("night.txt") == {"listed": [CAT]}


def test_split_can_combine_directories_and_image_lists(image_list):
    write_yolo_sample("images/day", "a")
    write_files({"data.yaml": "val:\n- images/day\n- night.txt\nnames: [cat, dog]"})
    assert load_class_ids("data.yaml") == {"a": [CAT], "listed": [CAT]}


def test_label_file_named_test_is_not_a_split_list():
    write_yolo_sample("set", "test", label_text="")
    write_yolo_sample("set", "a")
    assert load_class_ids("set") == {"a": [CAT], "test": []}


def test_label_file_is_rejected_as_dataset():
    write_yolo_sample("set", "a")
    with raises_command_error("a.txt", "pass the image directory"):
        load_dataset("set/a.txt")


def test_archive_is_rejected_as_dataset():
    with raises_command_error("set.zip", "extract it"):
        load_dataset("set.zip")


def test_orphan_label_file_adds_a_note(orphan_label_file):
    dataset = load_dataset("set", model_labels=["cat"])
    assert orphan_label_file in dataset.notes[0]
    assert len(dataset.samples) == 1


def test_orphan_label_file_with_unlabelled_image_is_rejected(orphan_label_file):
    write_files({"set/images/b.jpg": ""})
    with raises_command_error(orphan_label_file, "b.jpg", "b.txt"):
        load_dataset("set")


def test_symlinked_subdirectory_is_read():
    write_yolo_sample("target", "b")
    write_yolo_sample("set", "a")
    Path("set/link").symlink_to(Path("target").absolute())
    assert load_class_ids("set") == {"a": [CAT], "b": [CAT]}
