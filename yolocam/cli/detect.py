"""`yolocam detect`: detect or track objects in images and videos."""

import argparse
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy
from image import Image

import ml
from ml.tracking import Track, Tracker
from yolocam.boards import requirements
from yolocam.cli.arguments.detect import DEFAULT_THRESHOLD, DEFAULT_TRACKING_THRESHOLD
from yolocam.cli.detector_options import create_detector, get_decoding_options
from yolocam.cli.reports import PRINTERS_BY_FORMAT, DetectionRecord, Report
from yolocam.errors import CommandError, format_error, print_error
from yolocam.media.recording import Recorder
from yolocam.media.sources import Source, find_sources, is_single_sequence
from yolocam.media.video import Frame
from yolocam.model.detector import Detector, ModelFile

if TYPE_CHECKING:
    from ml.typedefs import Array, ModelInfo, Rect, Result, Tensors

# Tried in order, since a lower threshold gives more candidates to decode.
_BEST_SCORE_THRESHOLDS = (0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-7)


class _FrameProcessor:
    """Detects objects in each frame, or tracks them if `create_tracker` is given."""

    def __init__(
        self,
        detector: Detector,
        decoding_options: Mapping[str, Any],
        create_tracker: Callable[[], Tracker] | None,
    ) -> None:
        self._detector = detector
        self._postprocessor = detector.create_postprocessor(**decoding_options)
        self._best_score_postprocessor = detector.create_postprocessor(
            **{**decoding_options, "max_detections": 1, "vote": False}
        )
        self._create_tracker = create_tracker
        self._tracker: Tracker | None = None
        self._previous_frame_time = 0.0
        self.has_failed = False  # Whether any source has failed so far.

    def generate_reports(
        self, sources: list[Source], recorder: Recorder | None
    ) -> Iterator[Report]:
        """Yield a report per frame. A source that fails yields its error, and the next is read."""
        show_progress = sys.stderr.isatty() and not sys.stdout.isatty()
        for source_number, source in enumerate(sources, 1):
            path = str(source.path)
            path_field: Report = {"video": path} if source.is_video else {"picture": path}
            try:
                for frame in source.read_frames():
                    if show_progress and (source.is_video or len(sources) > 1):
                        suffix = f", frame {frame.number}" if source.is_video else ""
                        progress = f"{source_number}/{len(sources)}{suffix:20}"
                        print(progress, end="\r", file=sys.stderr)
                    yield path_field | self._process_frame(source, frame, recorder)
            except (CommandError, OSError) as error:
                print_error(error)
                self.has_failed = True
                yield path_field | {"error": format_error(error)}

    def _process_frame(self, source: Source, frame: Frame, recorder: Recorder | None) -> Report:
        if self._create_tracker and frame.number == 1:
            self._tracker, self._previous_frame_time = self._create_tracker(), 0.0
        image = frame.load_image()
        try:
            detections, detection_fields = (
                self._track_objects(self._tracker, image, frame.time)
                if self._tracker
                else self._detect_objects(image)
            )
        except ValueError as error:
            raise CommandError(f"{source.path}: {error}") from None
        report: Report = {"width": image.width(), "height": image.height()}
        if source.is_video or self._tracker:
            report |= {"frame": frame.number, "time": round(frame.time, 4)}
        report |= detection_fields
        if recorder:
            ml.utils.draw_detections(image, detections, self._detector.model_file.labels)
            report["saved"] = str(recorder.save_frame(image, source, frame.time))
        return report

    def _detect_objects(self, image: Image) -> tuple["Result", Report]:
        def decode_outputs(
            model: "ModelInfo", inputs: Sequence[object], outputs: "Tensors"
        ) -> tuple["Result", Report]:
            result = self._postprocessor(model, inputs, outputs)
            records = [self._create_record(*detection) for detection in ml.utils.best_first(result)]
            report: Report = {"detections": records}
            if not result:
                report |= self._find_best_score(model, inputs, outputs)
            return result, report

        result, report = self._detector.predict(image, decode_outputs)
        return result, report

    def _find_best_score(
        self, model: "ModelInfo", inputs: Sequence[object], outputs: "Tensors"
    ) -> Report:
        """Return the frame's best score and its class name, by decoding at lower thresholds."""
        postprocessor = self._best_score_postprocessor
        for threshold in _BEST_SCORE_THRESHOLDS:
            postprocessor.threshold = threshold
            if detections := ml.utils.best_first(postprocessor(model, inputs, outputs)):
                _, score, class_id, *_ = detections[0]
                class_name = self._detector.model_file.get_class_name(class_id)
                return {"best_score": score, "best_name": class_name}
        return {"best_score": 0.0, "best_name": None}

    def _track_objects(
        self, tracker: Tracker, image: Image, frame_time: float
    ) -> tuple[list[Track], Report]:
        result = self._detector.predict(image, self._postprocessor)
        tracks = tracker.update(result, frame_time - self._previous_frame_time)
        self._previous_frame_time = frame_time
        return tracks, {"detections": [self._create_track_record(track) for track in tracks]}

    def _create_record(
        self, rect: "Rect", score: float, class_id: int, extra: "Array | None" = None
    ) -> DetectionRecord:
        record: DetectionRecord = {
            "class": class_id,
            "name": self._detector.model_file.get_class_name(class_id),
            "score": round(score, 4),
            "box": rect,
        }
        if extra is not None:
            values = numpy.asarray(extra)
            rows = (values.astype(float).round(3) if values.dtype.kind == "f" else values).tolist()
            match self._detector.task:
                case "pose":
                    record["keypoints"] = rows
                case "segment":
                    record["mask"] = rows
                case "obb":
                    record["corners"] = rows
        return record

    def _create_track_record(self, track: Track) -> DetectionRecord:
        record = self._create_record(track.rect, track.score, track.class_id, track.extra)
        record["id"] = track.id
        record["missed"] = round(track.missed, 3)
        record["velocity"] = [round(component, 1) for component in track.velocity]
        return record


