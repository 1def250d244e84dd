"""`Merger`: one result from the results of several views of a frame.

A box that touches an edge of its view inside the frame is only a *fragment* of its object. NMS runs
on the whole boxes first and then on the fragments, so a fragment is kept only if no view saw all of
its object. Those fragments are joined.
"""

from array import array

import micropython
from micropython import const

from ml.kernels import compute_gain, import_module
from ml.kernels.candidates import Candidates
from ml.kernels.nms import IOU_ONE
from ml.results import CORNERS, get_extra_kind
from ml.utils import NMS, best_first

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from micropython import ptr32, uint

    from ml.typedefs import Detection, Rect, Result

    Entry = tuple[Any, int, int]  # A detection, its class id and its view's index.

_EDGE_DIVISOR = const(64)  # A box touches an edge within 1/64 of its view's size.
_MAX_BOX_COUNT = const(65535)
_WHOLE_FRAME = const(0)  # The index of the first view.


class Merger:
    """Collects the views of one frame, and is the `OverlapMetric` of their NMS."""

    def __init__(self, frame: "Rect") -> None:
        x, y, w, h = frame
        self._frame = x, y, x + w, y + h
        self._gain = int(compute_gain(x + w, y + h))  # From pixels to fixed point.
        self._view_boxes = array("i")
        self._whole: list[Entry] = []
        self._fragments: list[Entry] = []
        self._class_count = 0

    @micropython.native
    def add_view(self, result: "Result", view: "Rect") -> None:
        """Add the result of the next view. The first is the whole frame."""
        x, y, w, h = view
        view_index, gain = len(self._view_boxes) // 4, self._gain
        self._view_boxes += array("i", (x * gain, y * gain, (x + w) * gain, (y + h) * gain))
        # A whole box stays inside these. At an edge of the frame they lie outside the view.
        frame_left, frame_top, frame_right, frame_bottom = self._frame
        margin_x, margin_y = w // _EDGE_DIVISOR + 1, h // _EDGE_DIVISOR + 1
        left = x + (margin_x if x != frame_left else -margin_x)
        top = y + (margin_y if y != frame_top else -margin_y)
        right = x + w - (margin_x if x + w != frame_right else -margin_x)
        bottom = y + h - (margin_y if y + h != frame_bottom else -margin_y)
        class_id = 0
        for detections in result:
            if detections:
                for detection in detections:
                    x, y, w, h = detection[0]
                    is_whole = x >= left and y >= top and x + w <= right and y + h <= bottom
                    entries = self._whole if is_whole else self._fragments
                    entries.append((detection, class_id, view_index))
            class_id += 1  # noqa: SIM113 (enumerate would allocate a tuple for each class)
        if class_id > self._class_count:
            self._class_count = class_id

    def merge(self, agnostic: bool, max_detections: "int | None") -> "list[list[Detection]]":
        """Return the merged result, or `[]` if no view had a detection."""
        self._entries = entries = self._whole + self._fragments
        if not entries:
            return []
        self._whole_count = whole_count = len(self._whole)
        first = entries[0][0]
        self._has_corners = len(first) > 2 and get_extra_kind(first[2]) == CORNERS
        self._duplicates: dict[int, list[int]] = {}  # The suppressed indices, by kept index.
        candidates = self._create_candidates()
        _, _, right, bottom = self._frame
        roi = 0, 0, right, bottom
        nms = NMS(right, bottom, roi)
        nms.configure(0.5, agnostic=agnostic, vote=True)
        nms.set_region(roi, roi, (right * self._gain, bottom * self._gain))
        for candidates.first, candidates.count in ((0, whole_count), (whole_count, len(entries))):
            nms.suppress(candidates)

        kept = candidates.kept_indices[: candidates.kept_count]
        result: list[list[Detection]] = [[] for _ in range(self._class_count)]
        groups = []
        for index in kept:
            if index < whole_count:
                result[entries[index][1]].append(self._select_finest(index))
            else:
                groups.append([index] + self._duplicates.get(index, []))
        if groups:
            from ml.tiling.fragments import add_joined_fragments

            add_joined_fragments(result, groups, entries, self.compute_overlap)
        if max_detections and len(kept) > max_detections:
            _keep_best(result, int(max_detections))
        return result

    @micropython.native
    def compute_overlap(self, kept_index: int, index: int) -> int:
        """Return `IOU_ONE` if two entries are of one object, else 0."""
        kept, _, kept_view = self._entries[kept_index]
        other, _, view = self._entries[index]
        if view == kept_view:  # The post-processor has already separated them.
            return 0
        if not _is_same_object(
            self._boxes, self._view_boxes, kept_index, index, kept_view, view, self._whole_count
        ):
            return 0
        if self._has_corners and index < self._whole_count:
            # Adjacent slanted boxes have nearly the same upright box.
            oriented = import_module("ml.kernels.oriented")
            shapes = [oriented.create_shape(_get_axes(each[2])) for each in (kept, other)]
            return IOU_ONE if oriented.compute_prob_iou(*shapes) > 0.5 else 0
        return IOU_ONE

    def vote(self, kept_index: int, index: int) -> None:
        """Record a suppressed entry."""
        self._duplicates.setdefault(kept_index, []).append(index)

    @micropython.native
    def _create_candidates(self) -> Candidates:
        entries, gain = self._entries, self._gain
        count = len(entries)
        if count > _MAX_BOX_COUNT:
            raise ValueError(f"the tiles may have at most {_MAX_BOX_COUNT} boxes, got {count}")
        candidates = Candidates(count, count)
        corners: list[int] = []
        for index in range(count):
            detection, candidates.class_ids[index], _ = entries[index]
            x, y, w, h = detection[0]
            corners += int(x * gain), int(y * gain), int((x + w) * gain), int((y + h) * gain)
            candidates.anchors[index], candidates.scores[index] = index, detection[1]
        candidates.boxes = self._boxes = array("i", corners)
        candidates.metric = self
        return candidates

    def _select_finest(self, index: int) -> "Detection":
        """Return a kept whole detection. A tile's box replaces the whole frame's coarser one."""
        detection, _, view = self._entries[index]
        if view == _WHOLE_FRAME:
            others = [i for i in self._duplicates.get(index, ()) if i < self._whole_count]
            if others:
                finer = self._entries[max(others, key=lambda i: (self._entries[i][0][1], -i))][0]
                return (finer[0], detection[1]) + finer[2:]
        return detection


