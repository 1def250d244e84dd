"""Measurements of masks and oriented boxes, in image pixels."""

import math

from micropython import const
from ulab import numpy as np

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from ml.typedefs import Array, Rect

    Pair = tuple[float, float]


def mask_area(rect: "Rect", mask: "Array") -> float:
    """Return the number of image pixels covered by `mask` (0 and 255), stretched over `rect`."""
    _validate_mask(mask)
    return float(np.sum(_sum_rows(mask))) / (255 * mask.size) * rect[2] * rect[3]


def mask_centroid(rect: "Rect", mask: "Array") -> "Pair":
    """Return the centroid (x, y) of `mask`, stretched over `rect`; if empty, the rect's centre."""
    _validate_mask(mask)
    x, y, w, h = rect
    return x + w * _compute_centroid(_sum_rows(mask.T)), y + h * _compute_centroid(_sum_rows(mask))


def oriented_box(corners: "Array") -> "tuple[Pair, Pair, float]":
    """Return the centre (x, y), size (long side, short side) and angle of a rectangle.

    `corners` has shape (4, 2), in order around the rectangle. The angle is that of the long side,
    in degrees clockwise from horizontal, in (-90, 90].
    """
    if getattr(corners, "shape", None) != (4, 2):
        raise ValueError(f"corners must be an array of shape (4, 2), got {corners}")
    (x0, y0), (x1, y1), (x2, y2), _ = corners.tolist()
    sides = [
        (math.sqrt(dx * dx + dy * dy), math.degrees(math.atan2(dy, dx)))
        for dx, dy in ((x1 - x0, y1 - y0), (x2 - x1, y2 - y1))
    ]
    if sides[0][0] < sides[1][0]:
        sides.reverse()
    (long_side, angle), (short_side, _) = sides
    return ((x0 + x2) / 2, (y0 + y2) / 2), (long_side, short_side), 90 - (90 - angle) % 180


def _validate_mask(mask: "Array") -> None:
    if getattr(mask, "dtype", None) != np.uint8 or len(mask.shape) != 2 or not mask.size:
        raise ValueError(f"mask must be a non-empty 2-D uint8 array, got {mask}")


def _sum_rows(mask: "Array") -> "Array":
    """Return each row's sum as a float. ulab's `sum` along an axis would overflow at 8 bits."""
    return np.dot(mask, np.ones(mask.shape[1]))


def _compute_centroid(weights: "Array") -> float:
    """Return the centroid of equal cells with these `weights`, as a fraction of their extent."""
    total = float(np.sum(weights))
    if not total:
        return 0.5
    return (float(np.dot(weights, np.arange(len(weights)))) / total + 0.5) / len(weights)
