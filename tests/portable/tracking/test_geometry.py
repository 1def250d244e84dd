"""`ml.geometry`."""

import math

from ulab import numpy as np

from assertions import assert_allclose, assert_raises
from ml.geometry import mask_area, mask_centroid, oriented_box

RECT = (10, 20, 30, 50)
RECT_AREA, RECT_CENTRE = 1500, (25, 45)


def test_mask_is_measured_in_image_pixels():
    mask = np.zeros((40, 20), dtype=np.uint8)
    mask[:30, 10:] = 255
    mask[30:, :] = 255
    rect, cell_width, cell_height = (100, 50, 80, 120), 4, 3
    assert_allclose([mask_area(rect, mask)], [500 * cell_width * cell_height], tolerance=0.1)
    expected_centroid = (100 + 13 * cell_width, 50 + 23 * cell_height)
    assert_allclose(mask_centroid(rect, mask), expected_centroid, tolerance=0.01)


def test_full_mask_of_any_shape_covers_its_rect():
    for shape in ((160, 160), (1, 1), (1, 5)):
        mask = np.full(shape, 255, dtype=np.uint8)
        assert_allclose([mask_area(RECT, mask)], [RECT_AREA], tolerance=0.1)
        assert_allclose(mask_centroid(RECT, mask), RECT_CENTRE, tolerance=0.01)


def test_empty_mask_has_zero_area_and_the_centre_of_its_rect():
    mask = np.zeros((3, 4), dtype=np.uint8)
    assert mask_area(RECT, mask) == 0
    assert_allclose(mask_centroid(RECT, mask), RECT_CENTRE, tolerance=0.01)


def test_oriented_box_is_independent_of_first_corner_and_winding_order():
    offsets = (-40, -10), (40, -10), (40, 10), (-40, 10)
    for degrees in (0, 30, -60, 89, -89):
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        clockwise = [[200 + x * cos - y * sin, 100 + x * sin + y * cos] for x, y in offsets]
        for corners in (clockwise, list(reversed(clockwise))):
            for first in range(4):
                centre, size, angle = oriented_box(np.array(corners[first:] + corners[:first]))
                expected = (200, 100, 80, 20, degrees)
                assert_allclose(centre + size + (angle,), expected, tolerance=0.01)


def test_other_kinds_of_extra_are_rejected():
    for extra in (None, np.zeros((17, 3))):
        for measure in (mask_area, mask_centroid):
            with assert_raises(ValueError, "mask"):
                measure(RECT, extra)
        with assert_raises(ValueError, "corners"):
            oriented_box(extra)
