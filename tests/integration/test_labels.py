"""Class ids at the start of the lines of a labels file."""

import pytest

from ml.labels import read_labels

LINE_FORMATS = ["{} {}", "{}  {}", "{}\t{}", "  {}: {}", "{}. {}", "{}, {}"]


def read_back_labels(directory, lines):
    (directory / "best.txt").write_text("\r\n".join(lines), "utf-8", newline="")
    return read_labels(f"{directory}/best.tflite")


@pytest.mark.parametrize("line_format", LINE_FORMATS)
@pytest.mark.parametrize(
    "names",
    [
        ["person"],
        ["bus"],
        ["glass"],
        ["person", "bicycle"],
        ["cats", "dogs"],
        ["person", "stop sign", "50 km/h", "7"],
    ],
)
def test_class_ids_are_removed(tmp_path, line_format, names):
    lines = [line_format.format(class_id, name) for class_id, name in enumerate(names)]
    assert read_back_labels(tmp_path, lines) == names


@pytest.mark.parametrize(
    "lines",
    [
        ["0", "1", "2"],
        ["0:00", "1:00"],
        ["1 euro", "2 euros"],
        ["0 degrees", "90 degrees left"],
        ["0 ring", "washer"],
        ["0 defects"],
        ["0 stars", "1 star"],
        ["0 stars", "1 star", "2 stars"],
        ["0 boxes", "1 box"],
        ["0 berries", "1 berry"],
        ["0 none", "1 finger", "2 fingers"],
        ["0 mm", "1 mm"],
    ],
    ids=" | ".join,
)
def test_numbers_that_are_not_class_ids_are_kept(tmp_path, lines):
    assert read_back_labels(tmp_path, lines) == lines


@pytest.mark.parametrize(
    "names",
    [
        ["defects"],
        ["stars", "star"],
        ["vehicle", "vehicle"],
        ["0 person", "1 bicycle"],
        ["0: a", "1: b"],
        ["", "cat", ""],
    ],
    ids=" | ".join,
)
def test_lines_with_a_colon_represent_any_names(tmp_path, names):
    lines = [f"{class_id}: {name}" for class_id, name in enumerate(names)]
    assert read_back_labels(tmp_path, lines) == names
