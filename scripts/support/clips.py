"""Video clips of pedestrians with ground truth, and a detector's results and AP on them."""

from collections.abc import Iterable, Iterator
from itertools import islice

import av
import image
import numpy

import ml
from ml.postprocessing.yolov8 import YoloV8
from ml.typedefs import Result
from scripts.support.recordings import SHARED, get_model_path
from yolocam.datasets.samples import Annotation
from yolocam.evaluation import Evaluator
from yolocam.media import video

CLIP_NAMES = ("pets", "mall")
TUNING_MODEL_NAMES = ("yolov8n_192", "coco_v8n_320_i8")  # The tracker was tuned with these.
PERSON_CLASS = 0

type Box = tuple[float, float, float, float]  # x, y, width and height in the clip's pixels.
type BoxesById = dict[int, Box]  # The people or tracks of one frame.


class Clip:
    """The clip `name`, one of `CLIP_NAMES`, subsampled to every `step`th frame.

    `ground_truth` has the ground-truth boxes of each frame, and `fps` is the subsampled frame rate.
    `halves` are two slices of the frames: the first is for tuning, and the second is held out.
    """

    def __init__(self, name: str, step: int = 1) -> None:
        self.name, self.step = name, step
        self.path = SHARED / "video" / f"{name}.mp4"
        with av.open(self.path) as container:
            stream = container.streams.video[0]
            self.fps = float(stream.average_rate or 0) / step
            self.width, self.height = stream.cctx.width, stream.cctx.height
            ground_truth: list[BoxesById] = [{} for _ in range(stream.frames)]
        rows = numpy.loadtxt(self.path.with_suffix(".txt"), delimiter=",").tolist()
        for frame_number, person_id, x, y, width, height in rows:
            ground_truth[int(frame_number) - 1][int(person_id)] = (x, y, width, height)
        self.ground_truth = ground_truth[::step]
        self.halves = slice(len(self.ground_truth) // 2), slice(len(self.ground_truth) // 2, None)

    def read_frames(self) -> Iterator[image.Image]:
        """Yield each frame as an RGB565 image."""
        return (
            frame.load_image() for frame in islice(video.read_frames(self.path), 0, None, self.step)
        )

    def detect_people(self, model_name: str, threshold: float) -> list[Result]:
        """Run a shared model on each frame, and return the results."""
        model = load_person_model(model_name, threshold)
        return [model.predict([frame]) for frame in self.read_frames()]

    def compute_person_ap(
        self, results: Iterable[Result], frame_range: slice = slice(None)
    ) -> float:
        """Return COCO's AP, from 0 to 1, over `frame_range`. `results` covers every frame."""
        evaluator = Evaluator()
        for people, result in list(zip(self.ground_truth, results, strict=True))[frame_range]:
            annotations = [Annotation(PERSON_CLASS, box) for box in people.values()]
            evaluator.add_image(annotations, result[: PERSON_CLASS + 1])
        return float(evaluator.compute_metrics()[0]["mAP"])


def load_person_model(model_name: str, threshold: float) -> ml.Model:
    """Load a shared model with a post-processor that detects only people."""
    return ml.Model(str(get_model_path(model_name)), YoloV8(threshold, classes=[PERSON_CLASS]))
