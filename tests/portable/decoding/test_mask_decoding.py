"""`YoloV8Seg`: the values of masks, and the choice of the prototype output."""

from ulab import numpy as np

import oracle
from assertions import assert_raises
from fake_model import STRIDES, FakeOutput, decode_frame, make_output, round_scores
from mask_prototypes import assert_masks_match_oracle, make_half_plane_prototypes, make_prototypes
from ml.postprocessing.yolov8_seg import YoloV8Seg
from random_scenes import (
    INPUT_HEIGHT,
    INPUT_WIDTH,
    ROI,
    decode_wide_frame,
    make_random_raw_head,
    make_random_rows,
)
from seeded_random import SeededRandom


def make_random_prototypes(random, *, depth, dtype):
    return make_prototypes(
        lambda x, y: [random.uniform(-1, 1) for _ in range(depth)],
        height=INPUT_HEIGHT // 4,
        width=INPUT_WIDTH // 4,
        depth=depth,
        dtype=dtype,
    )


def test_mask_is_decoded_in_either_output_order_and_prototype_layout():
    raw_row = [50, 50, 37, 50] + [65] + [25] * 79 + [70]  # Box, 80 scores, first coefficient.
    boxes = make_output(
        [raw_row], channel_count=116, anchor_count=1344, dtype="b", scale=0.02002, zero_point=25
    )
    for outputs in (
        (boxes, make_half_plane_prototypes(channels_last=True)),
        (make_half_plane_prototypes(channels_last=False), boxes),
    ):
        result = decode_frame(
            YoloV8Seg(), *outputs, roi=(0, 0, 256, 256), input_shape=(1, 256, 256, 3)
        )
        assert round_scores(result) == [[((97, 64, 62, 128), 801)]] + [[]] * 79
        [(_, _, mask)] = result[0]
        assert mask.dtype == np.uint8
        assert mask.tolist() == [[255] * 16] * 16 + [[0] * 16] * 16


def test_random_masks_match_oracle():
    for seed, (depth, dtype) in enumerate(((32, "b"), (3, "B"), (5, "f"))):
        random = SeededRandom(seed)
        rows = make_random_rows(random, extra_count=depth, extra_range=(-1, 1))
        prototypes = make_random_prototypes(random, depth=depth, dtype=dtype)
        boxes = make_output(rows, anchor_count=len(rows))
        result = decode_wide_frame(YoloV8Seg(threshold=0.4), boxes, prototypes)
        expected = oracle.decode(rows, ROI, threshold=0.4, extra_count=depth)
        assert_masks_match_oracle(result, expected, ROI, prototypes)


def test_raw_head_masks_match_oracle():
    random = SeededRandom(3)
    outputs, rows = make_random_raw_head(random, dfl=False, class_count=2, extra_count=5)
    prototypes = make_random_prototypes(random, depth=5, dtype="b")
    result = decode_wide_frame(YoloV8Seg(threshold=0.8), prototypes, *outputs)
    expected = oracle.decode(rows, ROI, threshold=0.8, extra_count=5)
    assert_masks_match_oracle(result, expected, ROI, prototypes)


def make_raw_head_with_central_object(*, height, width, strides):
    """Return box, class and coefficient outputs for each stride. Every coefficient is 1."""
    outputs = [
        FakeOutput((1, height // stride, width // stride, channel_count), dtype="b", scale=0.1)
        for stride in strides
        for channel_count in (64, 2, 32)
    ]
    _, row_count, column_count, _ = outputs[1].shape
    outputs[1].set_real_row(row_count // 2 * column_count + column_count // 2, [5])
    for index in range(2, len(outputs), 3):
        outputs[index].values[:] = outputs[index].quantize(1)
    return outputs


def assert_half_plane_mask(outputs, *, input_shape, **options):
    """With a coefficient output mistaken for the prototypes, the mask would be uniform."""
    [[(_, _, mask)], _] = decode_frame(YoloV8Seg(**options), *outputs, input_shape=input_shape)
    mask_rows = mask.tolist()
    assert set(mask_rows[0]) == {255}
    assert set(mask_rows[-1]) == {0}


def test_prototypes_are_identified_by_stride_4():
    head = make_raw_head_with_central_object(height=128, width=256, strides=STRIDES)
    prototypes = make_half_plane_prototypes(height=32, width=64)
    assert_half_plane_mask([prototypes] + head, input_shape=(1, 128, 256, 3))


def test_prototypes_default_to_last_output_beside_stride_4_head():
    head = make_raw_head_with_central_object(height=64, width=64, strides=(4,) + STRIDES)
    prototypes = make_half_plane_prototypes(height=16, width=16)
    assert_half_plane_mask(head + [prototypes], input_shape=(1, 64, 64, 3))


def test_prototypes_before_stride_4_head_require_output_order():
    head = make_raw_head_with_central_object(height=64, width=64, strides=(4,) + STRIDES)
    outputs = [make_half_plane_prototypes(height=16, width=16)] + head
    with assert_raises(ValueError, "output_order"):
        decode_frame(YoloV8Seg(), *outputs, input_shape=(1, 64, 64, 3))
    assert_half_plane_mask(outputs, input_shape=(1, 64, 64, 3), output_order=list(range(1, 13)))
