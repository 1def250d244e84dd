"""`LineCounter` and `Zone`: count the tracks that cross a line or are inside a polygon."""

import math

from micropython import const

from ml.tracking.options import create_read_only_property
from ml.validation import validate_range

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import TypeVar

    from ml.tracking import Track, Tracker

    Point = Sequence[float]
    State = TypeVar("State")

# Anchors: points of a rect, as fractions of its width and height.
CENTRE = (0.5, 0.5)
FEET = (0.5, 1.0)

_MAX_COORDINATE = const(100_000)
_MAX_MARGIN = const(10)
_MAX_GRACE_SECONDS = const(1_000_000)
_MIN_CLEANUP_SIZE = const(16)  # Fewer per-track states than this are not searched for expired ones.


class _CrossingState:
    """The position of one track relative to a line.

    `distance` is the latest signed distance from the line, and `position` the latest distance along
    it from its start, in pixels. `side` (1 or -1) changes only when the track clears the margin.
    `crossed_segment` is whether `distance` last changed its sign between the line's end points.
    """

    crossed_segment = False

    def __init__(self, distance: float, position: float) -> None:
        self.side = 1 if distance > 0 else -1
        self.distance, self.position = distance, position


class LineCounter:
    """Counts the tracks of `tracker` that cross the segment from `start` to `end`.

    `forward` counts crossings from the segment's left to its right: downwards, if it is drawn from
    left to right. `backward` counts the opposite direction. `by_class` maps each class id that has
    crossed to `[forward, backward]`.

    `anchor` is the point of a rect that must cross, as fractions of its width and height.
    `margin` can be assigned between frames; the other arguments are read-only.
    """

    tracker = create_read_only_property("tracker")
    start = create_read_only_property("start")
    end = create_read_only_property("end")
    anchor = create_read_only_property("anchor")

    def __init__(
        self,
        tracker: "Tracker",
        start: "Point",
        end: "Point",
        *,
        anchor: "Point" = CENTRE,
        margin: float = 0.25,
    ) -> None:
        self._tracker = tracker
        self._start, self._end = _validate_point("start", start), _validate_point("end", end)
        dx, dy = self._end[0] - self._start[0], self._end[1] - self._start[1]
        self._length = math.sqrt(dx * dx + dy * dy)
        if not self._length:
            raise ValueError(f"start and end must be two different points, got {start} twice")
        self._direction = dx / self._length, dy / self._length
        self._anchor = _validate_point("anchor", anchor, 0, 1)
        self.margin = margin
        self._states: dict[int, _CrossingState] = {}
        self.forward = self.backward = 0
        self.by_class: dict[int, list[int]] = {}

    @property
    def margin(self) -> float:
        """How far the anchor must pass the line, as a fraction of the rect's shorter side.

        This hysteresis keeps a track that jitters on the line from being counted repeatedly.
        """
        return self._margin

    @margin.setter
    def margin(self, margin: float) -> None:
        self._margin = validate_range("margin", margin, 0, _MAX_MARGIN)

    def update(self, tracks: "Sequence[Track]") -> "list[tuple[Track, int]]":
        """Count a frame's crossings, and return them as `(track, 1 if forward else -1)`."""
        start_x, start_y = self._start
        cos, sin = self._direction
        anchor_x, anchor_y = self._anchor
        states, crossings = self._states, []
        for track in tracks:
            if track.missed:  # Its rect is a prediction. A crossing counts at its next detection.
                continue
            x, y, w, h = track.rect
            x, y = x + w * anchor_x - start_x, y + h * anchor_y - start_y
            distance, position = y * cos - x * sin, x * cos + y * sin
            state = states.get(track.id)
            if not state:
                _remove_expired_tracks(states, self._tracker, len(tracks))
                states[track.id] = _CrossingState(distance, position)
                continue
            if (distance > 0) != (state.distance > 0):
                step_back = (state.position - position) * distance / (distance - state.distance)
                state.crossed_segment = 0 <= position + step_back <= self._length
            state.distance, state.position = distance, position
            clearance = -distance * state.side
            if clearance > 0 and clearance > self._margin * (w if w < h else h):
                state.side = -state.side
                if state.crossed_segment:
                    self._count_crossing(track.class_id, state.side)
                    crossings.append((track, state.side))
        return crossings

    def _count_crossing(self, class_id: int, direction: int) -> None:
        class_counts = self.by_class.setdefault(class_id, [0, 0])
        if direction > 0:
            self.forward += 1
            class_counts[0] += 1
        else:
            self.backward += 1
            class_counts[1] += 1


