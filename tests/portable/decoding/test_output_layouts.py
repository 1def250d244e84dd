"""Transposed outputs, boxes and scores in separate tensors, and ambiguous shapes."""

from assertions import assert_raises
from fake_model import (
    EXPECTED_RECT,
    NORMALIZED_BOX,
    FakeModel,
    decode_frame,
    make_output,
    round_scores,
)
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_pose import YoloV8Pose


def test_channels_last_output_is_decoded():
    result = decode_frame(YoloV8(), make_output([NORMALIZED_BOX + [0.9, 0]], channels_last=True))
    assert round_scores(result) == [[(EXPECTED_RECT, 900)], []]


def test_classes_are_selected_in_channels_last_output():
    output = make_output({755: NORMALIZED_BOX + [0.95, 0.7, 0.9]}, channels_last=True)
    result = decode_frame(YoloV8(classes=[1, 2]), output)
    assert round_scores(result) == [[], [], [(EXPECTED_RECT, 900)]]


def test_unknown_anchor_count_requires_layout_or_labels():
    output = make_output([NORMALIZED_BOX + [0.9, 0, 0, 0]], anchor_count=400, channels_last=True)
    with assert_raises(ValueError, "ambiguous", "layout="):
        decode_frame(YoloV8(), output)
    expected = [[(EXPECTED_RECT, 900)], [], [], []]
    assert round_scores(decode_frame(YoloV8(layout="channels_last"), output)) == expected
    assert round_scores(decode_frame(YoloV8(), output, label_count=4)) == expected


def test_anchor_count_of_five_strides_is_recognized():
    row = [0.3, 0.3, 0.5, 0.6, 0.9, 0] + [0.5] * 3
    output = make_output([row], anchor_count=3069, channels_last=True)
    result = decode_frame(YoloV8Pose(kpt_shape=(1, 3)), output, label_count=2)
    assert round_scores(result) == [[((10, 0, 96, 115), 900)], []]


def test_split_outputs_are_decoded_in_any_layout_and_order():
    for boxes_last, scores_last in ((False, False), (False, True), (True, False), (True, True)):
        boxes = make_output(
            {700: [0, 0, -64, 0]},
            channels_last=boxes_last,
            dtype="b",
            scale=1 / 256,
            zero_point=-128,
        )
        for class_id in (0, 5):
            scores = make_output(
                {700: [0] * class_id + [115]}, channels_last=scores_last, dtype="b", scale=1 / 128
            )
            expected = [[]] * class_id + [[(EXPECTED_RECT, 898)]]
            assert round_scores(decode_frame(YoloV8(), boxes, scores)) == expected
            assert round_scores(decode_frame(YoloV8(), scores, boxes)) == expected


def test_split_box_output_may_have_coarse_pixel_scale():
    boxes = make_output([[48, 48, 24, 48]], dtype="B", scale=2.0)
    result = decode_frame(YoloV8(), boxes, make_output([[0.9]]))
    assert round_scores(result) == [[(EXPECTED_RECT, 900)]]


def test_split_outputs_of_four_classes_require_box_output():
    scores, boxes = make_output([[0, 0.9, 0, 0]]), make_output([NORMALIZED_BOX])
    with assert_raises(ValueError, "ambiguous", "box_output="):
        decode_frame(YoloV8(), scores, boxes)
    result = decode_frame(YoloV8(box_output=1), scores, boxes)
    assert round_scores(result) == [[], [(EXPECTED_RECT, 900)], [], []]


def test_split_box_tensor_of_wrong_dtype_is_rejected():
    boxes, scores = make_output([NORMALIZED_BOX]), make_output([[0.9]])
    postprocessor, model = YoloV8(), FakeModel(boxes, scores)
    assert decode_frame(postprocessor, boxes, scores, model=model)
    with assert_raises(ValueError, "756"):
        decode_frame(postprocessor, make_output([[1] * 4], dtype="b"), scores, model=model)
