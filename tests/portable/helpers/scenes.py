"""Synthetic detection sequences, for the tests of tracking, counting and following."""

from seeded_random import SeededRandom

FRAME_SECONDS = 0.1
PERSON_WIDTH, PERSON_HEIGHT = 40, 100
MAX_PIXELS = 8191  # The largest coordinate and size that `Tracker` accepts.


def make_person(x, y=100, score=0.8):
    """Return a detection of PERSON_WIDTH x PERSON_HEIGHT, centred on (x, y)."""
    return (x - PERSON_WIDTH // 2, y - PERSON_HEIGHT // 2, PERSON_WIDTH, PERSON_HEIGHT), score


def make_walk(frame_count, pixels_per_frame=5):
    """Return the frames of one person who walks to the right from x = 100."""
    return [[make_person(100 + pixels_per_frame * index)] for index in range(frame_count)]


def generate_extreme_frames(seed, frame_count):
    """Yield (result, dt) with coordinates, sizes, scores and intervals at their limits."""
    random = SeededRandom(seed)
    positions, sizes = (-MAX_PIXELS, -4000, 0, 4000, MAX_PIXELS), (1, 3000, MAX_PIXELS)
    for _ in range(frame_count):
        result = [[], []]
        for _ in range(random.randrange(4)):
            rect = tuple(random.choice(values) for values in (positions, positions, sizes, sizes))
            result[random.randrange(2)].append((rect, random.choice((0, 0.25, 0.5, 1, 1))))
        yield result, random.choice((0, 0, 0.125, 1, 2, 3600))


def get_ids(tracks):
    return [track.id for track in tracks]


def track_frames(tracker, frames, dt=FRAME_SECONDS):
    """Return each frame's tracks. Each item of `frames` is a list of detections of class 0."""
    return [tracker.update([detections] if detections else (), dt) for detections in frames]
