"""Check the board's result for a benchmark case against an independent reference."""

import contextlib
import sys
from typing import Any

from scripts.support.device_scripts import Case, Report
from scripts.support.recordings import ROOT
from yolocam.model.postprocessors import get_postprocessor_class

sys.path.append(str(ROOT / "tests/portable/helpers"))
import oracle  # noqa: E402

# The allowed error of a corner, in pixels. The oracle's corners are exact and the board's are
# rounded; the desktop's are rounded too, and may round the other way.
_TOLERANCES = {"oracle": 0.6, "desktop": 1.01}
_END_TO_END_ROW_COUNT = 300
_MAX_NORMALIZED_COORDINATE = 4  # A model whose box centres are larger outputs pixels.
_MAX_CANDIDATES = 8400  # No case has more.


class WrongResultError(Exception):
    """The board's boxes differ from the reference."""


def _decode_on_desktop(case: Case, options: dict[str, Any]) -> Any:
    return case["recording"].decode(get_postprocessor_class(case["postprocessor"])(**options))


def count_candidates(case: Case) -> int:
    """Return the number of boxes that enter NMS, by decoding with suppression disabled."""
    greedy_options = {
        name: value
        for name, value in case["options"].items()
        if name not in ("nms_threshold", "nms_sigma")
    }
    no_suppression = {"iou": 1, "vote": False, "max_detections": _MAX_CANDIDATES}
    return sum(map(len, _decode_on_desktop(case, greedy_options | no_suppression)))


def _get_oracle_rows(case: Case) -> Any:
    """Return the output as one row per anchor, or None if the oracle cannot decode it.

    The oracle supports only plain detection with a single output and normalized coordinates.
    """
    recording = case["recording"]
    if case["postprocessor"] != "YoloV8" or len(recording.outputs) > 1:
        return None
    values = recording.dequantize_output()
    rows = values.T if values.shape[0] < values.shape[1] else values
    is_normalized = rows[:, :2].max() < _MAX_NORMALIZED_COORDINATE
    return rows.tolist() if is_normalized and len(rows) != _END_TO_END_ROW_COUNT else None


def _compute_expected_nms(case: Case) -> Any:
    """Return the oracle's Soft-NMS with the defaults of `NMS`, scaled from window to ROI."""
    boxes = [(box[:4], box[4], 0) for box in case["boxes"]]
    (window_width, window_height), (_, _, roi_width, roi_height) = case["window_size"], case["roi"]
    scales = (roi_width / window_width, roi_height / window_height) * 2
    kept = oracle.run_soft_nms(boxes, 0.1, 0.1, True, len(boxes))
    return [
        [([value * scale for value, scale in zip(xyxy, scales)], score) for xyxy, score, _ in kept]
    ]


def _compute_expected(case: Case) -> tuple[str, Any]:
    """Return the name of the reference, and its (xyxy, score) lists by class.

    The reference is yolocam on the desktop if the oracle does not support the output, or if a
    comparison is within rounding error of its threshold.
    """
    if case["kind"] == "nms":
        return "oracle", _compute_expected_nms(case)
    if (rows := _get_oracle_rows(case)) is not None:
        with contextlib.suppress(oracle.AmbiguousComparisonError):
            return "oracle", oracle.decode(rows, case["recording"].roi, **case["options"])
    return "desktop", [
        [((x, y, x + w, y + h), score) for (x, y, w, h), score, *_ in detections]
        for detections in _decode_on_desktop(case, case["options"])
    ]


def _verify_heap_independence(boxes: Any, unrestricted_boxes: Any) -> None:
    """Require identical rects, scores and order with a restricted and an unrestricted heap."""
    if boxes != unrestricted_boxes:
        actual = "MemoryError" if boxes is None else f"{sum(map(len, boxes))} boxes"
        expected_count = sum(map(len, unrestricted_boxes))
        raise WrongResultError(f"not the {expected_count} boxes of a free heap: got {actual}")


def verify_report(case: Case, report: Report) -> str:
    """Return the text of the "checked by" column. Raises `WrongResultError` on a mismatch."""
    boxes = report["yolocam"]["boxes"]
    is_heap_restricted = "unrestricted_boxes" in report
    if is_heap_restricted:
        _verify_heap_independence(boxes, report["unrestricted_boxes"])
    if boxes is None:
        return "out of memory" if report["yolocam"]["microseconds"] is None else ""
    reference_name, expected = _compute_expected(case)
    try:
        oracle.assert_matches(boxes, expected, _TOLERANCES[reference_name])
    except AssertionError as error:
        raise WrongResultError(f"differs from the {reference_name}: {error}") from None
    return reference_name + ("; identical with a free heap" if is_heap_restricted else "")
