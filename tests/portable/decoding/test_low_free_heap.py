"""A dense frame decodes to the same result whatever the free heap, or raises `MemoryError`."""

from array import array

from assertions import assert_raises
from dense_scenes import (
    CLUSTER_COUNT,
    CLUSTERED_INPUT_SHAPE,
    CLUSTERED_ROI,
    DisjointScene,
    encode_raw_head,
    encode_standard,
    iterate_clustered_rows,
)
from fake_model import (
    EXPECTED_RECT,
    NORMALIZED_BOX,
    FakeModel,
    decode_frame,
    round_scores,
    to_comparable,
)
from limited_heap import CAN_LIMIT_HEAP, LOW_FREE_HEAP_SIZES, limit_free_heap
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_obb import YoloV8Obb
from ml.postprocessing.yolov8_pose import YoloV8Pose


def pack_result(result):
    """Return every number of a result as bytes. Many small objects would fragment the heap."""
    packed = array("f")
    for class_id, detections in enumerate(to_comparable(result)):
        for detection in detections:
            packed.extend(array("f", (class_id, detection[1]) + detection[0]))
            for point in detection[2] if len(detection) > 2 else ():
                packed.extend(array("f", point))
    return bytes(packed)


def assert_independent_of_free_heap(
    make_postprocessor, *outputs, class_count=1, free_sizes=LOW_FREE_HEAP_SIZES
):
    """Assert one detection for each cluster, and on a camera the same ones with little heap."""
    model = FakeModel(*outputs, input_shape=CLUSTERED_INPUT_SHAPE, label_count=class_count)

    def decode_scene():
        return decode_frame(make_postprocessor(), *outputs, model=model, roi=CLUSTERED_ROI)

    result = decode_scene()
    assert sum(len(detections) for detections in result) == CLUSTER_COUNT
    expected = pack_result(result)
    if CAN_LIMIT_HEAP:
        for free_bytes in free_sizes:
            result = None  # Frees the previous result before the ballast is allocated.
            with limit_free_heap(free_bytes):
                result = decode_scene()
            assert pack_result(result) == expected, (
                f"the result differs with {free_bytes} bytes free"
            )


def test_result_is_exact_with_greedy_nms_and_voting():
    output = encode_standard(iterate_clustered_rows(), channel_count=5)
    assert_independent_of_free_heap(YoloV8, output)


def test_result_is_exact_with_soft_nms():
    output = encode_standard(iterate_clustered_rows(), channel_count=5)
    assert_independent_of_free_heap(lambda: YoloV8(nms_sigma=0.1), output)


def test_result_is_exact_with_anchors_that_pass_in_two_classes():
    output = encode_standard(iterate_clustered_rows(class_count=3), channel_count=7)
    assert_independent_of_free_heap(YoloV8, output, class_count=3)


def test_result_is_exact_with_tied_scores():
    output = encode_standard(iterate_clustered_rows(tied_scores=True), channel_count=5)
    assert_independent_of_free_heap(YoloV8, output)


def test_result_is_exact_with_raw_head():
    assert_independent_of_free_heap(YoloV8, *encode_raw_head(iterate_clustered_rows()))


def test_result_is_exact_with_pose():
    output = encode_standard(iterate_clustered_rows(extra_count=6), channel_count=11)
    assert_independent_of_free_heap(lambda: YoloV8Pose(kpt_shape=(2, 3)), output)


def test_result_is_exact_with_oriented_boxes():
    output = encode_standard(iterate_clustered_rows(extra_count=1), channel_count=6)
    # The result is 42 KB, and the kept boxes need about as much again until it is built.
    assert_independent_of_free_heap(YoloV8Obb, output, free_sizes=(max(LOW_FREE_HEAP_SIZES),))


if CAN_LIMIT_HEAP:

    def test_result_too_large_for_heap_raises_and_next_frame_decodes():
        scene = DisjointScene(anchor_count=8400)
        sparse_output = scene.make_frame([NORMALIZED_BOX + [0.45]])
        postprocessor = YoloV8(threshold=0.4, max_detections=8400)
        with limit_free_heap(min(LOW_FREE_HEAP_SIZES)):
            with assert_raises(MemoryError):
                decode_frame(postprocessor, scene.output, model=scene.model)
            result = decode_frame(postprocessor, sparse_output, model=scene.model)
        assert round_scores(result) == [[(EXPECTED_RECT, 450)]]
