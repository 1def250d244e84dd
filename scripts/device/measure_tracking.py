"""The board's side of `benchmarks/tracking.py`. Each measurement is printed as a line of JSON."""

import json

from micropython import const

from ml.counting import LineCounter, Zone
from ml.following import Follower
from ml.tracking import Tracker
from scripts.device import fixtures, timing

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable

    from ml.typedefs import Result

_REPEATS = const(15)
_HEAP_SAMPLE_COUNT = const(20)
_FRAME_SECONDS = const(1 / 30)
# Pixels between the left edges of adjacent boxes, which are 30 pixels wide.
_DISJOINT_SPACING = const(60)
_OVERLAPPING_SPACING = const(20)


def _generate_result(object_count: int, spacing: int, frame: int, class_count: int = 1) -> "Result":
    """Return rows of ten boxes of class 0. Alternate rows move left and right, with jitter."""
    detections = []
    for index in range(object_count):
        # The tuples of `divmod` would leave more heap gaps than `timing.measure` fills.
        row, column = index // 10, index % 10
        phase = index + frame
        x = 100 + column * spacing + (frame if row % 2 else -frame) + phase * 7 % 3
        detections.append(((x, row * 2 * spacing, 30, 70 + phase % 4), 0.9 - phase % 5 / 10))
    return [detections] + [[] for _ in range(class_count - 1)]


def _report_cost(name: str, object_count: int, call: "Callable[[], object]") -> None:
    microseconds, allocated_bytes, _ = timing.measure(call, _REPEATS)
    print(json.dumps((name, object_count, microseconds, allocated_bytes)))


def _measure_tracker(name: str, object_count: int, spacing: int, class_count: int = 1) -> None:
    tracker = Tracker()
    # One result for each call that `timing.measure` makes, in reverse order for `pop`.
    results = [
        _generate_result(object_count, spacing, frame, class_count)
        for frame in range(_REPEATS + 3, 0, -1)
    ]
    _report_cost(name, object_count, lambda: tracker.update(results.pop(), _FRAME_SECONDS))


def _measure_counters(object_count: int) -> None:
    tracker = Tracker()
    tracker.update(_generate_result(object_count, _DISJOINT_SPACING, frame=0), _FRAME_SECONDS)
    second_result = _generate_result(object_count, _DISJOINT_SPACING, frame=1)
    tracks = tracker.update(second_result, _FRAME_SECONDS)
    line = LineCounter(tracker, (320, 480), (320, 0))
    zone = Zone(tracker, ((50, 10), (400, 0), (420, 400), (60, 380)))
    follower = Follower(tracker)
    _report_cost("LineCounter", object_count, lambda: line.update(tracks))
    _report_cost("Zone of 4 sides", object_count, lambda: zone.update(tracks))
    _report_cost("Follower", object_count, lambda: follower.update(tracks))


def measure_updates() -> None:
    """Print (name, object count, microseconds, allocated bytes) for each kind of `update`."""
    for object_count in (1, 10, 50):
        _measure_tracker("Tracker", object_count, _DISJOINT_SPACING)
    for object_count in (10, 50):
        _measure_tracker("Tracker, boxes overlapping", object_count, _OVERLAPPING_SPACING)
    for object_count in (1, 10, 50):
        _measure_tracker("Tracker, 80 classes", object_count, _DISJOINT_SPACING, class_count=80)
    for object_count in (1, 10, 50):
        _measure_counters(object_count)


def sample_heap(frame_count: int) -> None:
    """Print (crossing count, live heap bytes) at regular intervals over `frame_count` frames.

    One object at a time crosses a line and a zone, and its track then expires.
    """
    crossing: list[Result] = [[[((x, 100, 30, 70), 0.8)]] for x in range(100, 200, 20)]
    results, tracker = fixtures.cycle(crossing + [()] * 3), Tracker()
    line = LineCounter(tracker, (150, 480), (150, 0))
    zone = Zone(tracker, ((120, 0), (180, 0), (180, 400), (120, 400)))
    follower = Follower(tracker)

    def process_frame() -> None:
        tracks = tracker.update(next(results), 1.0)
        line.update(tracks)
        zone.update(tracks)
        follower.update(tracks)

    for _ in range(_HEAP_SAMPLE_COUNT):
        for _ in range(frame_count // _HEAP_SAMPLE_COUNT):
            process_frame()
        print(json.dumps((line.forward, timing.get_live_heap_bytes())))
