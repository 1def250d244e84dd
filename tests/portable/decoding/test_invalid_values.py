"""NaN, infinite and out-of-range values in an output tensor."""

from fake_model import (
    EXPECTED_RECT,
    INF,
    NAN,
    NORMALIZED_BOX,
    TOP_LEFT_BOX,
    TOP_LEFT_RECT,
    decode_frame,
    decode_sequence,
    make_output,
    round_scores,
)
from ml.postprocessing.yolov8 import YoloV8

INVALID_ROWS = [
    NORMALIZED_BOX + [NAN, -INF],
    NORMALIZED_BOX + [-0.0, -5],
    [NAN, 0.5, 0.25, 0.5, 0.9],
    [0.5, 0.5, INF, 0.5, 0.9],
    [0.5, 0.5, -1, -1, 0.9],
    [0.5, 0.5, 0, 0, 0.9],
    [1e30, 1e30, 1e30, 1e30, 0.9],
    [50, 50, 0.1, 0.1, 0.9],
]
NMS_OPTIONS = ({}, {"nms_sigma": 0.5})


def decode_after_invalid_frame(rows, options):
    frames = [make_output(INVALID_ROWS), make_output(rows)]
    return round_scores(decode_sequence(YoloV8(threshold=0.4, **options), frames))


def test_invalid_rows_are_discarded():
    for options in NMS_OPTIONS:
        assert decode_frame(YoloV8(threshold=0.4, **options), make_output(INVALID_ROWS)) == ()


def test_valid_rows_are_decoded_among_invalid_ones():
    rows = INVALID_ROWS + [TOP_LEFT_BOX + [NAN, 0.5], NORMALIZED_BOX + [1.2], TOP_LEFT_BOX + [INF]]
    for options in NMS_OPTIONS:
        result = decode_after_invalid_frame(rows, options)
        assert result == [[(EXPECTED_RECT, 1000)], [(TOP_LEFT_RECT, 500)]]


def test_invalid_rows_do_not_affect_next_frame():
    for options in NMS_OPTIONS:
        result = decode_after_invalid_frame([NORMALIZED_BOX + [0, 0.9]], options)
        assert result == [[], [(EXPECTED_RECT, 900)]]


def test_score_far_above_one_is_discarded_after_first_frame():
    frames = [
        make_output([NORMALIZED_BOX + [0.9]]),
        make_output([NORMALIZED_BOX + [9], TOP_LEFT_BOX + [0.7]]),
    ]
    assert round_scores(decode_sequence(YoloV8(), frames)) == [[(TOP_LEFT_RECT, 700)]]
