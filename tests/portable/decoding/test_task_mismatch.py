"""Mismatches between a model and its post-processor or labels that only the values reveal."""

from assertions import assert_raises
from fake_model import (
    EXPECTED_RECT,
    NORMALIZED_XYXY,
    FakeModel,
    decode_frame,
    decode_sequence,
    get_scores,
    make_cell_boxes,
    make_end_to_end_output,
    make_output,
    round_scores,
)
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_pose import YoloV8Pose
from seeded_random import SeededRandom

SIZE = 96
INPUT_SHAPE = (1, SIZE, SIZE, 3)
OBJECT_ANCHOR = 78
LABELLED_ROW = NORMALIZED_XYXY + [0.9, 0]


def make_grid_output(make_channels, *, channels_last=False):
    """Return a box around each cell, then a score for one object, then `make_channels(box)`."""
    boxes = make_cell_boxes(SIZE)
    output = make_output(channel_count=56, anchor_count=len(boxes), channels_last=channels_last)
    for anchor, box in enumerate(boxes):
        score = 0.9 if anchor == OBJECT_ANCHOR else 0.001
        output.set_real_row(anchor, box + [score] + make_channels(box))
    return output


def make_pose_output(*, channels_last):
    """Return 17 normalized keypoints inside each anchor's box."""
    random = SeededRandom(0)

    def make_keypoints(box):
        x, y, w, h = box
        values = []
        for _ in range(17):
            values += [x + w * random.uniform(-0.15, 0.15), y + h * random.uniform(-0.15, 0.15)]
            values.append(random.uniform(0.05, 0.95))
        return values

    return make_grid_output(make_keypoints, channels_last=channels_last)


def test_pose_grid_without_labels_suggests_yolov8_pose():
    for channels_last in (False, True):
        output = make_pose_output(channels_last=channels_last)
        assert get_scores(decode_frame(YoloV8Pose(), output, input_shape=INPUT_SHAPE)) == [900]
        with assert_raises(ValueError, "YoloV8Pose"):
            decode_frame(YoloV8(), output, input_shape=INPUT_SHAPE)


def test_detector_of_52_classes_is_not_mistaken_for_pose():
    random = SeededRandom(0)
    output = make_grid_output(lambda box: [random.uniform(0, 0.02) for _ in range(51)])
    result = decode_frame(YoloV8(), output, input_shape=INPUT_SHAPE)
    assert len(result) == 52
    assert get_scores(result) == [900]


def test_scored_end_to_end_row_without_label_raises_on_first_frame():
    for score in (0.9, 0.01):
        output = make_end_to_end_output([LABELLED_ROW, NORMALIZED_XYXY + [score, 5]])
        with assert_raises(ValueError, "labels"):
            decode_frame(YoloV8(), output, label_count=1)


def test_unscored_end_to_end_row_without_label_is_ignored():
    output = make_end_to_end_output([LABELLED_ROW, NORMALIZED_XYXY + [0, 5]])
    assert round_scores(decode_frame(YoloV8(), output, label_count=1)) == [[(EXPECTED_RECT, 900)]]


def test_passing_end_to_end_row_without_label_raises_on_later_frame():
    valid_output = make_end_to_end_output([LABELLED_ROW])
    for label_count, class_id in ((1, 1), (1, 79), (1, 4095), (2, 2)):
        postprocessor, model = YoloV8(), FakeModel(valid_output, label_count=label_count)
        expected = decode_frame(postprocessor, valid_output, model=model)
        output = make_end_to_end_output([LABELLED_ROW, NORMALIZED_XYXY + [0.8, class_id]])
        with assert_raises(ValueError, "labels"):
            decode_frame(postprocessor, output, model=model)
        assert decode_frame(postprocessor, valid_output, model=model) == expected


def test_end_to_end_row_below_threshold_without_label_is_ignored_on_later_frame():
    frames = [
        make_end_to_end_output([LABELLED_ROW]),
        make_end_to_end_output([LABELLED_ROW, NORMALIZED_XYXY + [0.01, 5]]),
    ]
    assert round_scores(decode_sequence(YoloV8(), frames, label_count=1)) == [
        [(EXPECTED_RECT, 900)]
    ]
