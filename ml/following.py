"""`Follower`: selects one track as the target, and keeps it until the track expires."""

from micropython import const

from ml.tracking.options import create_read_only_property

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from ml.tracking import Track, Tracker

    KeyFunction = Callable[[Track], float]


def _get_score(track: "Track") -> float:
    return float(track.score)


class Follower:
    """Selects the track of `tracker` with the highest `key(track)`, and follows it.

    `key` defaults to the score, and can be assigned. `id` is the target's id, or None if there is
    no target. Assign an id to follow that track, or None to select again.
    """

    tracker = create_read_only_property("tracker")

    def __init__(self, tracker: "Tracker", *, key: "KeyFunction" = _get_score) -> None:
        self._tracker = tracker
        self.key = key
        self.id: int | None = None

    @property
    def key(self) -> "KeyFunction":
        """The function that ranks the tracks the next time that a target is selected."""
        return self._key

    @key.setter
    def key(self, key: "KeyFunction") -> None:
        if not callable(key):
            raise ValueError(f"key must be a function of a track, got {key!r}")
        self._key = key

    def update(self, tracks: "Sequence[Track]") -> "Track | None":
        """Return the target among a frame's `tracks`, or None if it is hidden or there is none."""
        if self.id is not None:
            for track in tracks:
                if track.id == self.id:
                    return track
            if self._tracker.remembers(self.id):
                return None
        detected_tracks = [track for track in tracks if not track.missed]
        target = max(detected_tracks, key=self._key) if detected_tracks else None
        self.id = target.id if target else None
        return target
