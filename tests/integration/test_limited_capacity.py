"""When the candidate buffers cannot grow, a dense frame decodes to exactly the same result."""

import contextlib
import functools
import itertools

import image
import pytest

import oracle
import task_oracle
from dense_scenes import (
    CLUSTER_COUNT,
    CLUSTERED_INPUT_SHAPE,
    CLUSTERED_ROI,
    CLUSTERED_SIZE,
    ROD_COUNT,
    encode_raw_head,
    encode_standard,
    iterate_clustered_rows,
    iterate_rod_rows,
)
from fake_model import decode_frame, to_comparable
from mask_prototypes import make_half_plane_prototypes
from ml.postprocessing.ultralytics import YoloV5
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_obb import YoloV8Obb
from ml.postprocessing.yolov8_pose import YoloV8Pose
from ml.postprocessing.yolov8_seg import YoloV8Seg
from scripts.support import recordings

CLASS_COUNT = 3
MAX_DETECTIONS = 20
MAX_CAPACITIES = (200, 500)
INPUT_SIZE = (CLUSTERED_SIZE, CLUSTERED_SIZE)

# For each task: its post-processor, and the number of channels after the class scores.
TASKS = {
    "detect": (YoloV8, 0),
    "pose": (functools.partial(YoloV8Pose, kpt_shape=(2, 3)), 6),
    "segment": (YoloV8Seg, 32),
    "obb": (YoloV8Obb, 1),
    "yolov5": (YoloV5, 0),
}
COMMON_FORMATS = ("standard", "channels_last", "raw", "raw_dfl")
TASK_FORMATS = [
    *itertools.product(("detect", "pose", "segment", "obb"), COMMON_FORMATS),
    *itertools.product(("detect", "pose", "segment"), ("end_to_end",)),
    ("detect", "split"),
    ("yolov5", "yolov5"),
]


@contextlib.contextmanager
def limit_capacity(max_capacity):
    """Make larger candidate buffers raise `MemoryError`, and assert that one was requested."""
    from ml.kernels.candidates import Candidates

    original_init, rejected_capacities = Candidates.__init__, []

    def init_or_raise(self, capacity, *arguments, **keywords):
        if capacity > max_capacity:
            rejected_capacities.append(capacity)
            raise MemoryError
        original_init(self, capacity, *arguments, **keywords)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Candidates, "__init__", init_or_raise)
        yield
    assert rejected_capacities, f"the frame needed no capacity above {max_capacity}"


def to_end_to_end_row(row):
    (x, y, w, h), scores, extras = row[:4], row[4 : 4 + CLASS_COUNT], row[4 + CLASS_COUNT :]
    xyxy = [x - w / 2, y - h / 2, x + w / 2, y + h / 2]
    return [*xyxy, max(scores), scores.index(max(scores)), *extras]


def encode_rows(rows, format_name):
    """Return the outputs of an export in that format."""
    channel_count = len(rows[0])
    match format_name:
        case "standard" | "channels_last":
            return [encode_standard(rows, channel_count, channels_last=format_name != "standard")]
        case "raw" | "raw_dfl":
            extra_count, dfl = channel_count - 4 - CLASS_COUNT, format_name == "raw_dfl"
            return encode_raw_head(rows, class_count=CLASS_COUNT, extra_count=extra_count, dfl=dfl)
        case "split":
            boxes = encode_standard([row[:4] for row in rows], channel_count=4)
            return [boxes, encode_standard([row[4:] for row in rows], channel_count=CLASS_COUNT)]
        case "end_to_end":
            rows = [to_end_to_end_row(row) for row in rows[:1000]]
        case "yolov5":
            rows = [[*row[:4], 0.95, *row[4:]] for row in rows] * 3
    return [encode_standard(rows, len(rows[0]), channels_last=True, row_count=len(rows))]


def decode_outputs(postprocessor, outputs, *, label_count=CLASS_COUNT):
    return decode_frame(
        postprocessor,
        *outputs,
        roi=CLUSTERED_ROI,
        input_shape=CLUSTERED_INPUT_SHAPE,
        label_count=label_count,
    )


