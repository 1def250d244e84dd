"""Raw heads, which have a box output and a class output for each stride."""

import oracle
from assertions import assert_raises
from fake_model import STRIDES, FakeOutput, decode_frame, round_scores
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_pose import YoloV8Pose
from random_scenes import (
    ROI,
    decode_wide_frame,
    make_random_raw_head,
)
from seeded_random import SeededRandom


def test_each_dtype_and_output_order_matches_oracle():
    def compare(seed):
        random = SeededRandom(seed)
        outputs, rows = make_random_raw_head(
            random, dfl=seed % 2 == 0, class_count=3, dtype="bBhfb"[seed % 5], flat=seed % 3 == 0
        )
        shuffled = [outputs.pop(random.randrange(len(outputs))) for _ in range(len(outputs))]
        options = {"threshold": 0.4 if seed % 4 < 2 else [0.7, 0.2, 0.5], "iou": 0.45}
        result = decode_wide_frame(YoloV8(**options), *shuffled)
        oracle.assert_matches(result, oracle.decode(rows, ROI, **options), tolerance=0.8)

    oracle.compare_seeds(compare, seed_count=10, min_compared=7)


def test_int16_distances_with_small_scale_keep_precision():
    outputs = []
    for stride in STRIDES:
        cell_count = (640 // stride) * (32 // stride)
        outputs.append(FakeOutput((1, cell_count, 4), dtype="h", scale=3e-4))
        outputs.append(FakeOutput((1, cell_count, 1), dtype="b", scale=0.1, zero_point=100))
    outputs[0].set_raw_row(anchor=40, raw_values=[32000, 1667, 32000, 1667])
    outputs[1].set_raw_row(anchor=40, raw_values=[120])
    result = decode_frame(YoloV8(), *outputs, input_shape=(1, 32, 640, 3), roi=(0, 0, 6400, 320))
    assert round_scores(result) == [[((2472, 0, 1536, 80), 881)]]


def make_four_class_head():
    """Return outputs in which boxes and classes have the same shape, and the oracle's result."""
    outputs, rows = make_random_raw_head(SeededRandom(0), dfl=False, class_count=4)
    return outputs, oracle.decode(rows, ROI, threshold=0.8)


def test_outputs_of_equal_shape_default_to_order_of_prepare():
    outputs, expected = make_four_class_head()
    oracle.assert_matches(
        decode_wide_frame(YoloV8(threshold=0.8), *outputs), expected, tolerance=0.8
    )


def test_outputs_of_equal_shape_in_another_order_require_output_order():
    outputs, expected = make_four_class_head()
    outputs.reverse()
    with assert_raises(ValueError, "ambiguous", "output_order="):
        decode_wide_frame(YoloV8(threshold=0.8), *outputs)
    postprocessor = YoloV8(threshold=0.8, output_order=[5, 4, 3, 2, 1, 0])
    oracle.assert_matches(decode_wide_frame(postprocessor, *outputs), expected, tolerance=0.8)


def test_invalid_output_order_is_rejected():
    outputs, _ = make_four_class_head()
    postprocessor = YoloV8(output_order=[0, 0])
    with assert_raises(ValueError, "output_order"):
        decode_wide_frame(postprocessor, *outputs)


def test_wrong_task_suggests_matching_class():
    for postprocessor, extra_count, class_name in (
        (YoloV8(), 1, "YoloV8Obb"),
        (YoloV8(), 51, "YoloV8Pose"),
        (YoloV8Pose(), 0, "use YoloV8"),
    ):
        outputs, _ = make_random_raw_head(
            SeededRandom(0), dfl=False, class_count=2, extra_count=extra_count
        )
        with assert_raises(ValueError, class_name):
            decode_wide_frame(postprocessor, *outputs, label_count=2)


def test_label_count_must_match_class_output():
    outputs, _ = make_random_raw_head(SeededRandom(0), dfl=False, class_count=2)
    with assert_raises(ValueError, "labels"):
        decode_wide_frame(YoloV8(), *outputs, label_count=3)
