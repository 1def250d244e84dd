"""`Tracker`: ids, motion estimates, association and timing."""

from assertions import assert_allclose
from ml import tracking
from ml.tracking import Tracker
from scenes import FRAME_SECONDS, get_ids, make_person, make_walk, track_frames
from seeded_random import SeededRandom

STILL_FRAME = [make_person(100)]
EMPTY_FRAME = []
TICKS_PERIOD = 1 << 30


class FakeClock:
    """A context manager that replaces the tracker's `ticks_ms`."""

    def __init__(self, now_ms):
        self.now_ms = now_ms

    def __enter__(self):
        self._original_ticks_ms = tracking.ticks_ms
        tracking.ticks_ms = lambda: self.now_ms % TICKS_PERIOD
        return self

    def __exit__(self, *exception_info):
        tracking.ticks_ms = self._original_ticks_ms


def compute_jitter(rects, field_index):
    return sum(abs(a[field_index] - b[field_index]) for a, b in zip(rects, rects[1:]))


def test_track_is_returned_from_its_second_detection():
    first_tracks, (track,) = track_frames(Tracker(), [STILL_FRAME] * 2)
    assert first_tracks == []
    assert (track.id, track.rect, track.score, track.class_id) == (1, (80, 50, 40, 100), 0.8, 0)
    assert (track.velocity, track.extra, track.missed) == ((0, 0), None, 0)
    assert_allclose([track.age], [FRAME_SECONDS])


def test_ids_start_at_one_in_each_tracker():
    frames = [[make_person(100), make_person(300)]] * 2
    for _ in range(2):
        assert get_ids(track_frames(Tracker(), frames)[1]) == [1, 2]


def test_single_frame_detections_get_no_id():
    frames = [[make_person(100 + 200 * (index % 5))] for index in range(30)]
    for dt in (0, 1 / 60, 1):
        assert not any(track_frames(Tracker(), frames, dt=dt))


