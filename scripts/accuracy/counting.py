"""Compare line counts, zone occupancy and the followed person with the clips' ground truth."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy
import pycocotools.mask

import ml
from ml.counting import LineCounter, Zone
from ml.following import Follower
from ml.tracking import Tracker
from ml.typedefs import Result
from scripts.support.clips import CLIP_NAMES, TUNING_MODEL_NAMES, Box, BoxesById, Clip

THRESHOLD = 0.1
# The vertical lines, as fractions of the width. The zone lies between the first and the last.
LINE_POSITIONS = (0.25, 0.5, 0.75)
FOLLOW_SECONDS = 4
MIN_MATCH_IOU = 0.3  # A target matches a person if their IoU is above this.


def count_ground_truth_crossings(clip: Clip, line_x: float) -> tuple[int, int]:
    """Count the ground-truth box centres that cross `line_x`: (rightward, leftward)."""
    is_right_by_person: dict[int, list[bool]] = {}
    for people in clip.ground_truth:
        for person_id, (x, _, width, _) in people.items():
            is_right_by_person.setdefault(person_id, []).append(x + width / 2 > line_x)
    transitions = Counter(pair for sides in is_right_by_person.values() for pair in pairwise(sides))
    return transitions[False, True], transitions[True, False]


def print_counts(clip: Clip, results: Sequence[Result]) -> None:
    tracker, line_xs = Tracker(), [fraction * clip.width for fraction in LINE_POSITIONS]
    lines = [LineCounter(tracker, (x, clip.height), (x, 0)) for x in line_xs]
    left, right = line_xs[0], line_xs[-1]
    zone = Zone(tracker, [(left, 0), (right, 0), (right, clip.height), (left, clip.height)])
    person_frames = 0
    for result in results:
        tracks = tracker.update(result, 1 / clip.fps)
        person_frames += len(zone.update(tracks))
        for line in lines:
            line.update(tracks)
    for x, line in zip(line_xs, lines, strict=True):
        expected = count_ground_truth_crossings(clip, x)
        print(f"  line at {x:.0f}: {line.forward, line.backward}, ground truth {expected}")
    centre_xs = [
        x + width / 2 for people in clip.ground_truth for x, _, width, _ in people.values()
    ]
    expected_seconds = sum(left < x <= right for x in centre_xs) / clip.fps
    seconds = person_frames / clip.fps
    print(f"  zone: {seconds:.0f} person-seconds, ground truth {expected_seconds:.0f}")


def _match_people(target: Box | None, people: BoxesById) -> list[int]:
    """Return the ids of the people that match `target`, by ascending IoU."""
    if not target or not people:
        return []
    boxes = numpy.array(list(people.values()))
    ious = pycocotools.mask.iou(numpy.array([target], float), boxes, [0] * len(boxes))[0]
    ranked = sorted(zip(ious, people, strict=True))
    return [person_id for iou, person_id in ranked if iou > MIN_MATCH_IOU]


def classify_targets(
    ground_truth: Sequence[BoxesById], targets: Sequence[Box | None]
) -> Iterator[str]:
    """Classify each frame's target by its match: "same person", "other person" or "no person".

    The same person is the first one that a target matches. Frames without that person are skipped.
    """
    followed_id = None
    for people, target in zip(ground_truth, targets, strict=True):
        matched_ids = _match_people(target, people)
        if followed_id is None and matched_ids:
            followed_id = matched_ids[-1]
        if followed_id not in people:
            continue
        if followed_id in matched_ids:
            yield "same person"
        else:
            yield "other person" if matched_ids else "no person"


def _select_followed_boxes(results: Sequence[Result], fps: float) -> list[Box | None]:
    tracker = Tracker()
    follower = Follower(tracker)
    targets = [follower.update(tracker.update(result, 1 / fps)) for result in results]
    return [target.rect if target else None for target in targets]


def _select_best_boxes(results: Sequence[Result]) -> list[Box | None]:
    ranked = map(ml.utils.best_first, results)
    return [detections[0][0] if detections else None for detections in ranked]


def print_following(clip: Clip, results: Sequence[Result]) -> None:
    """Compare `Follower` with the best score, in a window of `FOLLOW_SECONDS` from each second."""
    window_length = round(FOLLOW_SECONDS * clip.fps)
    counts: dict[str, Counter[str]] = {"Follower": Counter(), "best score": Counter()}
    for start in range(0, len(results) - window_length, round(clip.fps)):
        window = slice(start, start + window_length)
        followed = _select_followed_boxes(results[window], clip.fps)
        counts["Follower"].update(classify_targets(clip.ground_truth[window], followed))
        best = _select_best_boxes(results[window])
        counts["best score"].update(classify_targets(clip.ground_truth[window], best))
    for method, outcomes in counts.items():
        total = outcomes.total()
        shares = (f"{outcome} {count / total:.0%}" for outcome, count in sorted(outcomes.items()))
        print(f"  {method} matches:", ", ".join(shares))


def main() -> None:
    for clip in map(Clip, CLIP_NAMES):
        for model_name in TUNING_MODEL_NAMES:
            print(clip.name, model_name)
            results = clip.detect_people(model_name, THRESHOLD)
            print_counts(clip, results)
            print_following(clip, results)


if __name__ == "__main__":
    main()
