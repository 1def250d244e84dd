"""End-to-end exports, whose rows are (xmin, ymin, xmax, ymax, score, class id)."""

from assertions import assert_allclose, assert_raises
from fake_model import (
    EXPECTED_RECT,
    INF,
    NAN,
    NORMALIZED_XYXY,
    decode_frame,
    decode_sequence,
    make_end_to_end_output,
    round_scores,
)
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_obb import YoloV8Obb
from ml.postprocessing.yolov8_pose import YoloV8Pose

PIXEL_XYXY = [72, 48, 120, 144]
UNSCORED_ROW = [500, 3, 900, 77, 0, 9]
BOTH_DETECTIONS = [[], [], [(EXPECTED_RECT, 900), (EXPECTED_RECT, 800)]]
BEST_DETECTION = [[], [], [(EXPECTED_RECT, 900)]]


def assert_duplicate_rows_decode_to(expected, *, label_count=0, **options):
    """Decode two rows with one box of class 2, among invalid rows, in both units."""
    for box in (NORMALIZED_XYXY, PIXEL_XYXY):
        rows = [box + [0.8, 2], box + [0.9, 2], UNSCORED_ROW, box + [0.9, NAN], box + [0.9, -1]]
        output = make_end_to_end_output(rows)
        result = decode_frame(YoloV8(**options), output, label_count=label_count)
        assert round_scores(result) == expected


def test_rows_are_sorted_and_not_suppressed():
    assert_duplicate_rows_decode_to(BOTH_DETECTIONS)
    assert_duplicate_rows_decode_to(BOTH_DETECTIONS, nms_sigma=0.1)


def test_labels_determine_class_count():
    assert_duplicate_rows_decode_to(BOTH_DETECTIONS + [[]], label_count=4)


def test_row_is_compared_with_threshold_of_its_class():
    assert_duplicate_rows_decode_to(BEST_DETECTION, threshold=(0.1, 0.1, 0.85))


def test_max_detections_keeps_best_row():
    assert_duplicate_rows_decode_to(BEST_DETECTION, max_detections=1)


def test_rows_of_unselected_classes_are_discarded():
    assert_duplicate_rows_decode_to([], classes=[1])
    assert_duplicate_rows_decode_to([], classes=[1], label_count=3)


def test_row_with_invalid_class_id_is_discarded():
    for class_id in (NAN, INF, -1, 4096, 1e30):
        rows = [NORMALIZED_XYXY + [0.9, class_id], NORMALIZED_XYXY + [0.8, 0]]
        output = make_end_to_end_output(rows)
        for frames in ([output], [make_end_to_end_output(), output]):
            for label_count in (0, 1):
                result = decode_sequence(YoloV8(), frames, label_count=label_count)
                assert round_scores(result) == [[(EXPECTED_RECT, 800)]], class_id


def test_one_row_in_pixels_does_not_change_units_of_other_rows():
    rows = [[9, 7, 15, 16, 0.7, 0], NORMALIZED_XYXY + [0.5, 0]]
    output = make_end_to_end_output(rows + [[0.1, 0.1, 0.2, 0.2, 0.01, 0]] * 298)
    assert round_scores(decode_frame(YoloV8(threshold=0.4), output)) == [[(EXPECTED_RECT, 500)]]


def make_quantized_output():
    """Return one row of class 1, with a scale whose largest real value is 1.275."""
    rows = [[-53, -78, -3, 22, 52, 71]]
    return make_end_to_end_output(rows, dtype="b", scale=0.005, zero_point=-128)


def test_quantized_class_id_is_rounded():
    result = decode_frame(YoloV8(), make_quantized_output(), label_count=2)
    assert round_scores(result) == [[], [(EXPECTED_RECT, 900)]]


def test_scale_that_cannot_represent_last_class_id_is_rejected():
    with assert_raises(ValueError, "class", "1.3"):
        decode_frame(YoloV8(), make_quantized_output(), label_count=5)


def test_any_row_count_is_decoded():
    for row_count, label_count in ((1, 0), (10, 6), (100, 0), (1000, 2)):
        output = make_end_to_end_output([NORMALIZED_XYXY + [0.9, 1]], row_count=row_count)
        result = decode_frame(YoloV8(), output, label_count=label_count)
        assert round_scores(result)[1] == [(EXPECTED_RECT, 900)]


def test_row_count_equal_to_anchor_count_requires_layout_or_labels():
    output = make_end_to_end_output([NORMALIZED_XYXY + [0.9, 1]], row_count=189)
    input_shape = (1, 96, 96, 3)
    with assert_raises(ValueError, "ambiguous", "layout="):
        decode_frame(YoloV8(), output, input_shape=input_shape)
    result = decode_frame(YoloV8(layout="end_to_end"), output, input_shape=input_shape)
    assert round_scores(result) == [[], [(EXPECTED_RECT, 900)]]
    result = decode_frame(YoloV8(), output, input_shape=input_shape, label_count=3)
    assert round_scores(result) == [[], [(EXPECTED_RECT, 900)], []]


def test_720_rows_with_two_labels_require_layout():
    """720 is the anchor count of strides 8 and 16, and six channels fit a box and two classes."""
    with assert_raises(ValueError, "layout="):
        decode_frame(YoloV8(), make_end_to_end_output(row_count=720), label_count=2)


def test_oriented_rows_are_rejected():
    output = make_end_to_end_output(channel_count=7)
    for postprocessor, label_count in ((YoloV8(), 3), (YoloV8Obb(), 0)):
        with assert_raises(ValueError, "end2end=False"):
            decode_frame(postprocessor, output, label_count=label_count)


def make_pose_output():
    row = NORMALIZED_XYXY + [0.9, 0] + [0.5, 0.3, 0.95] * 17
    return make_end_to_end_output([row], channel_count=len(row))


def test_pose_rows_are_decoded():
    result = decode_frame(YoloV8Pose(), make_pose_output())
    assert round_scores(result) == [[(EXPECTED_RECT, 900)]]
    assert_allclose(result[0][0][2], [96, 57.6, 0.95] * 17)


def test_pose_rows_suggest_yolov8_pose():
    with assert_raises(ValueError, "YoloV8Pose"):
        decode_frame(YoloV8(), make_pose_output())


def test_class_beyond_equal_per_class_thresholds_is_discarded():
    output = make_end_to_end_output([NORMALIZED_XYXY + [0.9, 2], NORMALIZED_XYXY + [0.9, 5]])
    result = decode_frame(YoloV8(threshold=[0.5] * 3), output, label_count=0)
    assert round_scores(result) == BEST_DETECTION
