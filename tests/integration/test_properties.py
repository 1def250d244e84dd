"""Property tests of the decoder against the oracle, numpy and OpenCV."""

import cv2
import numpy
import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

import oracle
from ml.postprocessing.yolov8 import YoloV8
from ml.utils import NMS, best_first, threshold
from scripts.support.recordings import Recording

SEEDS = st.integers(0, 2**32 - 1)
DTYPES = st.sampled_from("fbBhH")
ORIGINS, SIZES = st.integers(0, 99), st.integers(1, 3000)
ROIS = st.tuples(ORIGINS, ORIGINS, SIZES, SIZES)
IMAGE_WIDTH, IMAGE_HEIGHT = 640, 480

# At a scale of 1/256 and a zero point of -128.
INT8_BOX, INT8_RECT = (0, 0, -64, 0), (240, 120, 160, 240)


def make_recording(tensor, *, scale=1.0, zero_point=0, roi=(0, 0, IMAGE_WIDTH, IMAGE_HEIGHT)):
    return Recording(
        name="",
        input_shape=((1, 192, 192, 3),),
        roi=roi,
        outputs=[tensor[None].copy()],
        output_scale=(scale,),
        output_zero_point=(zero_point,),
    )


def make_clustered_rows(seed, *, class_count, anchor_count):
    """Return boxes in five clusters, some clipped or of negative size, and about 25 high scores."""
    rng = numpy.random.default_rng(seed)
    objects = rng.uniform((-0.1, -0.1, -0.05, 0.05), (1.1, 1.1, 0.7, 0.7), size=(5, 4))
    boxes = rng.choice(objects, anchor_count) + rng.normal(0, 0.03, size=(anchor_count, 4))
    scores = rng.uniform(0, 1, size=(anchor_count, class_count))
    scores *= numpy.where(rng.random(scores.shape) < 25 / scores.size, 1, 0.02)
    return numpy.hstack([boxes, scores])


def make_options_strategy(class_count):
    thresholds = st.sampled_from((0.011, 0.253, 0.407, 0.811))
    return st.fixed_dictionaries(
        {
            "threshold": thresholds
            | st.lists(thresholds, min_size=class_count, max_size=class_count)
        },
        optional={
            "iou": st.floats(0.05, 1),
            "agnostic": st.booleans(),
            "vote": st.booleans(),
            "classes": st.lists(st.integers(0, class_count - 1), min_size=1, max_size=4),
            "max_detections": st.integers(1, 8),
            "nms_sigma": st.sampled_from((None, None, None, 0.05, 0.5)),
        },
    )


