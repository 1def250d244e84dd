"""The mapping of boxes from the model's input to image pixels."""

from ulab import numpy as np

from fake_model import (
    DEFAULT_ROI,
    EXPECTED_RECT,
    NORMALIZED_BOX,
    FakeModel,
    decode_frame,
    make_output,
    round_scores,
)
from ml.postprocessing.yolov8 import YoloV8


def decode_rect(box, *, roi=DEFAULT_ROI, anchor_count=756, **model_options):
    output = make_output([box + [0.9]], anchor_count=anchor_count)
    [[(rect, _)]] = decode_frame(YoloV8(), output, roi=roi, **model_options)
    return rect


def test_box_is_mapped_through_roi():
    assert decode_rect(NORMALIZED_BOX, roi=(100, 40, 400, 400)) == (250, 140, 100, 200)
    assert decode_rect(NORMALIZED_BOX, roi=(0, 0, 640, 480)) == (240, 120, 160, 240)


def test_box_is_mapped_from_non_square_input():
    rect = decode_rect(
        NORMALIZED_BOX, roi=(0, 0, 576, 320), anchor_count=3780, input_shape=(1, 320, 576, 3)
    )
    assert rect == (216, 80, 144, 160)


def test_box_is_mapped_from_channels_first_input():
    assert decode_rect(NORMALIZED_BOX, input_shape=(1, 3, 192, 192)) == EXPECTED_RECT


def test_array_input_gives_rects_in_input_pixels():
    output = make_output([NORMALIZED_BOX + [0.9]])
    result = YoloV8()(FakeModel(output), [np.zeros(3)], [output.tensor])
    assert round_scores(result) == [[(EXPECTED_RECT, 900)]]


def test_small_box_keeps_its_precision():
    assert decode_rect([0.5, 0.5, 0.0153, 0.0153], roi=(0, 0, 1280, 800)) == (630, 394, 20, 12)
    assert decode_rect([0.5, 0.5, 0.005, 0.1], roi=(0, 0, 1280, 800)) == (637, 360, 6, 80)


def test_rect_is_at_least_one_pixel_wide():
    assert decode_rect([0.5, 0.5, 0.0001, 0.1], roi=(0, 0, 1280, 800)) == (640, 360, 1, 80)


def test_rect_is_clipped_to_roi():
    assert decode_rect([0, 1, 0.5, 0.5]) == (0, 144, 48, 48)
    assert decode_rect([0.5, 0.5, 3, 1e30]) == DEFAULT_ROI


def test_box_outside_roi_does_not_count_towards_max_detections():
    rows = [[1.5, 0.5, 0.25, 0.5, 0.95], [0, 1, 0.5, 0.5, 0.9], NORMALIZED_BOX + [0.8]]
    result = decode_frame(YoloV8(max_detections=1), make_output(rows))
    assert round_scores(result) == [[((0, 144, 48, 48), 900)]]
