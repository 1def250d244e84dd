"""Joins the fragments of an object that tiles have cut, with their masks, keypoints or corners."""

from micropython import const
from ulab import numpy as np

from ml.results import CORNERS, MASK, get_extra_kind

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ml.typedefs import Array, Detection, Rect

    Fragment = Any  # A `Detection`, whose length the type checker cannot infer.


def add_joined_fragments(
    result: "list[list[Detection]]",
    groups: "list[list[int]]",
    entries: "Sequence[tuple[Fragment, int, int]]",
    compute_overlap: "Callable[[int, int], int]",
) -> None:
    """Add a detection to `result` for each object in `groups`, which index `entries`.

    An entry is a fragment, its class id and its view. A group is a fragment and those that it
    overlaps, so an object that spans a row of tiles has several groups.
    """
    while groups:
        group = groups.pop(0)
        class_id = entries[group[0]][1]
        for member in group:  # The group grows during the loop.
            for other in groups[:]:
                is_same_class = entries[other[0]][1] == class_id
                if is_same_class and any(compute_overlap(member, index) for index in other):
                    group += other
                    groups.remove(other)
        fragments = [entries[index][0] for index in group]
        joined = _join_fragments(fragments) if fragments[1:] else fragments[0]
        detections = result[class_id]
        position = len(detections)
        while position and detections[position - 1][1] < joined[1]:
            position -= 1
        detections.insert(position, joined)


def _join_fragments(fragments: "list[Fragment]") -> "Detection":
    """Return the detection that encloses all the fragments, with the score of the first."""
    left, top, w, h = fragments[0][0]
    right, bottom = left + w, top + h
    for fragment in fragments:
        x, y, w, h = fragment[0]
        left, top, right, bottom = min(left, x), min(top, y), max(right, x + w), max(bottom, y + h)
    rect, score = (left, top, right - left, bottom - top), fragments[0][1]
    if len(fragments[0]) < 3:
        return rect, score
    extras = [fragment[2] for fragment in fragments]
    if get_extra_kind(extras[0]) == MASK:
        return rect, score, _join_masks(rect, fragments)
    if get_extra_kind(extras[0]) == CORNERS:
        return rect, score, _join_corners([corners.tolist() for corners in extras])
    # Each keypoint comes from the fragment with the highest confidence in it.
    choices = zip(*[keypoints.tolist() for keypoints in extras])
    return rect, score, np.array([max(each, key=lambda point: point[2:]) for each in choices])


def _join_masks(rect: "Rect", fragments: "list[Fragment]") -> "Array":
    """Tiles have one size, so the cells of their masks do too."""
    (_, _, w, h), _, largest = max(fragments, key=lambda fragment: fragment[2].size)
    scale_x, scale_y = largest.shape[1] / w, largest.shape[0] / h
    rows = max(round(rect[3] * scale_y), max(fragment[2].shape[0] for fragment in fragments))
    columns = max(round(rect[2] * scale_x), max(fragment[2].shape[1] for fragment in fragments))
    joined: Array = np.zeros((rows, columns), dtype=np.uint8)
    for (x, y, _, _), _, mask in fragments:
        height, width = mask.shape
        top = min(round((y - rect[1]) * scale_y), rows - height)
        left = min(round((x - rect[0]) * scale_x), columns - width)
        region = joined[top : top + height, left : left + width]
        region[:, :] = np.maximum(region, mask)
    return joined


def _join_corners(boxes: "list[list[list[float]]]") -> "Array":
    """Return the rectangle that encloses all the corners, parallel to the longest side."""
    sides = [(b[i][0] - b[1][0], b[i][1] - b[1][1]) for b in boxes for i in (0, 2)]
    x, y = max(sides, key=lambda side: side[0] ** 2 + side[1] ** 2)
    length = (x * x + y * y) ** 0.5
    cos, sin = (x / length, y / length) if length else (1, 0)
    us = [x * cos + y * sin for box in boxes for x, y in box]
    vs = [y * cos - x * sin for box in boxes for x, y in box]
    u0, u1, v0, v1 = min(us), max(us), min(vs), max(vs)
    vertices = (u0, v0), (u1, v0), (u1, v1), (u0, v1)
    corners: Array = np.array([[u * cos - v * sin, u * sin + v * cos] for u, v in vertices])
    return corners
