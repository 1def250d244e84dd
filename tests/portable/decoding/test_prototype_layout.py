"""Prototypes of shape (1, 32, 32, 32), whose layout only their spatial smoothness reveals."""

import oracle
from fake_model import count_anchors, decode_frame, make_output
from mask_prototypes import (
    assert_masks_match_oracle,
    make_prototypes,
)
from ml.postprocessing.yolov8_seg import YoloV8Seg
from seeded_random import SeededRandom

SIZE, GRID_SIZE, DEPTH = 128, 32, 32
CHANNELS_LAST_INPUT, CHANNELS_FIRST_INPUT = (1, SIZE, SIZE, 3), (1, 3, SIZE, SIZE)
SQUARE_ROI = (0, 0, SIZE, SIZE)


def assert_mask_matches_oracle(*, input_shape, channels_last):
    random = SeededRandom(0)
    # Each prototype is a plane through the grid's centre, with a gradient of its own.
    gradients = [(random.uniform(-0.6, 0.6), random.uniform(-0.6, 0.6)) for _ in range(DEPTH)]

    def get_cell_values(x, y):
        dx, dy = 2 * x / GRID_SIZE - 1, 2 * y / GRID_SIZE - 1
        return [slope_x * dx + slope_y * dy for slope_x, slope_y in gradients]

    prototypes = make_prototypes(
        get_cell_values, height=GRID_SIZE, width=GRID_SIZE, depth=DEPTH, channels_last=channels_last
    )
    rows = [[0.5, 0.5, 0.75, 0.5, 0.9] + [random.uniform(-1, 1) for _ in range(DEPTH)]]
    boxes = make_output(rows, anchor_count=count_anchors(SIZE, SIZE))
    result = decode_frame(YoloV8Seg(), boxes, prototypes, roi=SQUARE_ROI, input_shape=input_shape)
    expected = oracle.decode(rows, SQUARE_ROI, extra_count=DEPTH)
    assert_masks_match_oracle(result, expected, SQUARE_ROI, prototypes)


def test_channels_first_prototypes_with_channels_last_input():
    assert_mask_matches_oracle(input_shape=CHANNELS_LAST_INPUT, channels_last=False)


def test_channels_last_prototypes_with_channels_first_input():
    assert_mask_matches_oracle(input_shape=CHANNELS_FIRST_INPUT, channels_last=True)


def test_channels_first_prototypes_with_channels_first_input():
    assert_mask_matches_oracle(input_shape=CHANNELS_FIRST_INPUT, channels_last=False)


def test_channels_last_prototypes_with_channels_last_input():
    assert_mask_matches_oracle(input_shape=CHANNELS_LAST_INPUT, channels_last=True)
