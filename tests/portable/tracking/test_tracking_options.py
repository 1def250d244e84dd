"""Each constructor option of the tracking classes takes effect when assigned, or raises."""

from assertions import assert_raises
from ml.counting import CENTRE, FEET, LineCounter, Zone
from ml.following import Follower
from ml.tracking import Tracker
from scenes import get_ids, make_person, track_frames

STILL_FRAME = [make_person(100, score=0.8)]
LINE_START, LINE_END = (200, 300), (200, 0)
SQUARE = (100, 0), (300, 0), (300, 200), (100, 200)


def create_line_counter(**options):
    return LineCounter(Tracker(), LINE_START, LINE_END, **options)


def create_zone(**options):
    return Zone(Tracker(), SQUARE, **options)


def create_follower(**options):
    return Follower(Tracker(), **options)


# The factory, the option, a valid value and an invalid value.
WRITABLE_OPTIONS = (
    (Tracker, "start_threshold", 0.9, 2),
    (Tracker, "coast", 0.25, -1),
    (Tracker, "max_missed", 5, None),
    (create_line_counter, "margin", 0.5, 11),
    (create_zone, "grace", 3, "1"),
    (create_follower, "key", len, 0.5),
)


def update_with_positions(counter, x_positions):
    for tracks in track_frames(counter.tracker, [[make_person(x)] for x in x_positions]):
        counter.update(tracks)


def test_assigned_option_is_read_back():
    for create, name, valid_value, _ in WRITABLE_OPTIONS:
        instance = create()
        setattr(instance, name, valid_value)
        assert getattr(instance, name) == valid_value, name


def test_constructor_rejects_invalid_option():
    for create, name, _, invalid_value in WRITABLE_OPTIONS + ((Tracker, "max_tracks", 1, 0),):
        with assert_raises(ValueError, name, repr(invalid_value)):
            create(**{name: invalid_value})


def test_invalid_assignment_raises_and_keeps_the_value():
    for create, name, valid_value, invalid_value in WRITABLE_OPTIONS:
        instance = create(**{name: valid_value})
        with assert_raises(ValueError, name, repr(invalid_value)):
            setattr(instance, name, invalid_value)
        assert getattr(instance, name) == valid_value, name


def test_assigning_read_only_option_raises_and_keeps_the_value():
    tracker = Tracker(max_tracks=7)
    line = LineCounter(tracker, LINE_START, LINE_END)
    zone = Zone(tracker, SQUARE, anchor=FEET)
    for instance, expected_options in (
        (tracker, {"max_tracks": 7}),
        (line, {"tracker": tracker, "start": LINE_START, "end": LINE_END, "anchor": CENTRE}),
        (zone, {"tracker": tracker, "polygon": SQUARE, "anchor": FEET}),
        (Follower(tracker), {"tracker": tracker}),
    ):
        for name, expected in expected_options.items():
            with assert_raises(AttributeError, name, "read-only", type(instance).__name__):
                setattr(instance, name, None)
            assert getattr(instance, name) == expected, name


def test_assigned_start_threshold_takes_effect():
    tracker = Tracker()
    tracker.start_threshold = 0.9
    assert not any(track_frames(tracker, [STILL_FRAME] * 3))
    tracker.start_threshold = 0.8
    assert get_ids(track_frames(tracker, [STILL_FRAME] * 2)[-1]) == [1]


def test_assigned_coast_takes_effect():
    tracker = Tracker()
    assert get_ids(track_frames(tracker, [STILL_FRAME] * 10 + [[]])[-1]) == [1]
    tracker.coast = 0
    assert track_frames(tracker, [[]]) == [[]]


def test_assigned_max_missed_takes_effect():
    tracker = Tracker()
    track_frames(tracker, [STILL_FRAME] * 5)
    tracker.max_missed = 0.5
    track_frames(tracker, [[]] * 6)
    assert not tracker.remembers(1)


def test_assigned_margin_takes_effect():
    line = create_line_counter()
    line.margin = 2  # 80 pixels.
    update_with_positions(line, range(150, 250, 10))
    assert line.forward == 0
    line.margin = 0.25
    update_with_positions(line, [250])
    assert line.forward == 1


def test_assigned_grace_takes_effect():
    zone = create_zone()
    zone.grace = 0.2
    update_with_positions(zone, [115] * 5 + [90] * 5 + [115] * 5)
    assert zone.visits == 2


def test_assigned_key_takes_effect():
    follower = create_follower()
    follower.key = lambda track: -track.score
    frames = [[make_person(100, score=0.9), make_person(300, score=0.5)]] * 2
    assert follower.update(track_frames(follower.tracker, frames)[-1]).score == 0.5
