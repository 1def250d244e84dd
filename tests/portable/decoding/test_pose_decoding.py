"""`YoloV8Pose`: the shape, units and mapping of keypoints."""

import oracle
import task_oracle
from assertions import assert_allclose, assert_raises
from fake_model import (
    EXPECTED_RECT,
    NAN,
    NORMALIZED_BOX,
    PIXEL_BOX,
    FakeModel,
    FakeOutput,
    decode_frame,
    decode_sequence,
    make_output,
    round_scores,
)
from ml.postprocessing.yolov8_pose import YoloV8Pose
from random_scenes import (
    CELLS,
    INPUT_HEIGHT,
    INPUT_WIDTH,
    ROI,
    decode_wide_frame,
    make_random_raw_head,
    make_random_rows,
)
from seeded_random import SeededRandom


def decode_keypoints(row, *, keypoint_count):
    postprocessor = YoloV8Pose(kpt_shape=(keypoint_count, 3))
    [[(_, _, keypoints)]] = decode_frame(postprocessor, make_output([row]))
    return keypoints.tolist()


def assert_poses_match_oracle(result, expected):
    oracle.assert_matches(result, expected)
    for (_, _, keypoints), (_, _, extras) in oracle.pair_detections(result, expected):
        assert_allclose(keypoints, task_oracle.map_keypoints(extras, ROI), tolerance=0.01)


def test_17_keypoints_are_decoded_in_either_unit_and_layout():
    for keypoint in ([0.5, 0.3, 0.95], [96, 57.6, 0.95]):
        for channels_last in (False, True):
            row = NORMALIZED_BOX + [0.8] + keypoint * 17
            output = make_output({755: row}, channels_last=channels_last)
            result = decode_frame(YoloV8Pose(), output)
            assert round_scores(result) == [[(EXPECTED_RECT, 800)]]
            [[(_, _, keypoints)]] = result
            assert keypoints.shape == (17, 3)
            assert_allclose(keypoints, [96, 57.6, 0.95] * 17)


def test_keypoints_in_output_tensor_are_not_modified():
    for keypoint in ([0.5, 0.3, 0.95], [96, 57.6, 0.95]):
        for channels_last in (False, True):
            output = make_output([NORMALIZED_BOX + [0.8] + keypoint], channels_last=channels_last)
            original_values = output.values.tolist()
            assert decode_frame(YoloV8Pose(kpt_shape=(1, 3)), output, roi=ROI)
            assert output.values.tolist() == original_values


def test_two_value_keypoints_have_confidence_one():
    output = make_output([[64, 64, 32, 64, 0, 96, 32, 64, -8, 127]], dtype="b", scale=1 / 128)
    for num_classes, label_count in ((2, 0), (None, 2)):
        postprocessor = YoloV8Pose(kpt_shape=(2, 2), num_classes=num_classes)
        result = decode_frame(
            postprocessor, output, roi=(10, 20, 128, 256), label_count=label_count
        )
        assert result[0] == []
        [(_, _, keypoints)] = result[1]
        assert_allclose(keypoints, [42, 148, 1, 2, 274, 1])


def test_invalid_kpt_shape_is_rejected():
    with assert_raises(ValueError, "kpt_shape"):
        YoloV8Pose(kpt_shape=(17, 4))


def test_pixel_keypoints_are_mapped_from_non_square_input():
    output = make_output([[0.5, 0.5, 0.5, 0.5, 0.9, 24, 48, 0.7]], anchor_count=len(CELLS))
    [[(_, _, keypoints)]] = decode_wide_frame(YoloV8Pose(kpt_shape=(1, 3)), output)
    assert_allclose(keypoints, [ROI[0] + 125, ROI[1] + 315, 0.7], tolerance=0.01)


def test_keypoint_units_follow_most_confident_keypoint():
    row = NORMALIZED_BOX + [0.9] + [1, 1, 0] + [2, 2, 0] + [30, 30, 0.9]
    assert_allclose(decode_keypoints(row, keypoint_count=3)[2], [30, 30, 0.9])


def test_outlier_keypoint_does_not_change_units_of_others():
    row = NORMALIZED_BOX + [0.7] + [0.5, 0.5, 0.9] + [0.2, 4.5, 0.01]
    assert_allclose(decode_keypoints(row, keypoint_count=2)[0], [96, 96, 0.9])
    row = PIXEL_BOX + [0.7] + [NAN, 60, 0.9] + [90, 20, 0.01]
    assert_allclose(decode_keypoints(row, keypoint_count=2)[1], [90, 20, 0.01])


def test_keypoint_units_are_not_cached_between_frames():
    frames = [
        make_output([[20, 20, 40, 40, 0.9] + [3, 2, 0.6] + [30, 30, 0.1]]),
        make_output([PIXEL_BOX + [0.9] + [90, 60, 0.9] + [0, 0, 0]]),
    ]
    postprocessor = YoloV8Pose(kpt_shape=(2, 3), units="pixels")
    [[(_, _, keypoints)]] = decode_sequence(postprocessor, frames, roi=(0, 0, 320, 240))
    assert_allclose(keypoints[0], [150, 75, 0.9])


def test_random_poses_match_oracle():
    def compare(seed):
        rows = make_random_rows(SeededRandom(seed), extra_count=9, extra_range=(0, 1))
        output = make_output(rows, anchor_count=len(rows), channels_last=seed % 2 == 1)
        postprocessor = YoloV8Pose(threshold=0.4, kpt_shape=(3, 3))
        result = decode_wide_frame(postprocessor, output, label_count=2)
        assert_poses_match_oracle(result, oracle.decode(rows, ROI, threshold=0.4, extra_count=9))

    oracle.compare_seeds(compare, seed_count=10, min_compared=7)


def test_raw_head_poses_match_oracle():
    for seed, dfl in enumerate((True, False)):
        outputs, rows = make_random_raw_head(
            SeededRandom(seed), dfl=dfl, class_count=1, extra_count=6
        )
        # YOLOv8 doubles an offset from the cell's corner; YOLO26's is from the cell's centre.
        gain, origin = (2, 0) if dfl else (1, 0.5)
        for values, (column, row, stride) in zip(rows, CELLS):
            for start in (5, 8):
                dx, dy, logit = values[start : start + 3]
                values[start] = (dx * gain + column + origin) * stride / INPUT_WIDTH
                values[start + 1] = (dy * gain + row + origin) * stride / INPUT_HEIGHT
                values[start + 2] = task_oracle.sigmoid(logit)
        result = decode_wide_frame(YoloV8Pose(threshold=0.4, kpt_shape=(2, 3)), *outputs)
        assert_poses_match_oracle(result, oracle.decode(rows, ROI, threshold=0.4, extra_count=6))


def test_raw_head_may_have_one_keypoint_output_for_all_strides():
    shapes = [(1, cell_count, channels) for cell_count in (512, 128, 32) for channels in (64, 1)]
    for keypoint_shape in ((1, 672, 32), (1, 32, 672)):
        outputs = [FakeOutput(shape, dtype="b", scale=0.1) for shape in [keypoint_shape] + shapes]
        model = FakeModel(*outputs, input_shape=(1, 128, 256, 3))
        assert YoloV8Pose(kpt_shape=(16, 2)).output_format(model).num_anchors == 672
