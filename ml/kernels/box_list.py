"""Runs NMS on the boxes that `NMS.add_bounding_box` collects."""

from array import array

import micropython
from micropython import const
from ulab import numpy as np

from ml.kernels import compute_gain
from ml.kernels.candidates import Candidates
from ml.kernels.extras import replace_detections
from ml.kernels.keypoints import map_keypoints

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from typing import Any

    # xmin, ymin, xmax, ymax, score, label index, and keypoints or None.
    Box = tuple[float, float, float, float, float, int, Any]

_MAX_BOX_COUNT = const(65535)  # Indices are uint16.
_KEYPOINTS = const(6)


def suppress_box_list(boxes: "list[Box]", nms: "Any") -> "list[list[Any]]":
    """Return the result of a configured `NMS` for `boxes`."""
    candidates = _create_candidates(boxes, nms.window_w, nms.window_h)
    nms.set_region(nms.roi, nms.roi, candidates.extent)
    nms.suppress(candidates)
    result = nms.map_to_image(candidates, 1)
    for box in boxes:
        if box[_KEYPOINTS] is not None:
            _add_keypoints(result, boxes, candidates, nms)
            break
    return result


@micropython.native
def _create_candidates(boxes: "list[Box]", width: float, height: float) -> Candidates:
    """Clip the valid boxes to the window. A candidate's anchor is its index in `boxes`."""
    capacity = len(boxes)
    if capacity > _MAX_BOX_COUNT:
        raise ValueError(f"NMS takes at most {_MAX_BOX_COUNT} boxes, got {capacity}")
    candidates = Candidates(capacity, capacity)
    anchors, class_ids, scores = candidates.anchors, candidates.class_ids, candidates.scores
    candidates.boxes = corners = array("i", candidates.boxes)
    gain = compute_gain(width, height)
    candidates.extent = width * gain, height * gain
    count, to_int = 0, int  # A local name is faster than a builtin.
    for index in range(capacity):
        xmin, ymin, xmax, ymax, score, label_index, _ = boxes[index]
        if xmin < 0:
            xmin = 0
        if ymin < 0:
            ymin = 0
        if xmax > width:
            xmax = width
        if ymax > height:
            ymax = height
        if xmin < xmax and ymin < ymax and score >= 0:
            offset = 4 * count
            corners[offset], corners[offset + 1] = to_int(xmin * gain), to_int(ymin * gain)
            corners[offset + 2], corners[offset + 3] = to_int(xmax * gain), to_int(ymax * gain)
            # `+ 0.0` converts -0.0, whose bit pattern would rank last, to +0.0.
            scores[count] = score + 0.0 if score < 1 else 1
            anchors[count], class_ids[count] = index, to_int(label_index)
            count += 1
    candidates.count = count
    return candidates


def _add_keypoints(
    result: "list[list[Any]]", boxes: "list[Box]", candidates: Candidates, nms: "Any"
) -> None:
    """Extend the detection of each box that has keypoints with a mapped copy of them."""

    def extend_detection(index: int, detection: "Any") -> "Any":
        keypoints = boxes[candidates.anchors[index]][_KEYPOINTS]
        if keypoints is None:
            return detection
        copy = np.array(keypoints, dtype=np.float)
        return detection + (map_keypoints(copy, nms.window_w, nms.window_h, nms.roi),)

    replace_detections(result, candidates, extend_detection)
