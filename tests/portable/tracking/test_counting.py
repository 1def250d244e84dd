"""`LineCounter` and `Zone`."""

from assertions import assert_allclose, assert_raises
from ml.counting import FEET, LineCounter, Zone
from ml.tracking import Tracker
from scenes import FRAME_SECONDS, make_person, track_frames

FORWARD, BACKWARD = 1, -1
VERTICAL_LINE = (200, 300), (200, 0)  # Forward is to the right.
HORIZONTAL_LINE = (0, 200), (300, 200)  # Forward is downwards.
DIAGONAL_LINE = (0, 0), (400, 400)
SQUARE = (100, 0), (300, 0), (300, 200), (100, 200)
UNDETECTED = None
JITTER_ON_LINE = [193, 200, 207, 200] * 10


def make_steps(start, stop):
    """Return the coordinates from `start` up to `stop`, 10 pixels apart."""
    return list(range(start, stop, 10 if stop > start else -10))


def update_along_path(counter, path):
    """Return `counter.update` for each frame of one person's path of x, (x, y) or UNDETECTED."""
    points = [(point,) if isinstance(point, int) else point for point in path]
    frames = [[] if point is UNDETECTED else [make_person(*point)] for point in points]
    return [counter.update(counter.tracker.update([frame], FRAME_SECONDS)) for frame in frames]


def get_crossings(path, line=VERTICAL_LINE, **options):
    """Return the direction of each crossing, after checking the counter's totals against them."""
    counter = LineCounter(Tracker(), *line, **options)
    history = update_along_path(counter, path)
    directions = [direction for crossings in history for _, direction in crossings]
    assert counter.forward == directions.count(FORWARD)
    assert counter.backward == directions.count(BACKWARD)
    return directions


def test_forward_is_from_the_left_of_the_line_to_its_right():
    steps = make_steps(100, 300)
    assert get_crossings(steps + make_steps(300, 100)) == [FORWARD, BACKWARD]
    assert get_crossings([(100, y) for y in steps], line=HORIZONTAL_LINE) == [FORWARD]
    assert get_crossings([(x, 400 - x) for x in steps], line=DIAGONAL_LINE) == [BACKWARD]


def test_jitter_on_the_line_adds_no_crossings():
    approach = make_steps(100, 200) + JITTER_ON_LINE
    assert get_crossings(approach + make_steps(200, 300)) == [FORWARD]
    assert get_crossings(approach + make_steps(200, 100)) == []


def test_zero_margin_counts_jitter():
    assert len(get_crossings(make_steps(100, 200) + JITTER_ON_LINE, margin=0)) > 10


def test_margin_is_a_fraction_of_the_shorter_side():
    # The box is 40 x 100, so margin=0.25 is 10 pixels. The longer side would give 25.
    assert get_crossings(make_steps(100, 210) + [208] * 5, margin=0.25) == []
    assert get_crossings(make_steps(100, 210) + [213] * 5, margin=0.25) == [FORWARD]


def test_crossing_while_undetected_is_counted():
    assert get_crossings(make_steps(80, 160) + [UNDETECTED] * 9 + make_steps(250, 300)) == [FORWARD]


def test_coasting_over_the_line_is_not_counted():
    assert get_crossings(make_steps(80, 200) + [UNDETECTED] * 30) == []


def test_passing_beyond_an_end_point_is_not_counted():
    detour = [(x, 350) for x in make_steps(100, 300)] + [(300, y) for y in make_steps(350, 200)]
    assert get_crossings(detour) == []
    assert get_crossings(detour + [(x, 200) for x in make_steps(300, 100)]) == [BACKWARD]


def test_anchor_selects_the_point_that_must_cross():
    path = [(100, y) for y in make_steps(100, 190)]
    assert get_crossings(path, line=HORIZONTAL_LINE) == []
    assert get_crossings(path, line=HORIZONTAL_LINE, anchor=FEET) == [FORWARD]


def test_crossings_are_counted_by_class():
    tracker = Tracker()
    counter = LineCounter(tracker, *VERTICAL_LINE)
    for x in make_steps(100, 300):
        result = [[make_person(x, y=50)], [], [make_person(400 - x, y=250)]]
        counter.update(tracker.update(result, FRAME_SECONDS))
    assert counter.by_class == {0: [1, 0], 2: [0, 1]}


def test_visit_continues_while_undetected_or_briefly_outside():
    zone = Zone(Tracker(), SQUARE)
    path = make_steps(55, 125) + [115] * 10 + [UNDETECTED] * 10 + [115] * 5 + [95] * 5 + [115] * 5
    history = update_along_path(zone, path)
    expected_counts_by_frame = {4: 0, 5: 1, 17: 1, 25: 0, 27: 1, 35: 0, 41: 1}
    assert {i: len(history[i]) for i in expected_counts_by_frame} == expected_counts_by_frame
    assert zone.visits == 1
    ((_, first_seconds),), ((_, last_seconds),) = history[5], history[-1]
    assert_allclose([first_seconds, last_seconds], [0, 3.6])


def test_visit_ends_after_grace():
    zone = Zone(Tracker(), SQUARE, grace=1.0)
    ((_, seconds),) = update_along_path(zone, [115] * 5 + [90] * 15 + [115] * 5)[-1]
    assert zone.visits == 2
    assert_allclose([seconds], [0.4])


def test_concave_polygon_in_either_winding_order():
    corners = [(0, 0), (100, 0), (100, 100), (50, 40), (0, 100)]
    inside_points = [(50, 20), (10, 80), (90, 80), (20, 40)]
    outside_points = [(50, 60), (-1, 40), (101, 40), (50, -1)]
    for polygon in (corners, list(reversed(corners))):
        zone = Zone(Tracker(), polygon)
        assert [p for p in inside_points + outside_points if zone.contains(*p)] == inside_points


def test_anchor_on_the_bottom_edge_is_inside():
    zone = Zone(Tracker(), SQUARE, anchor=FEET)
    update_along_path(zone, [(200, 150)] * 2)
    assert zone.visits == 1


def test_counters_remove_expired_track_state():
    tracker, person_count = Tracker(max_missed=0), 60
    line, zone = LineCounter(tracker, *VERTICAL_LINE), Zone(tracker, SQUARE)
    frames = [[make_person(x)] for x in (160, 180, 240, 310)] + [[]] * 3
    for frame in frames * person_count:
        (tracks,) = track_frames(tracker, [frame], dt=1)
        line.update(tracks)
        zone.update(tracks)
    assert (line.forward, zone.visits) == (person_count, person_count)
    assert max(len(line._states), len(zone._entry_ages), len(zone._exit_ages)) < 20


def test_invalid_line_is_rejected():
    with assert_raises(ValueError, "two different points"):
        LineCounter(Tracker(), start=(1, 2), end=(1, 2))
    with assert_raises(ValueError, "end", "(x, y)"):
        LineCounter(Tracker(), start=(1, 2), end=3)


def test_anchor_outside_the_rect_is_rejected():
    with assert_raises(ValueError, "anchor"):
        LineCounter(Tracker(), *VERTICAL_LINE, anchor=(0, 50))


def test_invalid_polygon_is_rejected():
    with assert_raises(ValueError, "corner", "(x, y)"):
        Zone(Tracker(), polygon=(0, 0, 100, 100))
    with assert_raises(ValueError, "3 or more"):
        Zone(Tracker(), polygon=[(0, 0), (100, 100)])