class Zone:
    """Reports which tracks of `tracker` are inside `polygon`, a list of (x, y), and for how long.

    `anchor` is as for `LineCounter`. A visit continues while the track is hidden, and while it is
    detected outside for up to `grace` seconds. `visits` counts the visits that have started.
    `grace` can be assigned between frames; the other arguments are read-only.
    """

    tracker = create_read_only_property("tracker")
    polygon = create_read_only_property("polygon")
    anchor = create_read_only_property("anchor")

    def __init__(
        self,
        tracker: "Tracker",
        polygon: "Sequence[Point]",
        *,
        anchor: "Point" = CENTRE,
        grace: float = 1.0,
    ) -> None:
        self._tracker = tracker
        corners = self._polygon = tuple(_validate_point("polygon corner", c) for c in polygon)
        # For each edge that is not horizontal: top y, bottom y, x at the top, and dx / dy.
        self._edges = []
        for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1]):
            if y0 != y1:
                top_x = x0 if y0 < y1 else x1
                self._edges.append((min(y0, y1), max(y0, y1), top_x, (x1 - x0) / (y1 - y0)))
        if len(corners) < 3 or not self._edges:
            raise ValueError(f"polygon must have 3 or more (x, y) and an area, got {polygon}")
        self._anchor = _validate_point("anchor", anchor, 0, 1)
        self.grace = grace
        # By track id: its age when its visit started, and when it was first detected outside.
        self._entry_ages: dict[int, float] = {}
        self._exit_ages: dict[int, float] = {}
        self.visits = 0

    @property
    def grace(self) -> float:
        """The seconds that a track may spend outside the polygon before its visit ends."""
        return self._grace

    @grace.setter
    def grace(self, seconds: float) -> None:
        self._grace = validate_range("grace", seconds, 0, _MAX_GRACE_SECONDS)

    def update(self, tracks: "Sequence[Track]") -> "list[tuple[Track, float]]":
        """Return the frame's `tracks` that are inside, as `(track, seconds since it entered)`."""
        anchor_x, anchor_y = self._anchor
        entry_ages, exit_ages, occupants = self._entry_ages, self._exit_ages, []
        for track in tracks:
            track_id, age = track.id, track.age
            if track.missed:  # Its rect is a prediction, so use its latest detection's state.
                is_inside = track_id in entry_ages and track_id not in exit_ages
            else:
                x, y, w, h = track.rect
                is_inside = self.contains(x + w * anchor_x, y + h * anchor_y)
            if track_id in exit_ages and age - exit_ages[track_id] > self._grace:
                del entry_ages[track_id], exit_ages[track_id]
            if is_inside:
                if track_id not in entry_ages:
                    for expired_id in _remove_expired_tracks(
                        entry_ages, self._tracker, len(tracks)
                    ):
                        exit_ages.pop(expired_id, None)
                    entry_ages[track_id] = age
                    self.visits += 1
                elif track_id in exit_ages:
                    del exit_ages[track_id]
                occupants.append((track, age - entry_ages[track_id]))
            elif track_id in entry_ages and track_id not in exit_ages:
                exit_ages[track_id] = age
        return occupants

    def contains(self, x: float, y: float) -> bool:
        """Return whether (x, y) is inside, by the even-odd rule. Bottom and right edges count."""
        is_inside = False
        for top, bottom, top_x, slope in self._edges:
            if top < y <= bottom and x <= top_x + (y - top) * slope:
                is_inside = not is_inside
        return is_inside


def _remove_expired_tracks(
    states: "dict[int, State]", tracker: "Tracker", visible_count: int
) -> "Sequence[int]":
    """Remove the ids of expired tracks from `states`, and return them.

    To amortize the search, it runs only when `states` is much larger than `visible_count`.
    """
    if len(states) < 2 * visible_count + _MIN_CLEANUP_SIZE:
        return ()
    expired_ids = [track_id for track_id in states if not tracker.remembers(track_id)]
    for track_id in expired_ids:
        del states[track_id]
    return expired_ids


def _validate_point(
    name: str, point: "Point", minimum: int = -_MAX_COORDINATE, maximum: int = _MAX_COORDINATE
) -> "Point":
    try:
        x, y = point
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be (x, y), got {point}") from None
    return validate_range(name, x, minimum, maximum), validate_range(name, y, minimum, maximum)
