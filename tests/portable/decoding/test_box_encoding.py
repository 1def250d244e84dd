"""Detection of whether an export's boxes are normalized or in pixels, and centred or corners."""

from assertions import assert_raises
from fake_model import (
    EXPECTED_RECT,
    INF,
    NAN,
    NORMALIZED_BOX,
    NORMALIZED_XYXY,
    PIXEL_BOX,
    count_anchors,
    decode_frame,
    decode_sequence,
    make_cell_boxes,
    make_output,
    round_scores,
)
from ml.postprocessing.ultralytics import YoloV5
from ml.postprocessing.yolov8 import YoloV8
from seeded_random import SeededRandom

SMALL_SIZE = 96
SMALL_INPUT_SHAPE = (1, SMALL_SIZE, SMALL_SIZE, 3)
SMALL_ANCHOR_COUNT = count_anchors(SMALL_SIZE, SMALL_SIZE)
WIDE_ROI, WIDE_RECT = (0, 0, 320, 240), (120, 60, 80, 120)
# Boxes in pixels that are small enough to be mistaken for normalized ones.
TINY_PIXEL_ROW, SMALL_PIXEL_ROW = [2, 2, 4, 4, 0.7], [9, 7, 5, 6, 0.7]


def decode_rows(rows, **options):
    return round_scores(decode_frame(YoloV8(**options), make_output(rows)))


def decode_wide_sequence(*frame_rows):
    frames = [make_output(rows, channel_count=5) for rows in frame_rows]
    return round_scores(decode_sequence(YoloV8(threshold=0.4), frames, roi=WIDE_ROI))


def decode_small_sequence(*frame_rows, channels_last=False):
    frames = [
        make_output(rows, anchor_count=SMALL_ANCHOR_COUNT, channels_last=channels_last)
        for rows in frame_rows
    ]
    return round_scores(decode_sequence(YoloV8(), frames, input_shape=SMALL_INPUT_SHAPE))


def test_pixel_coordinates_are_detected():
    assert decode_rows([PIXEL_BOX + [0.9]]) == [[(EXPECTED_RECT, 900)]]
    assert decode_rows([[1, 1, 2, 2, 0.9]]) == [[((0, 0, 2, 2), 900)]]


def test_normalized_coordinates_may_exceed_one():
    assert decode_rows([[1.125, -0.25, 3, 1, 0.9]]) == [[((0, 0, 192, 48), 900)]]


def test_mixed_units_follow_higher_score():
    assert decode_rows([NORMALIZED_BOX + [0.8], PIXEL_BOX + [0.9]])[0][0] == (EXPECTED_RECT, 900)


def test_units_option_overrides_detection():
    rows = [NORMALIZED_BOX + [0.8], PIXEL_BOX + [0.9]]
    assert decode_rows(rows, units="normalized") == [[(EXPECTED_RECT, 800)]]


def test_units_are_not_cached_from_sparse_frame():
    expected = [[(WIDE_RECT, 900)]]
    assert decode_wide_sequence([TINY_PIXEL_ROW], [PIXEL_BOX + [0.9]]) == expected
    assert decode_wide_sequence([SMALL_PIXEL_ROW], [NORMALIZED_BOX + [0.9]]) == expected


def test_units_are_not_cached_from_all_zero_frames():
    result = decode_wide_sequence([], [], [TINY_PIXEL_ROW, PIXEL_BOX + [0.9]])
    assert result == [[(WIDE_RECT, 900), ((0, 0, 7, 5), 700)]]


def test_units_are_not_cached_from_invalid_box():
    for first_box, second_box in (
        ([50, NAN, INF, INF], NORMALIZED_BOX),
        ([0.5, NAN, 1, NAN], PIXEL_BOX),
        ([3, 3.5, 6, 7], PIXEL_BOX),
    ):
        assert decode_wide_sequence([first_box + [0.9]], [second_box + [0.9]]) == [
            [(WIDE_RECT, 900)]
        ]


def test_pixel_units_are_cached_from_cell_boxes_of_empty_scene():
    empty_scene = [
        [SMALL_SIZE * value for value in box] + [0] for box in make_cell_boxes(SMALL_SIZE)
    ]
    assert decode_small_sequence(empty_scene, [[0.5, 0.5, 1, 1, 0.9]]) == [[((0, 0, 2, 2), 900)]]


def test_normalized_units_are_cached_from_cell_boxes_of_empty_scene():
    empty_scene = [box + [0] for box in make_cell_boxes(SMALL_SIZE)]
    assert decode_small_sequence(empty_scene, [SMALL_PIXEL_ROW]) == []


def test_corner_encoding_is_detected_from_cell_boxes():
    rows = [
        [x - w / 2, y - h / 2, x + w / 2, y + h / 2, 0]
        for x, y, w, h in make_cell_boxes(SMALL_SIZE)
    ]
    rows[78] = NORMALIZED_XYXY + [0.9]
    assert decode_small_sequence(rows, channels_last=True) == [[(EXPECTED_RECT, 900)]]


def test_yolox_offsets_and_log_sizes_are_rejected():
    random = SeededRandom(1)
    value_ranges = ((0, 1), (0, 1), (-0.5, 2.5), (-0.5, 2.5))
    for make_box in (
        lambda: [0.5, 0.5, 0, 0],
        lambda: [0.5, 0.5, 1, 1],
        lambda: [random.uniform(minimum, maximum) for minimum, maximum in value_ranges],
    ):
        rows = [[0.5, 0.5, 1.5, 2, 0.9, 0.95, 0.01]]
        rows += [make_box() + [0.01] * 3 for _ in range(SMALL_ANCHOR_COUNT - 1)]
        output = make_output(rows, anchor_count=SMALL_ANCHOR_COUNT, channels_last=True)
        for postprocessor in (YoloV8(), YoloV5()):
            with assert_raises(ValueError, "YOLOX"):
                decode_frame(postprocessor, output, input_shape=SMALL_INPUT_SHAPE)


def test_object_that_fills_first_frame_is_not_mistaken_for_yolox():
    rows = [[0.5, 0.5, 1.01, 0.99, 0.9]] * SMALL_ANCHOR_COUNT
    assert decode_small_sequence(rows) == [[((0, 1, 192, 190), 900)]]
