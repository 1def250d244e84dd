"""`YoloV5`, whose rows are a box, an objectness and class scores, for three priors in each cell."""

from assertions import assert_raises
from fake_model import (
    EXPECTED_RECT,
    NORMALIZED_BOX,
    PIXEL_BOX,
    TOP_LEFT_BOX,
    TOP_LEFT_RECT,
    decode_frame,
    decode_sequence,
    make_cell_boxes,
    make_output,
    round_scores,
)
from ml.postprocessing.ultralytics import YoloV5

ANCHOR_COUNT = 2268
PERCENT_ROWS = [PIXEL_BOX + [80, 100], [20, 20, 10, 10, 2, 100]]


def make_yolov5_output(rows, *, anchor_count=ANCHOR_COUNT, channels_last=True, **quantization):
    return make_output(rows, anchor_count=anchor_count, channels_last=channels_last, **quantization)


def make_uint8_output():
    """Return one row with an objectness of 0.75, and a score of 0.75 in class 1."""
    rows = [[131, 131, 67, 131, 195, 3, 195]]
    return make_yolov5_output(rows, dtype="B", scale=1 / 256, zero_point=3)


def test_score_is_objectness_times_class_score():
    rows = {
        5: NORMALIZED_BOX + [0.9, 0.2, 0.8],
        6: NORMALIZED_BOX + [0.8, 0, 0.8],
        900: [0.1, 0.1, 0.1, 0.1, 0.6, 0.6, 0],
        ANCHOR_COUNT - 1: TOP_LEFT_BOX + [0.5, 1, 0],
    }
    for channels_last in (True, False):
        output = make_yolov5_output(rows, channels_last=channels_last)
        result = decode_frame(YoloV5(threshold=0.4, vote=False), output)
        assert round_scores(result) == [[(TOP_LEFT_RECT, 500)], [(EXPECTED_RECT, 720)]]


def test_firmware_positional_arguments_are_accepted():
    result = decode_frame(YoloV5(0.4, 0.1, 0.1), make_uint8_output())
    assert result == [[], [(EXPECTED_RECT, 0.5625)]]


def test_threshold_applies_to_product():
    assert decode_frame(YoloV5(threshold=0.6), make_uint8_output()) == ()


def test_unselected_class_is_discarded():
    assert decode_frame(YoloV5(threshold=0.4, classes=[0]), make_uint8_output()) == ()


def test_each_class_has_its_own_threshold():
    output = make_yolov5_output([NORMALIZED_BOX + [0.6, 0.9, 0.8]])
    result = decode_frame(YoloV5(threshold=[0.8, 0.2]), output)
    assert round_scores(result) == [[], [(EXPECTED_RECT, 480)]]


def test_objectness_channel_need_not_be_word_aligned():
    output = make_yolov5_output(
        {3086: [128, 128, 64, 128, 192, 192]},
        anchor_count=3087,
        channels_last=False,
        dtype="B",
        scale=1 / 256,
    )
    result = decode_frame(YoloV5(threshold=0.4), output, input_shape=(1, 224, 224, 3))
    assert result == [[(EXPECTED_RECT, 0.5625)]]


def test_product_of_two_negative_values_is_discarded():
    output = make_yolov5_output([NORMALIZED_BOX + [-0.9, -0.9, 0]], channels_last=False)
    assert decode_frame(YoloV5(threshold=[0.4, 0.5]), output) == ()


def test_float_scores_in_percent_are_detected():
    result = decode_frame(YoloV5(threshold=0.4), make_yolov5_output(PERCENT_ROWS))
    assert round_scores(result) == [[(EXPECTED_RECT, 800)]]


def test_quantized_scores_in_percent_are_detected_after_all_zero_frame():
    frames = [make_yolov5_output(rows, dtype="B", scale=1.0) for rows in ([[0] * 6], PERCENT_ROWS)]
    assert round_scores(decode_sequence(YoloV5(threshold=0.4), frames)) == [[(EXPECTED_RECT, 800)]]


def test_scale_of_one_is_rejected_unless_scores_are_in_percent():
    with assert_raises(ValueError, "scale", "scores"):
        decode_frame(YoloV5(), make_yolov5_output([PIXEL_BOX + [1, 1]], dtype="B", scale=1.0))


def test_objectness_below_one_percent_is_not_read_as_probability():
    cell_rows = [[96 * value for value in box] + [0.9, 100] for box in make_cell_boxes(96)]
    # Each stride's grid is repeated for its three priors.
    rows = cell_rows[:144] * 3 + cell_rows[144:180] * 3 + cell_rows[180:] * 3
    output = make_yolov5_output(rows, anchor_count=len(rows))
    assert decode_frame(YoloV5(threshold=0.4), output, input_shape=(1, 96, 96, 3)) == ()


def test_8_bit_class_score_above_one_is_discarded():
    quantization = {"dtype": "B", "scale": 1 / 128}
    blank_output = make_yolov5_output([[0] * 7], **quantization)
    output = make_yolov5_output([[64, 64, 32, 64, 128, 218, 96]], **quantization)
    result = decode_sequence(YoloV5(threshold=0.4), [blank_output, output])
    assert result == [[], [(EXPECTED_RECT, 0.75)]]
