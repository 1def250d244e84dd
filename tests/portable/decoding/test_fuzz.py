"""A seeded fuzzer of the post-processors and `NMS`. `fuzz(seed, frame_count)` runs it longer."""

import math

from fake_model import (
    INF,
    INTEGER_RANGES,
    NAN,
    STRIDES,
    FakeModel,
    FakeOutput,
    count_anchors,
    decode_frame,
    round_scores,
)
from ml.postprocessing.ultralytics import YoloV5
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_obb import YoloV8Obb
from ml.postprocessing.yolov8_pose import YoloV8Pose
from ml.postprocessing.yolov8_seg import YoloV8Seg
from ml.utils import NMS, best_first
from seeded_random import SeededRandom

FRAMES_PER_MODEL = 25
END_TO_END_ROW_COUNT = 20
MASK_DEPTH = 32
EDGE_VALUES = (NAN, INF, -INF, 0.0, -0.0, 1e30, -1e30, 1e-30)
EDGE_VALUES += (-0.9, 0.5, 0.9, 1.0, 1.2, 3, 9, 40, 100, 5000)
# The first value of each option is the one for a clean frame.
OPTION_VALUES = {
    "agnostic": (False, True),
    "classes": (None, [0], []),
    "iou": (0.5, 0, 0.1, 1),
    "max_detections": (300, 1, 5),
    "nms_sigma": (None, None, 0.001, 0.5, 100),
    "nms_threshold": (None, None, None, 0),
    "threshold": (0.4, 0, 0.01, 0.9, 1),
    "vote": (True, False),
}


class CorruptibleOutput(FakeOutput):
    """An output whose scale covers `real_range`. `first_row` is anchor 0 of its clean frame."""

    def __init__(self, shape, dtype, real_range, *, background=0, first_row=(), channels_last=True):
        scale, zero_point = 1.0, 0
        if dtype != "f":
            raw_minimum, raw_maximum = INTEGER_RANGES[dtype]
            scale = (real_range[1] - real_range[0]) / (raw_maximum - raw_minimum)
            zero_point = raw_minimum - round(real_range[0] / scale)
        super().__init__(
            shape, dtype=dtype, scale=scale, zero_point=zero_point, channels_last=channels_last
        )
        self.values[:] = self.quantize(background)
        self.set_real_row(0, first_row)
        self._clean_values = self.values.copy()

    def restore(self):
        # In place, as a model overwrites its outputs. An ndarray slice assignment allocates.
        memoryview(self.values)[:] = memoryview(self._clean_values)

    def corrupt(self, random):
        """Overwrite single values, contiguous ranges and strided ranges."""
        size = len(self.values)
        for _ in range(random.randrange(8)):
            value = random.choice(EDGE_VALUES) if random.randrange(2) else random.uniform(-0.2, 1.2)
            if self.dtype != "f" and not math.isfinite(value):
                value = random.uniform(-300, 300)
            start, stride = random.randrange(size), random.choice((1, 1, 3, 7, self.shape[-1]))
            stop = min(start + stride * random.choice((1, 1, 5, 40, 9999)), size)
            self.values[start:stop:stride] = self.quantize(value)


