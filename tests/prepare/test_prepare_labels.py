"""A labels file that yolocam writes reads back as the same names."""

import json
import zipfile
from pathlib import Path

import pytest

import ml
from commands import assert_one_line_error
from ml.labels import read_labels_file
from yolocam.prepare.labels import encode_labels


def test_ordinary_names_are_written_one_per_line():
    assert encode_labels(["person", "traffic light"]) == b"person\ntraffic light\n"


@pytest.mark.parametrize(
    "labels",
    [
        ["0 stars", "1 star"],
        ["0 stars", "1 star", "2 stars"],
        ["0 defects"],
        ["0: cat", "1: dog"],
        ["0. cat", "1. dog"],
        ["0", "1"],
        ["ball", "ball"],
        ["0 person", "1 car"],
        ["person", ""],
    ],
    ids=repr,
)
def test_encoded_labels_read_back_unchanged(tmp_path, labels):
    path = tmp_path / "labels.txt"
    path.write_bytes(encode_labels(labels))
    assert read_labels_file(str(path)) == labels


@pytest.mark.parametrize("name", ["two\nlines", "trailing space ", "byte order \ufeff mark"])
def test_name_that_cannot_be_stored_is_rejected(name):
    with pytest.raises(ValueError, match="cannot store the name of class 1"):
        encode_labels(["person", name])


def replace_labels_with_metadata(names):
    Path("tiny.txt").unlink()
    with zipfile.ZipFile("tiny.tflite", "a") as archive:
        archive.writestr("metadata.json", json.dumps({"names": names}))


@pytest.mark.parametrize(
    ("names", "options", "expected_labels"),
    [
        (["0 stars", "1 star"], (), ["0 stars", "1 star"]),
        (["scratch", "0 defects"], ("--classes", "0 defects"), ["0 defects"]),
        (["0: cat", "1: dog"], (), ["0: cat", "1: dog"]),
    ],
)
def test_prepare_keeps_names_that_start_with_class_id(run_prepare, names, options, expected_labels):
    replace_labels_with_metadata(names)
    assert run_prepare(*options)[0] == 0
    assert ml.Model("out/tiny.tflite").labels == expected_labels


def test_prepare_writes_nothing_if_labels_cannot_be_stored(run_prepare):
    replace_labels_with_metadata(["red", "gr\ufeffeen"])
    assert_one_line_error(run_prepare(), "tiny.tflite", "cannot store the name of class 1")
    assert not Path("out").exists()