def _keep_best(result: "list[list[Detection]]", count: int) -> None:
    """Remove all but the best `count` detections. Each class's list is best first."""
    for _, _, class_id in (detection[:3] for detection in best_first(result)[count:]):
        result[class_id].pop()


def _get_axes(corners: "Any") -> "Sequence[float]":
    (x0, y0), (x1, y1), (x2, y2), _ = corners.tolist()
    return (x0 + x2) / 2, (y0 + y2) / 2, (x1 - x0) / 2, (y1 - y0) / 2, (x2 - x1) / 2, (y2 - y1) / 2


# fmt: off
@micropython.viper
def _is_same_object(boxes: ptr32, views: ptr32, kept: int, other: int, kept_view: int,
                    other_view: int, whole_count: int) -> bool:
    """Whether two boxes from different views are of one object. Fragments follow `whole_count`.

    Two whole boxes are if their IoU is above a half. Two fragments are if it is so in the part of
    the frame that both views saw. A whole box and a fragment are if it contains most of
    the fragment.
    """
    first, second = ptr32(uint(boxes) + (kept << 4)), ptr32(uint(boxes) + (other << 4))
    area = other_area = intersection = 1
    for axis in range(2):
        start, end = first[axis], first[axis + 2]
        other_start, other_end = second[axis], second[axis + 2]
        if kept >= whole_count:
            field = (other_view << 2) + axis
            start = start if start > views[field] else views[field]
            end = end if end < views[field + 2] else views[field + 2]
            field = (kept_view << 2) + axis
            other_start = other_start if other_start > views[field] else views[field]
            other_end = other_end if other_end < views[field + 2] else views[field + 2]
        shared = end if end < other_end else other_end
        shared -= start if start > other_start else other_start
        if shared <= 0:
            return False
        intersection *= shared >> 10  # Sides have 14 bits, so that a sum of areas fits in 30.
        area *= end - start >> 10
        other_area *= other_end - other_start >> 10
    if kept < whole_count and other >= whole_count:
        return 2 * intersection > other_area
    return 3 * intersection > area + other_area
# fmt: on