def assert_independent_of_capacity(make_postprocessor, outputs):
    expected = to_comparable(decode_outputs(make_postprocessor(), outputs))
    assert sum(map(len, expected)) == MAX_DETECTIONS
    for max_capacity in MAX_CAPACITIES:
        with limit_capacity(max_capacity):
            result = decode_outputs(make_postprocessor(), outputs)
        assert to_comparable(result) == expected, max_capacity


@pytest.mark.parametrize(("task", "format_name"), TASK_FORMATS)
def test_each_task_and_format_is_independent_of_capacity(task, format_name):
    postprocessor_class, extra_count = TASKS[task]
    seed = TASK_FORMATS.index((task, format_name))
    rows = iterate_clustered_rows(seed=seed, class_count=CLASS_COUNT, extra_count=extra_count)
    outputs = encode_rows(list(rows), format_name)
    if task == "segment":
        outputs.append(make_half_plane_prototypes(height=80, width=80))
    layout = "end_to_end" if format_name == "end_to_end" else None
    assert_independent_of_capacity(
        lambda: postprocessor_class(max_detections=MAX_DETECTIONS, layout=layout), outputs
    )


@pytest.mark.parametrize("tied_scores", (False, True))
@pytest.mark.parametrize(
    "options",
    (
        {},
        {"vote": False},
        {"agnostic": True, "iou": 0.05},
        {"iou": 0.85},
        {"nms_sigma": 0.1},
        {"classes": [0]},
        {"threshold": [0.9, 0.6, 0.65]},
    ),
    ids=str,
)
def test_each_option_is_independent_of_capacity(options, tied_scores):
    rows = list(iterate_clustered_rows(class_count=CLASS_COUNT, tied_scores=tied_scores))
    assert_independent_of_capacity(
        lambda: YoloV8(max_detections=MAX_DETECTIONS, **options), encode_rows(rows, "standard")
    )


def test_weak_soft_nms_decay_is_independent_of_capacity():
    rows = list(iterate_clustered_rows(class_count=CLASS_COUNT))
    assert_independent_of_capacity(
        lambda: YoloV8(max_detections=MAX_DETECTIONS, nms_sigma=5), encode_rows(rows, "standard")
    )


def test_soft_nms_raises_if_decayed_candidates_fill_the_buffers():
    """With tied scores and a weak decay, each overlapping candidate waits for a later batch."""
    rows = list(iterate_clustered_rows(class_count=CLASS_COUNT, tied_scores=True))
    with pytest.raises(MemoryError, match="raise threshold"):
        assert_independent_of_capacity(
            lambda: YoloV8(max_detections=MAX_DETECTIONS, nms_sigma=5),
            encode_rows(rows, "standard"),
        )


def test_shelf_image_gives_189_boxes_at_limited_capacity(shared_directory):
    model = recordings.load_model("custom_shelf1_640_i8_dense")

    def compare_capacities(*frame):
        expected = YoloV8()(*frame)
        assert len(expected[0]) == 189
        with limit_capacity(max(MAX_CAPACITIES)):
            assert YoloV8()(*frame) == expected

    model.predict([image.Image(shared_directory / "images/shelf.jpg")], callback=compare_capacities)


def read_rows(output):
    return [output.get_real_row(anchor) for anchor in range(output.anchor_count)]


@pytest.mark.parametrize("tied_scores", (False, True))
def test_clustered_scene_matches_oracle(tied_scores):
    rows = list(iterate_clustered_rows(class_count=CLASS_COUNT, tied_scores=tied_scores))
    [output] = encode_rows(rows, "standard")
    expected = oracle.decode(read_rows(output), CLUSTERED_ROI)
    assert sum(map(len, expected)) == CLUSTER_COUNT
    oracle.assert_matches(decode_outputs(YoloV8(), [output]), expected)


def test_parallel_rods_match_oracle():
    output = encode_standard(iterate_rod_rows(), channel_count=6)
    expected = task_oracle.decode_oriented(read_rows(output), CLUSTERED_ROI, INPUT_SIZE)
    assert len(expected[0]) == ROD_COUNT
    result = decode_outputs(YoloV8Obb(), [output], label_count=1)
    task_oracle.assert_oriented_boxes_match(result, expected)
