"""The lowest-scoring candidate of a frame is decoded, however many score above it."""

from fake_model import EXPECTED_RECT, TOP_LEFT_RECT, decode_frame, make_output
from ml.postprocessing.yolov8 import YoloV8

INPUT_SHAPE = (1, 640, 640, 3)
FIRST_WEAK_ROW = [16, 16, 16, 16, 78]  # TOP_LEFT_BOX, at a scale of 1/128.
LAST_WEAK_ROW = [112, 112, 16, 16, 77]
LAST_WEAK_RECT = (156, 156, 24, 24)


def make_crowded_output(anchor_count):
    """Return an output with two weak objects, and NORMALIZED_BOX at all remaining anchors."""
    output = make_output(channel_count=5, anchor_count=anchor_count, dtype="B", scale=1 / 128)
    for channel, raw_value in enumerate((64, 64, 32, 64)):
        output.get_channel(channel)[:] = raw_value
    for offset in range(33):  # Scores from 0.75 to 1.
        output.get_channel(4)[offset::33] = 96 + offset * 7 % 33
    output.set_raw_row(0, FIRST_WEAK_ROW)
    output.set_raw_row(anchor_count - 1, LAST_WEAK_ROW)
    return output


def test_weakest_of_8400_and_10000_candidates_are_detected():
    for anchor_count in (8400, 10000):
        result = decode_frame(YoloV8(), make_crowded_output(anchor_count), input_shape=INPUT_SHAPE)
        expected = [(EXPECTED_RECT, 1.0), (TOP_LEFT_RECT, 78 / 128), (LAST_WEAK_RECT, 77 / 128)]
        assert result == [expected], anchor_count
