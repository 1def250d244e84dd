"""Frames with thousands of candidates, of which only the best few are returned."""

import oracle
from assertions import assert_raises
from dense_scenes import DisjointScene
from fake_model import (
    DEFAULT_ROI,
    EXPECTED_RECT,
    NORMALIZED_BOX,
    FakeModel,
    decode_frame,
    make_output,
    round_scores,
)
from limited_heap import (
    CAN_LIMIT_HEAP,
    LOW_FREE_HEAP_SIZES,
    limit_free_heap,
    measure_allocated_bytes,
)
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_obb import YoloV8Obb

ROI = (0, 0, 1280, 1280)
MAX_RETAINED_BYTES = 20 * 1024


def decode_scene(postprocessor, scene):
    return decode_frame(postprocessor, scene.output, model=scene.model, roi=ROI)


def test_every_anchor_can_be_a_detection():
    rows = [[(i % 28 + 0.5) / 28, (i // 28 + 0.5) / 27, 0.03, 0.03, 0.5, 0.75] for i in range(756)]
    postprocessor, output = YoloV8(threshold=0.4), make_output(rows)
    model = FakeModel(output)
    result = decode_frame(postprocessor, output, model=model)
    oracle.assert_matches(result, oracle.decode(rows[:300], DEFAULT_ROI))
    postprocessor.max_detections = 1000
    assert len(decode_frame(postprocessor, output, model=model)[1]) == len(rows)
    result = decode_frame(postprocessor, make_output([NORMALIZED_BOX + [0.9, 0]]), model=model)
    assert round_scores(result) == [[(EXPECTED_RECT, 900)], []]


def test_best_of_10000_candidates_match_oracle():
    scene = DisjointScene(anchor_count=10000)
    result = decode_scene(YoloV8(max_detections=25), scene)
    oracle.assert_matches(result, oracle.decode(scene.peak_rows, ROI, max_detections=25))


def test_anchor_that_passes_in_two_classes_is_one_of_10000_candidates():
    scene = DisjointScene(anchor_count=10000, class_count=2)
    result = decode_scene(YoloV8(max_detections=25), scene)
    oracle.assert_matches(result, oracle.decode(scene.peak_rows, ROI, max_detections=25))


def test_best_of_8400_candidates_match_oracle_with_low_free_heap():
    scene = DisjointScene(anchor_count=8400)
    for options in ({"max_detections": 20}, {"max_detections": 20, "nms_sigma": 0.5}):
        expected = oracle.decode(scene.peak_rows, ROI, **options)
        with limit_free_heap(min(LOW_FREE_HEAP_SIZES)):
            result = decode_scene(YoloV8(**options), scene)
        oracle.assert_matches(result, expected)


def test_best_of_8400_oriented_candidates_match_oracle_with_low_free_heap():
    scene = DisjointScene(anchor_count=8400, extra_count=1)  # Every angle is 0.
    expected = oracle.decode(scene.peak_rows, ROI, max_detections=20)
    with limit_free_heap(min(LOW_FREE_HEAP_SIZES)):
        result = decode_scene(YoloV8Obb(max_detections=20), scene)
    oracle.assert_matches(
        result, expected, tolerance=1.01
    )  # An enclosing rect is rounded outwards.


def test_error_in_dense_frame_does_not_affect_next_frame():
    scene = DisjointScene(anchor_count=10000)
    postprocessor = YoloV8(threshold=0.4)
    # This score is below that of every candidate in the dense frame.
    sparse_output = scene.make_frame([NORMALIZED_BOX + [0.43]])
    expected = [[(EXPECTED_RECT, 430)]]
    assert round_scores(decode_frame(postprocessor, sparse_output, model=scene.model)) == expected
    with assert_raises(ValueError, "roi"):
        decode_frame(postprocessor, scene.output, model=scene.model, roi=(0, 0, 0, 10))
    assert round_scores(decode_frame(postprocessor, sparse_output, model=scene.model)) == expected


if CAN_LIMIT_HEAP:

    def test_dense_frame_retains_at_most_20_kb():
        scene = DisjointScene(anchor_count=8400)
        sparse_output = scene.make_frame([NORMALIZED_BOX + [0.9]])
        for options in ({"max_detections": 20}, {"max_detections": 20, "nms_sigma": 0.5}):
            for free_bytes in (min(LOW_FREE_HEAP_SIZES), 1_000_000):
                postprocessor = YoloV8(**options)
                decode_frame(postprocessor, sparse_output, model=scene.model)
                with limit_free_heap(free_bytes):
                    decode_scene(YoloV8(**options), scene)  # Imports the on-demand modules.
                    allocated_bytes = measure_allocated_bytes()
                    decode_scene(postprocessor, scene)
                    retained_bytes = measure_allocated_bytes() - allocated_bytes
                assert retained_bytes <= MAX_RETAINED_BYTES, (options, free_bytes, retained_bytes)