def make_raw_head(random, dtype, *, width, height, class_count, extra_count):
    box_channel_count, outputs = random.choice((4, 64)), []
    for stride in STRIDES:
        grid = (1, height // stride, width // stride)
        outputs.append(
            CorruptibleOutput(grid + (box_channel_count,), dtype, (-5, 15), background=1)
        )
        outputs.append(
            CorruptibleOutput(grid + (class_count,), dtype, (-10, 6), background=-8, first_row=[2])
        )
        if extra_count:
            outputs.append(CorruptibleOutput(grid + (extra_count,), dtype, (-3, 3), background=0.5))
    return outputs


def make_random_model(random):
    """Return a post-processor, a model, and its outputs with an object in them."""
    width, height = random.choice(((32, 32), (64, 32), (32, 96)))
    anchor_count, class_count = count_anchors(width, height), random.choice((1, 2, 7))
    dtype = random.choice("bbBhHf")
    postprocessor, extra_count, formats = random.choice(
        (
            (YoloV8(), 0, ("standard", "raw", "raw", "split")),
            (YoloV8(), 0, ("standard", "raw", "raw", "end_to_end")),
            (YoloV5(), 0, ("yolov5",)),
            (YoloV8Obb(), 1, ("standard", "raw")),
            (YoloV8Seg(), MASK_DEPTH, ("standard", "raw", "raw", "end_to_end")),
            (YoloV8Pose(kpt_shape=(2, 3)), 6, ("standard", "raw", "raw", "end_to_end")),
        )
    )
    unit = random.choice((1, width)) if dtype == "f" else 1
    box = [value * unit for value in (0.25, 0.25, 0.5, 0.5)]
    scores, extras = [0.9] + [0] * (class_count - 1), [0.5] * extra_count

    def make_rows(first_row, row_count, *, channels_last, maximum=1.3):
        shape = (1, row_count, len(first_row)) if channels_last else (1, len(first_row), row_count)
        return CorruptibleOutput(
            shape, dtype, (-0.2, maximum), first_row=first_row, channels_last=channels_last
        )

    format_name, channels_last = random.choice(formats), random.choice((False, True))
    if format_name == "raw":
        outputs = make_raw_head(
            random,
            dtype,
            width=width,
            height=height,
            class_count=class_count,
            extra_count=extra_count,
        )
    elif format_name == "yolov5":
        outputs = [make_rows(box + [0.9] + scores, 3 * anchor_count, channels_last=channels_last)]
    elif format_name == "split":
        outputs = [
            make_rows(box, anchor_count, channels_last=channels_last),
            make_rows(scores, anchor_count, channels_last=random.choice((False, True))),
        ]
    elif format_name == "end_to_end":
        postprocessor.layout = "end_to_end"
        row = box + [0.9, 0] + extras
        outputs = [make_rows(row, END_TO_END_ROW_COUNT, channels_last=True, maximum=7)]
    else:
        postprocessor.layout = "channels_last" if channels_last else "channels_first"
        outputs = [make_rows(box + scores + extras, anchor_count, channels_last=channels_last)]
    if isinstance(postprocessor, YoloV8Seg):
        shape = (1, height // 4, width // 4, MASK_DEPTH)
        outputs.append(CorruptibleOutput(shape, dtype, (-3, 3), background=0.5))
    model = FakeModel(*outputs, input_shape=(1, height, width, 3), label_count=class_count)
    return postprocessor, model, outputs


def assert_well_formed(result, roi, max_detections):
    detections = best_first(result)
    assert len(detections) <= max_detections
    for detection in detections:
        (x, y, w, h), score = detection[:2]
        assert all(isinstance(value, int) for value in (x, y, w, h)), detection
        assert 0 <= score <= 1, detection
        assert roi[0] <= x < x + w <= roi[0] + roi[2], (detection, roi)
        assert roi[1] <= y < y + h <= roi[1] + roi[3], (detection, roi)
    for class_detections in result:
        for better, worse in zip(class_detections, class_detections[1:]):
            assert better[1] >= worse[1], (better, worse)


def fuzz_nms(random, roi):
    nms, box_count = NMS(96, 64, roi), random.randrange(6)
    for _ in range(box_count):
        xmin, ymin, xmax, ymax = [
            random.uniform(0, 96) if random.randrange(5) else random.choice(EDGE_VALUES)
            for _ in range(4)
        ]
        nms.add_bounding_box(
            xmin, ymin, xmax, ymax, random.choice(EDGE_VALUES), random.randrange(3)
        )
    assert_well_formed(nms.get_bounding_boxes(iou=random.choice((None, 0.3))), roi, box_count)


def decode_clean_frame(postprocessor, model, outputs):
    for name, values in OPTION_VALUES.items():
        setattr(postprocessor, name, values[0])
    for output in outputs:
        output.restore()
    return round_scores(decode_frame(postprocessor, *outputs, model=model))


def decode_corrupted_frame(random, postprocessor, model, outputs, roi):
    name = random.choice(sorted(OPTION_VALUES))
    values = OPTION_VALUES[name]
    setattr(postprocessor, name, random.choice(values + values[:1] * 3))
    for output in outputs:
        output.restore()
        output.corrupt(random)
    try:
        return decode_frame(postprocessor, *outputs, roi=roi, model=model)
    except ValueError as error:
        # Corruption can give an end-to-end row a class id that has no label.
        if postprocessor.layout == "end_to_end" and "labels" in str(error):
            return ()
        raise


def fuzz(seed, frame_count):
    """Decode corrupted frames under changing options and ROIs. Return how many had detections.

    Every result must be well formed, and a clean frame must decode the same before and after.
    """
    nonempty_count = 0
    for model_index in range(frame_count // FRAMES_PER_MODEL):
        random = SeededRandom(seed * 100_003 + model_index)
        postprocessor, model, outputs = make_random_model(random)
        clean_result = decode_clean_frame(postprocessor, model, outputs)
        assert clean_result, model_index
        for _ in range(FRAMES_PER_MODEL - 2):
            width, height = [random.choice((1, 7, 640, 4000)) for _ in range(2)]
            roi = (random.randrange(99), random.randrange(99), width, height)
            result = decode_corrupted_frame(random, postprocessor, model, outputs, roi)
            if result != ():
                nonempty_count += 1
                assert len(result) == len(model.labels), model_index
                assert_well_formed(result, roi, postprocessor.max_detections)
            fuzz_nms(random, roi)
        assert decode_clean_frame(postprocessor, model, outputs) == clean_result, model_index
    return nonempty_count


def test_corrupted_frames_give_well_formed_results():
    assert fuzz(seed=0, frame_count=1000) > 300
