"""`YoloV8Obb`: corners, enclosing rects and ProbIoU suppression."""

import math

import oracle
import task_oracle
from assertions import assert_allclose
from fake_model import (
    EXPECTED_RECT,
    NAN,
    NORMALIZED_BOX,
    decode_frame,
    get_scores,
    make_output,
    round_scores,
)
from ml.postprocessing.yolov8_obb import YoloV8Obb
from random_scenes import (
    CELLS,
    INPUT_HEIGHT,
    INPUT_SIZE,
    INPUT_WIDTH,
    ROI,
    decode_wide_frame,
    make_random_raw_head,
    make_random_rows,
)
from seeded_random import SeededRandom

ANGLE = 0.785  # About 45 degrees.


def test_corners_are_rotated_about_centre():
    result = decode_frame(
        YoloV8Obb(threshold=0.4), make_output([NORMALIZED_BOX + [0.6, 0.1, ANGLE]])
    )
    assert round_scores(result) == [[((45, 45, 102, 102), 600)], []]
    cos, sin = math.cos(ANGLE), math.sin(ANGLE)
    expected_corners = []
    for x, y in ((-24, -48), (24, -48), (24, 48), (-24, 48)):
        expected_corners += [96 + x * cos - y * sin, 96 + x * sin + y * cos]
    [(_, _, corners)] = result[0]
    assert corners.shape == (4, 2)
    assert_allclose(corners, expected_corners)


def test_box_with_nan_angle_is_discarded():
    output = make_output([NORMALIZED_BOX + [0.9, 0], NORMALIZED_BOX + [0.95, NAN]])
    assert round_scores(decode_frame(YoloV8Obb(), output)) == [[(EXPECTED_RECT, 900)]]


def test_overlap_depends_on_angle():
    bar = [0.5, 0.5, 0.8, 0.1]
    output = make_output([bar + [0.9, ANGLE], bar + [0.8, -ANGLE], bar + [0.7, ANGLE + 0.015]])
    assert get_scores(decode_frame(YoloV8Obb(), output)) == [900, 800]


def test_corners_stay_perpendicular_under_stretch():
    output = make_output([[0.5, 0.5, 0.5, 0.2, 0.9, 0.7]])
    [[(_, _, corners)]] = decode_frame(YoloV8Obb(), output, roi=(0, 0, 1280, 720))
    first, second, third, _ = corners.tolist()
    dot_product = sum((first[i] - second[i]) * (third[i] - second[i]) for i in (0, 1))
    assert abs(dot_product) < 1


def test_random_oriented_boxes_match_oracle():
    def compare(seed):
        rows = make_random_rows(SeededRandom(seed), extra_count=1, extra_range=(-0.7, 2.3))
        options = {"threshold": 0.4, "iou": (0.5, 0.7)[seed % 2], "vote": seed % 3 > 0}
        result = decode_wide_frame(YoloV8Obb(**options), make_output(rows, anchor_count=len(rows)))
        expected = task_oracle.decode_oriented(rows, ROI, INPUT_SIZE, **options)
        task_oracle.assert_oriented_boxes_match(result, expected)

    oracle.compare_seeds(compare, seed_count=10, min_compared=7)


def test_raw_head_oriented_boxes_match_oracle():
    def compare(seed):
        dfl = seed % 2 == 0
        outputs, rows = make_random_raw_head(
            SeededRandom(seed), dfl=dfl, class_count=2, extra_count=1
        )
        for values, (column, row, stride) in zip(rows, CELLS):
            if dfl:  # YOLOv8's angle is a logit; YOLO26's is in radians.
                values[-1] = (task_oracle.sigmoid(values[-1]) - 0.25) * math.pi
            # A raw head's box rotates about the centre of its cell.
            pivot_x, pivot_y = (column + 0.5) * stride, (row + 0.5) * stride
            dx, dy = values[0] * INPUT_WIDTH - pivot_x, values[1] * INPUT_HEIGHT - pivot_y
            cos, sin = math.cos(values[-1]), math.sin(values[-1])
            values[0] = (pivot_x + dx * cos - dy * sin) / INPUT_WIDTH
            values[1] = (pivot_y + dx * sin + dy * cos) / INPUT_HEIGHT
        result = decode_wide_frame(YoloV8Obb(threshold=0.4, iou=0.7), *outputs)
        expected = task_oracle.decode_oriented(rows, ROI, INPUT_SIZE, threshold=0.4, iou=0.7)
        task_oracle.assert_oriented_boxes_match(result, expected)

    oracle.compare_seeds(compare, seed_count=4, min_compared=3)