@given(
    data=st.data(),
    seed=SEEDS,
    dtype=DTYPES,
    class_count=st.integers(1, 12),
    anchor_count=st.integers(1, 150),
    channels_last=st.booleans(),
    roi=ROIS,
)
def test_decoding_matches_oracle(data, seed, dtype, class_count, anchor_count, channels_last, roi):
    rows = make_clustered_rows(seed, class_count=class_count, anchor_count=anchor_count)
    scale, zero_point = 1.0, 0
    if dtype != "f":
        limits = numpy.iinfo(dtype)
        scale = 1.7 / (limits.max - limits.min)
        zero_point = limits.min + data.draw(st.integers(0, (limits.max - limits.min) // 3))
        rows = (rows / scale + zero_point).round().clip(limits.min, limits.max)
    tensor = (rows if channels_last else rows.T).astype(dtype)
    recording = make_recording(tensor, scale=scale, zero_point=zero_point, roi=roi)
    real_rows = recording.dequantize_output() if channels_last else recording.dequantize_output().T
    options = data.draw(make_options_strategy(class_count))
    try:
        expected = oracle.decode(real_rows.tolist(), roi, **options)
    except oracle.AmbiguousComparisonError:
        reject()
    layout = "channels_last" if channels_last else "channels_first"
    oracle.assert_matches(recording.decode(YoloV8(layout=layout, **options)), expected)


@given(seed=SEEDS, dtype=DTYPES, nms_sigma=st.sampled_from((None, 0.3)))
def test_random_bytes_give_well_formed_result(seed, dtype, nms_sigma):
    class_count = 3
    zeros = numpy.zeros((4 + class_count, 21), dtype)
    postprocessor = YoloV8(threshold=0.3, units="normalized", nms_sigma=nms_sigma)
    recording = make_recording(zeros, scale=0.01)
    # The first frame validates the model, and noise could fail that.
    assert recording.decode(postprocessor) == ()
    noise = numpy.frombuffer(numpy.random.default_rng(seed).bytes(zeros.nbytes), dtype)
    recording.outputs = [noise.reshape(1, *zeros.shape).copy()]
    result = recording.decode(postprocessor)
    assert len(result) in (0, class_count)
    for (x, y, w, h), score, _ in best_first(result):
        assert 0 <= x < x + w <= IMAGE_WIDTH
        assert 0 <= y < y + h <= IMAGE_HEIGHT
        assert 0.1 <= score <= 1


@pytest.mark.parametrize("dtype", "bB")
def test_8_bit_prefilter_misses_no_score_at_any_zero_point(dtype):
    """Each block of 256 background scores has one outlier, at a random offset.

    A level is a raw value minus the dtype's minimum, so it is 0 to 255 for both dtypes.
    """
    raw_minimum, rng = numpy.iinfo(dtype).min, numpy.random.default_rng(0)
    for zero_level in range(0, 250, 3):
        random_levels = rng.integers(zero_level, 255, size=2).tolist()
        for threshold_level in {zero_level, zero_level + 1, *random_levels}:
            outliers = [threshold_level + offset for offset in range(3)]
            outliers += [255, 0, 127, 128, *rng.integers(0, 256, size=5)]
            block_count, max_background = len(outliers), min(zero_level + 3, threshold_level)
            levels = rng.integers(zero_level, max_background + 1, size=(block_count, 256))
            offsets = rng.integers(0, 256, size=block_count)
            levels[range(block_count), offsets] = numpy.minimum(outliers, 255)
            boxes = numpy.full((4, levels.size), zero_level + 2)
            tensor = (numpy.vstack([boxes, levels.ravel()]) + raw_minimum).astype(dtype)
            recording = make_recording(tensor, scale=1 / 256, zero_point=zero_level + raw_minimum)

            postprocessor = YoloV8(threshold=(threshold_level - zero_level + 0.5) / 256, iou=1)
            scores = [score for _, score, _ in best_first(recording.decode(postprocessor))]
            expected = sorted((levels[levels > threshold_level] - zero_level) / 256, reverse=True)
            assert scores == expected, (zero_level, threshold_level)


@given(
    seed=SEEDS,
    dtype=DTYPES,
    row_count=st.sampled_from((3, 500)),
    scale=st.sampled_from((1, -1)),
    find_max=st.booleans(),
)
def test_threshold_matches_numpy(seed, dtype, row_count, scale, find_max):
    rng = numpy.random.default_rng(seed)
    values = rng.integers(0 if dtype in "BH" else -100, 100, size=(4, row_count)).astype(dtype)
    scores = values.T[:, 1:]  # Not contiguous.
    raw_threshold = rng.integers(-220, 220) / 2
    passes = scores > raw_threshold if scale > 0 else scores < raw_threshold
    view, expected = (scores, passes.any(axis=1)) if find_max else (scores[:, 1], passes[:, 1])
    indices = threshold(view, raw_threshold, scale, find_max=find_max)
    assert indices.dtype == numpy.uint16
    assert indices.tolist() == numpy.flatnonzero(expected).tolist()


@given(seed=SEEDS, box_count=st.integers(1, 300), iou=st.sampled_from((0.213, 0.457, 0.709)))
def test_greedy_nms_matches_opencv(seed, box_count, iou):
    rng = numpy.random.default_rng(seed)
    origins, sizes = rng.integers(0, 200, (box_count, 2)), rng.integers(5, 56, (box_count, 2))
    rects = numpy.hstack([origins, sizes]).tolist()
    scores, labels = (rng.permutation(box_count) + 1) / 512, rng.integers(0, 3, box_count)
    nms = NMS(256, 256, roi=(0, 0, 256, 256))
    for (x, y, w, h), score, label in zip(rects, scores, labels):
        nms.add_bounding_box(x, y, x + w, y + h, score, label)
    kept_indices = cv2.dnn.NMSBoxesBatched(
        rects, scores.tolist(), labels.tolist(), score_threshold=0, nms_threshold=iou
    )
    expected = [(tuple(rects[i]), scores[i], labels[i]) for i in kept_indices]
    assert best_first(nms.get_bounding_boxes(iou=iou, agnostic=False)) == expected


def test_first_and_last_of_65535_anchors_are_decoded():
    tensor = numpy.full((6, 65535), -128, "b")
    tensor[:, 0], tensor[:, -1] = (*INT8_BOX, 64, -128), (*INT8_BOX, -128, 102)
    result = make_recording(tensor, scale=1 / 256, zero_point=-128).decode(YoloV8())
    assert result == [[(INT8_RECT, 0.75)], [(INT8_RECT, 230 / 256)]]


def test_last_of_1203_classes_is_decoded():
    class_count = 1203  # As in LVIS.
    tensor = numpy.full((4 + class_count, 756), -128, "b")
    tensor[:4, -1], tensor[-1, -1] = INT8_BOX, 64
    result = make_recording(tensor, scale=1 / 256, zero_point=-128).decode(YoloV8())
    assert best_first(result) == [(INT8_RECT, 0.75, class_count - 1)]
