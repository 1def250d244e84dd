"""Parsing and validating the lines of YOLO label files."""

import numpy
import pytest
from dataset_builders import (
    YOLO_BOX,
    load_dataset,
    raises_command_error,
    write_files,
    write_yolo_sample,
)

IMAGE_SIZE = (100, 50)
EXPECTED_BOX = (40, 15, 20, 20)  # YOLO_BOX in pixels.
EXPECTED_KEYPOINTS = numpy.array([[50, 25], [40, 20]])
DIAMOND_LINE = "0 .5 .3 .6 .5 .5 .7 .4 .5"
TEN_LINES_WITH_THREE_KEYPOINTS = "".join(
    f"0 {YOLO_BOX} .5 .5 .45 .4 .55 .6{digit}\n" for digit in range(10)
)
# Its values after the first four could be two keypoints with visibility 1.
EDGE_POLYGON_LINE = "0 .2 .8 .4 .5 .6 .5 1 .7 .9 1"
EDGE_POLYGON_BOX = (0.2, 0.5, 0.8, 0.5)


def load_single_annotation(label_text, *, yaml_entry="", **options):
    """Return the only object of `label_text`, in the pixels of an image of IMAGE_SIZE."""
    write_yolo_sample("images", "a", label_text=label_text)
    write_files({"data.yaml": f"val: images\nnames: [cat, dog]\n{yaml_entry}"})
    (annotation,) = (
        load_dataset("data.yaml", **options).samples[0].get_objects_in_pixels(*IMAGE_SIZE)
    )
    return annotation


@pytest.mark.parametrize(
    ("label_text", "options"),
    [
        pytest.param(f"0.0\t{YOLO_BOX} \n\n0.0 {YOLO_BOX}", {}, id="repeated box"),
        pytest.param(DIAMOND_LINE, {}, id="polygon"),
        pytest.param(DIAMOND_LINE, {"task": "obb"}, id="oriented box"),
        pytest.param("0 .4 .3 .6 .3 .5 .7", {"task": "segment"}, id="triangle"),
        pytest.param(f"0 {YOLO_BOX} .5 .5 2 0 0 0", {}, id="keypoints with visibility"),
        pytest.param(
            f"0 {YOLO_BOX} .5 .5 .4 .4", {"yaml_entry": "kpt_shape: [2, 2]"}, id="kpt_shape"
        ),
    ],
)
def test_bounding_box_is_parsed_from_each_line_format(label_text, options):
    assert load_single_annotation(label_text, **options).box == pytest.approx(EXPECTED_BOX)


@pytest.mark.parametrize("keypoint_values", [".5 .5 .4 .4", ".5 .5 2 .4 .4 1"])
def test_pose_line_is_parsed_with_or_without_visibility(keypoint_values):
    label_text = f"0 {YOLO_BOX} {keypoint_values}"
    annotation = load_single_annotation(label_text, task="pose", kpt_shape=(2, 2))
    assert annotation.box == pytest.approx(EXPECTED_BOX)
    assert annotation.keypoints[:, :2] == pytest.approx(EXPECTED_KEYPOINTS)


def test_box_with_angle_is_rejected():
    write_yolo_sample("set", "a", label_text=f"0 {YOLO_BOX} .785")
    with raises_command_error("a.txt:1", "angle", "four corners"):
        load_dataset("set", task="obb")


def test_dota_line_is_rejected():
    write_yolo_sample("set", "a", label_text="10 10 90 10 90 50 10 50 plane 0")
    with raises_command_error("a.txt:1", "numbers"):
        load_dataset("set", task="obb")


def test_keypoints_without_visibility_require_kpt_shape():
    write_yolo_sample("set", "a", label_text=TEN_LINES_WITH_THREE_KEYPOINTS)
    with raises_command_error("kpt_shape: [3, 2]"):
        load_dataset("set")


def test_keypoint_count_must_match_kpt_shape():
    write_yolo_sample("set", "a", label_text=TEN_LINES_WITH_THREE_KEYPOINTS)
    write_files({"set/data.yaml": "names: [cat, dog]\nkpt_shape: [4, 2]"})
    with raises_command_error("a.txt:1", "4 keypoints"):
        load_dataset("set")


def test_edge_polygon_is_not_parsed_as_keypoints_for_segmentation():
    write_yolo_sample("val/images", "a", label_text=EDGE_POLYGON_LINE)
    (annotation,) = load_dataset("val", task="segment").iter_objects()
    assert annotation.box == pytest.approx(EDGE_POLYGON_BOX)


def test_edge_polygon_is_not_parsed_as_keypoints_if_yaml_has_no_kpt_shape():
    write_yolo_sample("val/images", "a", label_text=EDGE_POLYGON_LINE)
    write_files({"data.yaml": "val: val/images\nnames: [cat, dog]"})
    (annotation,) = load_dataset("data.yaml", task="detect").iter_objects()
    assert annotation.box == pytest.approx(EDGE_POLYGON_BOX)
