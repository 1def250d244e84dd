"""The overlap and the voting of oriented boxes.

A box is its *axes*: its centre x, y, then the vectors u and v from there to the midpoints of two
adjacent sides.
"""

from math import exp, sqrt

import micropython
from micropython import const

from ml.kernels import overlap_limit
from ml.kernels.nms import IOU_ONE

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Axes = Sequence[float]
    # The centre; xx, yy and xy of three times the covariance matrix; a quarter of the area.
    Gaussian = tuple[float, float, float, float, float, float]

# A shape.
_GAUSSIAN = const(0)
_AXES = const(1)
_VOTES = const(2)  # The total weight, then the weighted sums of the offsets from the axes.

_WEIGHT_ONE = const(1 << 16)  # The kept box's weight.
_NO_VOTES = (_WEIGHT_ONE, 0, 0, 0, 0, 0, 0)
_MAX_DISTANCE = const(16)  # Past this Bhattacharyya distance, ProbIoU is below 1e-7.


@micropython.native
def create_shape(axes: "Axes") -> "list[Any]":
    """Return the item of `Candidates.shapes` for a box."""
    x, y, ux, uy, vx, vy = axes
    xx, yy, xy = ux * ux + vx * vx, uy * uy + vy * vy, ux * uy + vx * vy
    return [(x, y, xx, yy, xy, ux * vy - uy * vx), axes, _NO_VOTES]


@micropython.native
def compute_prob_iou(first_shape: "list[Any]", second_shape: "list[Any]") -> float:
    """Return ProbIoU (Llerena et al., 2021): 1 less the Hellinger distance of two Gaussians."""
    x1, y1, xx1, yy1, xy1, area1 = first_shape[_GAUSSIAN]
    x2, y2, xx2, yy2, xy2, area2 = second_shape[_GAUSSIAN]
    xx, yy, xy, dx, dy = xx1 + xx2, yy1 + yy2, xy1 + xy2, x1 - x2, y1 - y2
    determinant = xx * yy - xy * xy
    distance = 0.75 * ((yy * dx - 2 * xy * dy) * dx + xx * dy * dy)
    if not (0 <= distance < _MAX_DISTANCE * determinant and area1 * area2 > 0):
        return 0.0
    bhattacharyya_coefficient = exp(-distance / determinant) * sqrt(4 * area1 * area2 / determinant)
    return 1 - sqrt(1 - bhattacharyya_coefficient) if bhattacharyya_coefficient < 1 else 1.0


class OrientedMetric:
    """The `OverlapMetric` of candidates with these `shapes` and `scores`."""

    def __init__(self, shapes: "list[Any]", scores: "Sequence[float]") -> None:
        self._shapes, self._scores = shapes, scores
        self._remaining_count = overlap_limit.MAX_OVERLAP_COUNT

    @micropython.native
    def compute_overlap(self, kept_index: int, index: int) -> int:
        self._remaining_count = remaining_count = self._remaining_count - 1
        if remaining_count < 0:
            raise overlap_limit.create_error()
        shapes = self._shapes
        return int(compute_prob_iou(shapes[kept_index], shapes[index]) * (IOU_ONE - 1))

    @micropython.native
    def vote(self, kept_index: int, index: int) -> None:
        """Add a box to the weighted mean, with its axes reordered to be nearest the kept box's."""
        kept = self._shapes[kept_index]
        kept_x, kept_y, kept_ux, kept_uy, kept_vx, kept_vy = kept[_AXES]
        x, y, ux, uy, vx, vy = self._shapes[index][_AXES]
        dot, cross = ux * kept_ux + uy * kept_uy, uy * kept_ux - ux * kept_uy
        if cross * cross > dot * dot:  # More than 45 degrees apart: rotate by 90.
            ux, uy, vx, vy, dot = vx, vy, -ux, -uy, -cross
        if dot <= 0:  # Rotate by 180.
            ux, uy, vx, vy = -ux, -uy, -vx, -vy
        # The sums are integers, so that they do not depend on the order of the votes.
        weight = _WEIGHT_ONE * self._scores[index] / self._scores[kept_index]
        to_int = int  # A local name is faster than a builtin.
        total, sum_x, sum_y, sum_ux, sum_uy, sum_vx, sum_vy = kept[_VOTES]
        kept[_VOTES] = (
            total + to_int(weight),
            sum_x + to_int((x - kept_x) * weight), sum_y + to_int((y - kept_y) * weight),
            sum_ux + to_int((ux - kept_ux) * weight), sum_uy + to_int((uy - kept_uy) * weight),
            sum_vx + to_int((vx - kept_vx) * weight), sum_vy + to_int((vy - kept_vy) * weight),
        )  # fmt: skip

    def pop_voted_axes(self, kept_index: int) -> "Axes":
        """Return the score-weighted mean of a kept box and its voters, and free its shape."""
        _, axes, votes = self._shapes[kept_index]
        self._shapes[kept_index] = None
        return [value + offset / votes[0] for value, offset in zip(axes, votes[1:])]
