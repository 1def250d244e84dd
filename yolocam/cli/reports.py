"""The per-frame reports of `yolocam detect`, and their output formats."""

import json
from collections.abc import Iterable, Sequence
from typing import TypedDict

# The functional syntax is needed because "class" is a keyword. "id", "velocity" and "missed" are
# for tracks. The model's task adds at most one of "keypoints", "mask" and "corners".
DetectionRecord = TypedDict(
    "DetectionRecord",
    {
        "id": int, "class": int, "name": str, "score": float, "box": Sequence[int],
        "velocity": list[float], "missed": float,
        "keypoints": list[list[float]], "mask": list[list[int]], "corners": list[list[float]],
    },
    total=False,
)  # fmt: skip

_UNKNOWN_WORLD_POSITION = (-1, -1, -1)


class Report(TypedDict, total=False):
    """The detections in one image or video frame, or a file's `error`, as `--json` prints it."""

    picture: str
    video: str
    frame: int
    time: float
    width: int
    height: int
    detections: list[DetectionRecord]
    best_score: float
    best_name: str | None
    saved: str
    error: str


def _print_detection_rows(records: list[DetectionRecord]) -> None:
    name_width = max(len("class"), *(len(record["name"]) for record in records))
    has_ids = "id" in records[0]
    print(f"  {'class':{name_width}}  score     x     y     w     h{'    id' if has_ids else ''}")
    for record in records:
        values = [*record["box"], record["id"]] if has_ids else record["box"]
        columns = (f"{value:5}" for value in values)
        print(f"  {record['name']:{name_width}}  {record['score']:.3f}", *columns)


def print_table(reports: Iterable[Report]) -> None:
    for report in reports:
        if "error" in report:
            continue  # It is already on stderr.
        if "video" in report:
            print(f"{report['video']}, frame {report['frame']}, {report['time']:.3f} s")
        else:
            print(report["picture"])
        if report["detections"]:
            _print_detection_rows(report["detections"])
        elif "best_score" not in report:
            print("  no tracks")
        elif best_score := report["best_score"]:
            print(f"  no detections; the best score is {best_score:.3g}, {report['best_name']}")
        else:
            print("  no detections; the best score is 0")
        if "saved" in report and ("picture" in report or report["frame"] == 1):
            print(f"  saved {report['saved']}")


def print_mot(reports: Iterable[Report]) -> None:
    """Print MOTChallenge text, whose pixel coordinates are 1-based."""
    for report in reports:
        for record in report.get("detections", ()):
            x, y, width, height = record["box"]
            fields = report["frame"], record["id"], x + 1, y + 1, width, height, record["score"]
            print(*fields, *_UNKNOWN_WORLD_POSITION, sep=",")


def print_json(reports: Iterable[Report]) -> None:
    """Stream one JSON array. It is closed even if `reports` raises KeyboardInterrupt."""
    print("[", end="")
    try:
        for index, report in enumerate(reports):
            print(("," if index else "") + json.dumps(report), flush=True)
    finally:
        print("]")


PRINTERS_BY_FORMAT = {"table": print_table, "json": print_json, "mot": print_mot}