def _get_tracker_factory(
    arguments: argparse.Namespace, sources: list[Source]
) -> Callable[[], Tracker]:
    """Raise CommandError if `sources` cannot be tracked as requested."""
    if len(sources) == 1 and not sources[0].is_video:
        raise CommandError(
            f"{sources[0].path}: tracking needs a video or several images, got one image"
        )
    if arguments.report_format == "mot" and not is_single_sequence(sources):
        raise CommandError(
            f"--mot expects one sequence (one video, or only images), got {len(sources)} sources"
        )
    if arguments.start_threshold is None:
        return Tracker
    return partial(Tracker, start_threshold=arguments.start_threshold)


def main(arguments: argparse.Namespace) -> int:
    is_tracking = (
        arguments.track or arguments.report_format == "mot" or arguments.start_threshold is not None
    )
    model_file = ModelFile(arguments.model)
    detector = create_detector(model_file, arguments)
    sources = find_sources(arguments.sources, output_path=arguments.output, fps=arguments.fps)
    create_tracker = _get_tracker_factory(arguments, sources) if is_tracking else None
    options = get_decoding_options(model_file, arguments)
    options.setdefault(
        "threshold", DEFAULT_TRACKING_THRESHOLD if is_tracking else DEFAULT_THRESHOLD
    )
    processor = _FrameProcessor(detector, options, create_tracker)
    recorder = Recorder(arguments.output, sources, model_file.path) if arguments.output else None
    requirements.warn_if_desktop_only(model_file.path)
    is_complete = False
    try:
        PRINTERS_BY_FORMAT[arguments.report_format](processor.generate_reports(sources, recorder))
        is_complete = not processor.has_failed
    finally:
        if recorder:
            recorder.close(is_complete=is_complete)
    return int(processor.has_failed)
