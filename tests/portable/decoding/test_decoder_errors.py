"""The errors for invalid options, unsupported models and the wrong post-processor class."""

from ulab import numpy as np

from assertions import assert_raises
from fake_model import (
    DEFAULT_ROI,
    NAN,
    NORMALIZED_BOX,
    TOP_LEFT_BOX,
    FakeInput,
    FakeModel,
    decode_frame,
    make_end_to_end_output,
    make_output,
)
from mask_prototypes import (
    make_half_plane_prototypes,
)
from ml.postprocessing.ultralytics import YoloV5
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_obb import YoloV8Obb
from ml.postprocessing.yolov8_pose import YoloV8Pose
from ml.postprocessing.yolov8_seg import YoloV8Seg

TWO_CLASS_OUTPUT = make_output([NORMALIZED_BOX + [0.9, 0]])


def test_invalid_option_is_named_by_constructor():
    for name, values in (
        ("threshold", (1.5, -0.1, NAN, "0.5", None, (0.5, 40), {0: 0.5, 1: 0.3})),
        ("iou", (2,)),
        ("nms_threshold", (-1,)),
        ("max_detections", (0, 1.5)),
        ("classes", (0, [-1], "person")),
        ("layout", ("nchw",)),
        ("units", ("cm",)),
    ):
        for value in values:
            with assert_raises(ValueError, name):
                YoloV8(**{name: value})
    for value in (NAN, "wide"):
        with assert_raises(ValueError, "sigma"):
            YoloV8(nms_sigma=value)


def test_threshold_count_must_equal_class_count():
    with assert_raises(ValueError, "threshold", "2", "3"):
        decode_frame(YoloV8(threshold=(0.5, 0.5, 0.5)), TWO_CLASS_OUTPUT)


def test_selected_class_id_must_exist():
    with assert_raises(ValueError, "class", "1", "2"):
        decode_frame(YoloV8(classes=[2]), TWO_CLASS_OUTPUT)


def test_class_name_requires_labels():
    with assert_raises(ValueError, "'cat'", "label"):
        decode_frame(YoloV8(classes=["cat"]), TWO_CLASS_OUTPUT)


def test_unknown_class_name_lists_labels():
    model = FakeModel(TWO_CLASS_OUTPUT)
    model.labels = ["dog", "cat"]
    with assert_raises(ValueError, "'Cat'", "dog", "cat"):
        decode_frame(YoloV8(classes=["Cat"]), TWO_CLASS_OUTPUT, model=model)


def test_empty_roi_is_rejected_with_or_without_detections():
    for score in (0.9, 0.1):
        with assert_raises(ValueError, "roi"):
            decode_frame(YoloV8(), make_output([NORMALIZED_BOX + [score]]), roi=(0, 0, 0, 10))


def test_unsupported_output_shape_is_rejected():
    for shape, fragments in (
        ((6, 756), ("(6, 756)", "anchors")),
        ((2, 6, 756), ("batch=1",)),
        ((1, 4, 756), ("channels", " 5", " 4")),
        ((1, 5, 65536), ("65535", "65536")),
    ):
        model = FakeModel(TWO_CLASS_OUTPUT)
        model.output_shape = (shape,)
        with assert_raises(ValueError, *fragments):
            decode_frame(YoloV8(), TWO_CLASS_OUTPUT, model=model)


def test_label_count_must_match_channel_count():
    with assert_raises(ValueError, "labels", "80", " 6"):
        decode_frame(YoloV8(), TWO_CLASS_OUTPUT, label_count=80)


def test_negative_scale_is_rejected():
    with assert_raises(ValueError, "scale", "-0.004"):
        decode_frame(YoloV8(), make_output(channel_count=5, dtype="b", scale=-0.004))


def test_scale_too_coarse_for_scores_is_rejected():
    output = make_output([[-43, -43, -86, -43, -127]], dtype="b", scale=1.134, zero_point=-128)
    with assert_raises(ValueError, "1.134", "scores", "export"):
        decode_frame(YoloV8(), output)


def test_logits_are_rejected():
    background_rows = [[0, 0, 0, 0, -8]] * 754
    for object_rows in ([], [NORMALIZED_BOX + [2], TOP_LEFT_BOX + [9]]):
        with assert_raises(ValueError, "logits"):
            decode_frame(YoloV8(), make_output(object_rows + background_rows))


def test_percentages_are_rejected():
    with assert_raises(ValueError, "percent"):
        decode_frame(YoloV8(), make_output([NORMALIZED_BOX + [80]]))


def test_dfl_bins_and_scores_in_one_tensor_are_rejected():
    output = make_output([[0, 9] * 32 + [3] + [-8] * 79], anchor_count=21)
    for label_count in (0, 80):
        with assert_raises(ValueError, "DFL"):
            decode_frame(YoloV8(), output, input_shape=(1, 32, 32, 3), label_count=label_count)


def test_tensor_of_wrong_size_dtype_or_strides_is_rejected():
    output = make_output([NORMALIZED_BOX + [0.9]])
    postprocessor, model = YoloV8(), FakeModel(output)
    assert decode_frame(postprocessor, output, model=model)
    contiguous = np.zeros((5, 756))
    for tensor in (np.zeros((5, 700)), np.zeros((5, 756), dtype=np.int8), contiguous[:, ::-1]):
        with assert_raises(ValueError, "756"):
            postprocessor(model, [FakeInput(DEFAULT_ROI)], [tensor])


def test_missing_output_tensor_is_rejected():
    postprocessor, model = YoloV8(), FakeModel(TWO_CLASS_OUTPUT)
    assert decode_frame(postprocessor, TWO_CLASS_OUTPUT, model=model)
    with assert_raises(ValueError, "1", "output"):
        postprocessor(model, [], [])


def assert_suggested(class_name, postprocessor_classes, *outputs, label_count=0):
    """Assert that each post-processor rejects the outputs, and names exactly `class_name`."""
    for postprocessor_class in postprocessor_classes:
        try:
            decode_frame(postprocessor_class(), *outputs, label_count=label_count)
        except ValueError as error:
            words = "".join(c if c.isalpha() or c.isdigit() else " " for c in str(error)).split()
            assert class_name in words, str(error)
        else:
            raise AssertionError(f"{postprocessor_class.__name__} accepted the outputs")


def test_pose_model_with_labels_suggests_yolov8_pose():
    assert_suggested(
        "YoloV8Pose", (YoloV8, YoloV8Obb), make_output(channel_count=56), label_count=1
    )


def test_oriented_model_with_labels_suggests_yolov8_obb():
    assert_suggested("YoloV8Obb", (YoloV8, YoloV8Pose), make_output(channel_count=6), label_count=1)


def test_segmentation_model_suggests_yolov8_seg():
    outputs = make_output(channel_count=37), make_half_plane_prototypes()
    assert_suggested("YoloV8Seg", (YoloV8, YoloV8Pose, YoloV8Obb, YoloV5), *outputs)


def test_detector_suggests_yolov8():
    other_classes = (YoloV8Pose, YoloV8Obb, YoloV8Seg, YoloV5)
    assert_suggested("YoloV8", other_classes, make_output(channel_count=5))
    assert_suggested("YoloV8", other_classes, make_end_to_end_output())
    assert_suggested("YoloV8", (YoloV8Pose,), make_output(channel_count=84))
    assert_suggested("YoloV8", (YoloV8Obb,), make_output(channel_count=6), label_count=2)


def test_yolov5_model_suggests_yolov5():
    output = make_output(channel_count=6, anchor_count=2268, channels_last=True)
    assert_suggested("YoloV5", (YoloV8, YoloV8Pose, YoloV8Obb), output)
