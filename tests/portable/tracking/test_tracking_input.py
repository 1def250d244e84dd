"""`Tracker.update`: the result formats that it accepts, its limits, and invalid input."""

from assertions import assert_allclose, assert_raises
from ml.tracking import Tracker
from scenes import (
    FRAME_SECONDS,
    MAX_PIXELS,
    generate_extreme_frames,
    make_person,
    make_walk,
    track_frames,
)

NAN, INFINITY = float("nan"), float("inf")
INVALID_DTS = (-0.1, NAN)
MALFORMED_RESULTS = (
    None,
    3,
    [make_person(100) + (0,)],  # The format of `best_first`.
    [[3]],
    [[((1, 2, 3), 0.5)]],
    [[((1, 2, 3, 4),)]],
)
INVALID_RECTS = ((9000, 0, 5, 5), (0, 0, -5, 5), (NAN, 0, 5, 5), (0, INFINITY, 5, 5))


def test_flat_detection_list_is_class_zero():
    tracker, landmarks = Tracker(), ("eyes",)
    results = [], [make_person(100) + landmarks], [make_person(105) + landmarks, make_person(300)]
    for result in results:
        tracks = tracker.update(result, FRAME_SECONDS)
    assert [(track.id, track.class_id, track.extra) for track in tracks] == [(1, 0, "eyes")]
    assert_allclose([tracks[0].age], [FRAME_SECONDS])


def test_empty_results_give_no_tracks():
    tracker = Tracker()
    for result in ((), [], [[]], [[], []]):
        assert tracker.update(result) == []


def test_float_rect_is_rounded_and_zero_size_becomes_one():
    (track,) = track_frames(Tracker(), [[((-3.2, 4.8, 0, 10.0), 1)]] * 2)[1]
    assert track.rect == (-3, 5, 1, 10)


def test_rects_at_the_limits_are_tracked_exactly():
    for position in (-MAX_PIXELS, MAX_PIXELS):
        for size in (1, MAX_PIXELS):
            for dt in (0, 0.125, 3600):
                rect = (position, position, size, size)
                history = track_frames(Tracker(max_missed=86400), [[(rect, 1)]] * 4, dt=dt)
                assert [(track.id, track.rect) for track in history[-1]] == [(1, rect)]


def test_largest_rect_is_tracked_across_the_coordinate_range():
    rects = [(x, -x, MAX_PIXELS, MAX_PIXELS) for x in range(-8000, 8001, 1000)]
    (track,) = track_frames(Tracker(), [[(rect, 1)] for rect in rects], dt=0.125)[-1]
    assert track.id == 1
    assert_allclose(track.rect, rects[-1], tolerance=1)
    assert_allclose(track.velocity, (8000, -8000), tolerance=2)


def test_sizes_stay_in_range_on_extreme_input():
    tracker, sizes = Tracker(max_missed=86400, max_tracks=6), []
    for result, dt in generate_extreme_frames(seed=3, frame_count=300):
        for track in tracker.update(result, dt):
            sizes += track.rect[2:]
    assert min(sizes) >= 1
    assert max(sizes) <= MAX_PIXELS


def test_invalid_dt_is_rejected():
    for dt in INVALID_DTS:
        with assert_raises(ValueError, "dt", "seconds"):
            Tracker().update((), dt)


def test_malformed_result_is_rejected():
    for result in MALFORMED_RESULTS:
        with assert_raises(ValueError, "post-processor's result"):
            Tracker().update(result)


def test_out_of_range_rect_is_rejected():
    for rect in INVALID_RECTS:
        with assert_raises(ValueError, str(MAX_PIXELS)):
            Tracker().update([[(rect, 0.5)]])


def test_rejected_update_does_not_change_tracks():
    tracker, frames = Tracker(), make_walk(4)
    track_frames(tracker, frames[:3])
    invalid_calls = [((), dt) for dt in INVALID_DTS]
    invalid_calls += [(result, 1) for result in MALFORMED_RESULTS]
    invalid_calls += [([[(rect, 0.5)]], 1) for rect in INVALID_RECTS]
    for result, dt in invalid_calls:
        with assert_raises(ValueError):
            tracker.update(result, dt)
    assert track_frames(tracker, frames[3:]) == track_frames(Tracker(), frames)[3:]
