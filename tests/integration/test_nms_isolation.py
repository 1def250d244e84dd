"""Separate `NMS` objects share no buffers, so each may be used by a thread of its own."""

import sys

import pytest

from ml.utils import NMS


def make_nms(*, x, roi, score):
    nms = NMS(400, 400, roi)
    nms.add_bounding_box(x, 0, x + 100, 100, score, 0)
    nms.add_bounding_box(x + 10, 200, x + 110, 300, score / 2, 1)
    return nms


@pytest.mark.parametrize("options", ({}, {"iou": 0.5}))
def test_result_is_unaffected_by_another_object_running_in_between(options):
    nms = make_nms(x=0, roi=(0, 0, 400, 400), score=0.5)
    other_nms = make_nms(x=200, roi=(10, 20, 800, 200), score=0.75)
    expected = [[((0, 0, 100, 100), 0.5)], [((10, 200, 100, 100), 0.25)]]
    assert nms.get_bounding_boxes(**options) == expected  # This also completes every import.

    def simulate_thread_switch(frame, event, argument):
        if event == "return" and frame.f_globals["__name__"].startswith("ml."):
            other_nms.get_bounding_boxes(**options)

    previous_profiler = sys.getprofile()
    sys.setprofile(simulate_thread_switch)
    try:
        result = nms.get_bounding_boxes(**options)
    finally:
        sys.setprofile(previous_profiler)
    assert result == expected
