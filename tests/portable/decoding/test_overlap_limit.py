"""Soft-NMS and oriented boxes are exact up to `MAX_OVERLAP_COUNT` overlaps, and raise above it."""

import math

from assertions import assert_allclose, assert_raises
from dense_scenes import CLUSTERED_INPUT_SHAPE, ROD_COUNT, encode_standard, iterate_rod_rows
from fake_model import DEFAULT_ROI, NORMALIZED_BOX, FakeModel, decode_frame, make_output
from ml.kernels import overlap_limit
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_obb import YoloV8Obb
from ml.utils import NMS

LOWERED_LIMIT = 123
# Each kept box is compared with every later one: 10 boxes have 45 overlaps, and 40 have 780.
COUNT_BELOW_LIMIT, COUNT_ABOVE_LIMIT = 10, 40
WIDE_SIGMA = 100  # An identical box multiplies a score by exp(-1 / 100).


class lower_overlap_limit:
    """A context manager that sets `MAX_OVERLAP_COUNT` to `LOWERED_LIMIT`."""

    def __enter__(self):
        self._module = overlap_limit
        self._original_limit = self._module.MAX_OVERLAP_COUNT
        self._module.MAX_OVERLAP_COUNT = LOWERED_LIMIT

    def __exit__(self, error_type, error, traceback):
        self._module.MAX_OVERLAP_COUNT = self._original_limit


def make_identical_boxes(count, *, extras=()):
    return make_output([NORMALIZED_BOX + [0.9] + list(extras)] * count)


def assert_limit_applies_to_each_frame(postprocessor, *, extras=()):
    """`postprocessor` must keep identical boxes."""
    sparse_output = make_identical_boxes(COUNT_BELOW_LIMIT, extras=extras)
    dense_output = make_identical_boxes(COUNT_ABOVE_LIMIT, extras=extras)
    model = FakeModel(sparse_output)
    with lower_overlap_limit():
        with assert_raises(ValueError, str(LOWERED_LIMIT)):
            decode_frame(postprocessor, dense_output, model=model)
        for _ in range(4):  # Together these frames exceed the limit.
            [detections] = decode_frame(postprocessor, sparse_output, model=model)
            assert len(detections) == COUNT_BELOW_LIMIT
    assert len(decode_frame(postprocessor, dense_output, model=model)[0]) == COUNT_ABOVE_LIMIT


def test_default_limit_is_one_million():
    assert overlap_limit.MAX_OVERLAP_COUNT == 1_000_000


def test_soft_nms_raises_above_limit():
    assert_limit_applies_to_each_frame(YoloV8(nms_sigma=WIDE_SIGMA))


def test_oriented_boxes_raise_above_limit():
    assert_limit_applies_to_each_frame(YoloV8Obb(iou=1), extras=[0.5])


def test_utils_soft_nms_raises_above_limit():
    nms = NMS(192, 192, DEFAULT_ROI)
    for _ in range(COUNT_ABOVE_LIMIT):
        nms.add_bounding_box(10, 10, 50, 50, 0.9, 0)
    with lower_overlap_limit(), assert_raises(ValueError, str(LOWERED_LIMIT)):
        nms.get_bounding_boxes(sigma=WIDE_SIGMA)


def test_greedy_nms_has_no_limit():
    with lower_overlap_limit():
        [detections] = decode_frame(YoloV8(iou=1), make_identical_boxes(COUNT_ABOVE_LIMIT))
    assert len(detections) == COUNT_ABOVE_LIMIT


def test_soft_nms_keeps_every_box_with_115_000_overlaps():
    box_count = 480
    postprocessor = YoloV8(nms_threshold=0, nms_sigma=WIDE_SIGMA, max_detections=box_count)
    [detections] = decode_frame(postprocessor, make_identical_boxes(box_count))
    assert len(detections) == box_count
    expected_scores = [0.9 * math.exp(-rank / WIDE_SIGMA) for rank in range(box_count)]
    assert_allclose([score for _, score in detections], expected_scores, tolerance=1e-4)


def test_200_parallel_rods_are_all_detected():
    output = encode_standard(iterate_rod_rows(), channel_count=6)
    [detections] = decode_frame(YoloV8Obb(), output, input_shape=CLUSTERED_INPUT_SHAPE)
    assert len(detections) == ROD_COUNT
