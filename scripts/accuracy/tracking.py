"""Compare HOTA on the clips: `Tracker` and the `trackers` package. Needs the `peers` extra."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy
import pycocotools.mask
import supervision  # type: ignore[import-not-found]
import trackers  # type: ignore[import-not-found]
import trackeval  # type: ignore[import-not-found]

import ml
from ml.tracking import Tracker
from ml.typedefs import Result
from scripts.support.clips import CLIP_NAMES, TUNING_MODEL_NAMES, BoxesById, Clip

CLIP_STEPS = (("pets", 1), ("pets", 3), ("mall", 1), ("mall", 6))  # Each name and frame step.
PEER_NAMES = ("SORT", "ByteTrack", "OCSORT", "CBIoU", "BoTSORT", "McByte")
# The scores at which a peer starts a track, and treats a detection as high-confidence.
# None selects the peer's defaults.
PEER_THRESHOLDS = (None, (0.5, 0.4), (0.4, 0.3), (0.3, 0.25))
SPLIT_NAMES = {0: "first halves", 1: "second halves", None: "whole clips"}

type RunTracker = Callable[[Sequence[Result], float], Iterator[BoxesById]]


class DetectedClip(NamedTuple):
    """A clip, and one model's result for each of its frames."""

    clip: Clip
    results: Sequence[Result]


def run_yolocam_tracker(results: Sequence[Result], fps: float) -> Iterator[BoxesById]:
    tracker = Tracker()
    for result in results:
        yield {track.id: track.rect for track in tracker.update(result, 1 / fps)}


def run_peer_tracker(
    name: str, thresholds: tuple[float, float] | None, results: Sequence[Result], fps: float
) -> Iterator[BoxesById]:
    tracker_class = getattr(trackers, name + "Tracker")
    # Camera motion compensation is off, because the clips' cameras are static.
    options = {"frame_rate": fps, "enable_cmc": False}
    if thresholds:
        options["track_activation_threshold"], options["high_conf_det_threshold"] = thresholds
    parameters = inspect.signature(tracker_class).parameters
    tracker = tracker_class(**{key: value for key, value in options.items() if key in parameters})
    for result in results:
        detections = ml.utils.best_first(result)
        xywh = numpy.array([detection[0] for detection in detections], float).reshape(-1, 4)
        scores = numpy.array([detection[1] for detection in detections])
        tracks = tracker.update(
            supervision.Detections(supervision.xywh_to_xyxy(xywh), confidence=scores)
        )
        boxes = zip(tracks.tracker_id, supervision.xyxy_to_xywh(tracks.xyxy), strict=True)
        yield {track_id: box for track_id, box in boxes if track_id >= 0}


def compute_hota(ground_truth: Sequence[BoxesById], tracked: Sequence[BoxesById]) -> float:
    """Return HOTA in percent. The keys of `data` are those that TrackEval requires."""
    data: dict[str, Any] = {"similarity_scores": []}
    for prefix, frames in (("gt", ground_truth), ("tracker", tracked)):
        ids = sorted({box_id for frame in frames for box_id in frame})
        data[f"{prefix}_ids"] = [numpy.searchsorted(ids, list(frame)) for frame in frames]
        data[f"num_{prefix}_ids"], data[f"num_{prefix}_dets"] = len(ids), sum(map(len, frames))
    for frame_pair in zip(ground_truth, tracked, strict=True):
        people, tracks = (numpy.array(list(frame.values()), float) for frame in frame_pair)
        ious = pycocotools.mask.iou(people, tracks, [0] * len(tracks))
        data["similarity_scores"].append(numpy.reshape(ious, (len(people), len(tracks))))
    return 100 * float(trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean())


def detect_clips(model_names: Sequence[str], threshold: float) -> list[DetectedClip]:
    """Return each model's results for each of `CLIP_STEPS`, with one inference per frame."""
    detected_clips = []
    for model_name in model_names:
        results = {name: Clip(name).detect_people(model_name, threshold) for name in CLIP_NAMES}
        for name, step in CLIP_STEPS:
            detected_clips.append(DetectedClip(Clip(name, step), results[name][::step]))
    return detected_clips


def evaluate_tracker(run_tracker: RunTracker, detected: DetectedClip, half: int | None) -> float:
    """Return the HOTA of a new tracker on half 0 or 1 of a clip, or on all of it for None."""
    frame_range = slice(None) if half is None else detected.clip.halves[half]
    tracked = list(run_tracker(detected.results[frame_range], detected.clip.fps))
    return compute_hota(detected.clip.ground_truth[frame_range], tracked)


def print_comparison(
    model_names: Sequence[str], threshold: float, halves: Sequence[int | None]
) -> None:
    """Print a table for each of `halves`, with a column for each model and clip."""
    detected_clips = detect_clips(model_names, threshold)
    runners: dict[str, RunTracker] = {"yolocam": run_yolocam_tracker}
    for name in PEER_NAMES:
        for thresholds in PEER_THRESHOLDS:
            label = f"{name} {thresholds or 'defaults'}"
            runners[label] = partial(run_peer_tracker, name, thresholds)
    for half in halves:
        print(f"\n{', '.join(model_names)} at {threshold}, {SPLIT_NAMES[half]}: {CLIP_STEPS}")
        for label, run_tracker in runners.items():
            row = [evaluate_tracker(run_tracker, detected, half) for detected in detected_clips]
            cells = (f"{hota:5.1f}" for hota in row)
            print(f"{label:24}", *cells, f" mean {numpy.mean(row):.1f}", flush=True)


def main() -> None:
    # The tracker was tuned on the first halves; the second halves and the last model are held out.
    print_comparison(TUNING_MODEL_NAMES, threshold=0.1, halves=(0, None, 1))
    for threshold in (0.25, 0.4, 0.6):
        print_comparison(TUNING_MODEL_NAMES, threshold, halves=(1,))
    print_comparison(["coco_11n_256_i8"], threshold=0.1, halves=(1,))


if __name__ == "__main__":
    main()