def test_estimates_do_not_depend_on_frame_rate():
    for fps in (1, 2, 7, 30, 60, 120):
        frames = [
            [make_person(x=100 + 60 * index // fps, y=900 - 30 * index // fps)]
            for index in range(3 * fps + 1)
        ]
        (track,) = track_frames(Tracker(), frames, dt=1 / fps)[-1]
        assert track.id == 1, fps
        assert_allclose(track.velocity, (60, -30), tolerance=2)
        assert_allclose(track.rect, (260, 760, 40, 100), tolerance=1)
        assert_allclose([track.age], [3], tolerance=0.002)


def test_irregular_frame_intervals_keep_id_and_velocity():
    tracker, random, seconds = Tracker(), SeededRandom(1), 0
    for index in range(60):
        dt = random.choice((0, 0.016, 0.05, 0.3, 0.9))
        seconds += dt
        tracks = tracker.update([[make_person(round(100 + 80 * seconds))]], dt)
        assert get_ids(tracks) == ([1] if index else [])
    assert_allclose(tracks[0].velocity, (80, 0), tolerance=5)


def test_rects_are_smoothed():
    random = SeededRandom(2)
    noisy_rects = [
        (95 + random.randrange(11), 100, 35 + random.randrange(11), 95 + random.randrange(11))
        for _ in range(100)
    ]
    history = track_frames(Tracker(), [[(rect, 0.8)] for rect in noisy_rects], dt=1 / 30)
    rects = [tracks[0].rect for tracks in history[1:]]
    x_index, width_index = 0, 2
    assert compute_jitter(rects, x_index) < 0.8 * compute_jitter(noisy_rects, x_index)
    assert compute_jitter(rects, width_index) < 0.3 * compute_jitter(noisy_rects, width_index)


def make_interrupted_walk():
    """Return 30 frames of a walk that is undetected in frames 10 to 24."""
    frames = make_walk(30)
    return frames[:10] + [EMPTY_FRAME] * 15 + frames[25:]


def test_undetected_track_coasts_then_is_hidden_then_is_matched_again():
    history = track_frames(Tracker(), make_interrupted_walk())
    assert [get_ids(tracks) for tracks in history[9:26]] == [[1]] * 5 + [[]] * 11 + [[1]]


def test_coasting_track_has_predicted_rect_and_mean_score():
    (track,) = track_frames(Tracker(), make_interrupted_walk())[12]
    assert_allclose(track.rect, make_person(160)[0], tolerance=1)
    assert_allclose([track.missed, track.score], [0.3, 0.8])


def test_zero_coast_returns_only_detected_tracks():
    assert track_frames(Tracker(coast=0), make_interrupted_walk())[10] == []


def test_track_expires_after_max_missed():
    for max_missed, is_remembered, expected_ids in ((2.0, False, [2]), (5.0, True, [1])):
        tracker = Tracker(max_missed=max_missed)
        track_frames(tracker, [STILL_FRAME] * 5 + [EMPTY_FRAME] * 25)
        assert tracker.remembers(1) == is_remembered
        assert get_ids(track_frames(tracker, [STILL_FRAME] * 2)[1]) == expected_ids


def test_remembers_is_false_for_the_id_of_a_tentative_track():
    tracker = Tracker()
    track_frames(tracker, [STILL_FRAME])
    assert not tracker.remembers(0)


def test_crossing_people_keep_their_ids():
    frames = [
        [make_person(100 + 8 * index, score=0.9), make_person(420 - 8 * index, y=104, score=0.7)]
        for index in range(40)
    ]
    for occluded_frame in frames[17:24]:
        occluded_frame.pop()
    rightward, leftward = track_frames(Tracker(), frames)[-1]
    assert (rightward.id, leftward.id) == (1, 2)
    assert rightward.rect[0] > 380
    assert leftward.rect[0] < 100


def test_nearest_pairs_are_matched_regardless_of_order():
    tracker = Tracker()
    track_frames(tracker, [[make_person(100), make_person(150), make_person(200)]] * 5)
    tracks = tracker.update([[make_person(198), make_person(148)]], FRAME_SECONDS)
    assert [(track.id, track.missed > 0) for track in tracks] == [(1, True), (2, False), (3, False)]


def test_low_score_continues_a_track():
    frames = [STILL_FRAME] * 3 + [[make_person(100, score=0.12)]] * 37
    (track,) = track_frames(Tracker(), frames)[-1]
    assert (track.id, track.score, track.missed) == (1, 0.12, 0)


def test_track_starts_only_at_or_above_start_threshold():
    frames = [[make_person(100, score=0.8), make_person(300, score=0.3)]] * 40
    assert get_ids(track_frames(Tracker(), frames)[-1]) == [1]
    assert get_ids(track_frames(Tracker(start_threshold=0.3), frames)[-1]) == [1, 2]


def test_class_id_is_the_recent_majority():
    tracker, history = Tracker(), []
    for class_id in [2, 2, 2, 7, 2, 7, 7, 2] + [7] * 10:
        tracks = tracker.update([[]] * class_id + [STILL_FRAME], FRAME_SECONDS)
        history += [(track.id, track.class_id) for track in tracks]
    assert len(history) == 17
    assert history[:7] == [(1, 2)] * 7
    assert history[-1] == (1, 7)


def test_duplicate_detections_in_two_classes_give_one_track():
    tracker = Tracker()
    result = [[make_person(100, score=0.5)], [make_person(101, score=0.7)]]
    for _ in range(5):
        tracks = tracker.update(result, FRAME_SECONDS)
    assert [(track.id, track.class_id) for track in tracks] == [(1, 1)]


def test_undetected_track_does_not_match_a_neighbour_of_another_class():
    tracker = Tracker(coast=0)
    track_frames(tracker, [STILL_FRAME] * 5)
    for _ in range(2):
        tracks = tracker.update([[], [make_person(145)]], FRAME_SECONDS)
    assert get_ids(tracks) == [2]


def test_non_overlapping_fomo_cells_form_one_track():
    tracker, cell_size = Tracker(), 20
    for index in range(12):
        rect = [cell_size * index, cell_size * (index // 2), cell_size, cell_size]
        tracks = tracker.update([[], [(rect, 0.8)]], FRAME_SECONDS)
        assert get_ids(tracks) == ([1] if index else [])
    assert tracks[0].class_id == 1


def test_extra_comes_from_the_current_detection_only():
    frames = [[make_person(100) + (name,), make_person(300) + (name * 2,)] for name in "abc"]
    history = track_frames(Tracker(), frames + [EMPTY_FRAME])
    extras = [[track.extra for track in tracks] for tracks in history]
    assert extras == [[], ["b", "bb"], ["c", "cc"], [None, None]]


def test_long_pause_removes_every_track():
    result = [[make_person(120)]]
    for pause_seconds in (2.5, 1e9, float("inf")):
        tracker = Tracker()
        track_frames(tracker, make_walk(5))
        assert tracker.update(result, dt=pause_seconds) == []
        assert not tracker.remembers(1)
        assert get_ids(tracker.update(result, FRAME_SECONDS)) == [2]


def test_track_survives_one_miss_when_frame_interval_exceeds_max_missed():
    history = track_frames(Tracker(), [STILL_FRAME] * 4 + [EMPTY_FRAME, STILL_FRAME], dt=10)
    assert [get_ids(tracks) for tracks in history[3:]] == [[1], [], [1]]


def test_zero_dt_keeps_the_id():
    history = track_frames(Tracker(), make_walk(60, pixels_per_frame=10) + [EMPTY_FRAME], dt=0)
    assert [get_ids(tracks) for tracks in history] == [[]] + [[1]] * 59 + [[]]


def test_default_dt_is_measured_across_tick_wraparound():
    with FakeClock(now_ms=TICKS_PERIOD - 250) as clock:
        tracker = Tracker()
        for detections in make_walk(6):
            clock.now_ms += 100
            tracks = tracker.update([detections])
    assert_allclose(tracks[0].velocity, (50, 0), tolerance=1)
    assert_allclose([tracks[0].age], [0.5])


def test_interval_over_half_the_tick_period_is_a_pause():
    with FakeClock(now_ms=0) as clock:
        tracker = Tracker()
        track_frames(tracker, [STILL_FRAME] * 6)
        clock.now_ms += TICKS_PERIOD // 2 + 100
        assert tracker.update([STILL_FRAME]) == []


def make_crowd(count):
    return [make_person(50 + 150 * (i % 10), y=100 + 200 * (i // 10)) for i in range(count)]


def test_large_crowd_is_tracked():
    assert get_ids(track_frames(Tracker(), [make_crowd(70)] * 2)[1]) == list(range(1, 71))


def test_no_track_starts_until_fewer_than_max_tracks_exist():
    tracker, crowd = Tracker(max_tracks=3), make_crowd(70)
    assert get_ids(track_frames(tracker, [crowd] * 3)[2]) == [1, 2, 3]
    assert get_ids(track_frames(tracker, [crowd[-5:]] * 25)[-1]) == [4, 5, 6]
