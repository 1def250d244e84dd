"""Options, ROIs and models that change between the frames of one post-processor."""

from ulab import numpy as np

from assertions import assert_allclose, assert_raises
from fake_model import (
    DEFAULT_ROI,
    EXPECTED_RECT,
    LEFT_BOX,
    NAN,
    NORMALIZED_BOX,
    OVERLAPPING_BOX,
    PIXEL_BOX,
    FakeInput,
    FakeModel,
    decode_frame,
    decode_sequence,
    get_scores,
    make_output,
    round_scores,
)
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_pose import YoloV8Pose
from ml.utils import NMS

MODEL_CACHE_SIZE = 4
VALID_OUTPUT = make_output([NORMALIZED_BOX + [0.9]])
# A score in percent raises on a model's first frame, and is discarded on a later frame.
PERCENT_OUTPUT = make_output([NORMALIZED_BOX + [80]])
OVERLAPPING_ROWS = [LEFT_BOX + [0.9, 0], OVERLAPPING_BOX + [0.8, 0], OVERLAPPING_BOX + [0, 0.5]]
# ROIs, each with the image position of the normalized keypoint (0.5, 0.25).
KEYPOINT_BY_ROI = (
    (DEFAULT_ROI, [96, 48, 0.75]),
    ((100, 40, 400, 200), [300, 90, 0.75]),
    ((10, 20, 400, 200), [210, 70, 0.75]),
    (DEFAULT_ROI, [96, 48, 0.75]),
)


def bind_frame(postprocessor, output, **model_options):
    """Return a function that sets options, and then decodes `output` as the model's next frame."""
    model = FakeModel(output, **model_options)

    def decode_with(**options):
        for name, value in options.items():
            setattr(postprocessor, name, value)
        return decode_frame(postprocessor, output, model=model)

    return decode_with


def test_changed_threshold_takes_effect():
    decode_with = bind_frame(YoloV8(), make_output(OVERLAPPING_ROWS))
    assert get_scores(decode_with(threshold=0.6)) == [900, 800]
    assert get_scores(decode_with(threshold=[0.85, 0.4])) == [900, 500]
    assert get_scores(decode_with(threshold=0.85)) == [900]


def test_threshold_list_changed_in_place_takes_effect():
    postprocessor = YoloV8(threshold=[0.85, 0.4])
    decode_with = bind_frame(postprocessor, make_output(OVERLAPPING_ROWS))
    assert get_scores(decode_with()) == [900, 500]
    postprocessor.threshold[0] = 0.4
    assert get_scores(decode_with()) == [900, 800, 500]


def test_changed_classes_take_effect():
    decode_with = bind_frame(YoloV8(threshold=0.4), make_output(OVERLAPPING_ROWS))
    assert get_scores(decode_with()) == [900, 800, 500]
    assert get_scores(decode_with(classes=[0])) == [900, 800]
    assert get_scores(decode_with(classes=[1])) == [500]
    assert get_scores(decode_with(classes=None)) == [900, 800, 500]


def test_class_list_changed_in_place_takes_effect():
    postprocessor = YoloV8(threshold=[0.4, 0.4], classes=[1])
    decode_with = bind_frame(postprocessor, make_output(OVERLAPPING_ROWS))
    assert get_scores(decode_with()) == [500]
    postprocessor.classes[0] = 0
    assert get_scores(decode_with()) == [900, 800]
    postprocessor.classes.append(1)
    assert get_scores(decode_with()) == [900, 800, 500]


def test_changed_nms_options_take_effect():
    decode_with = bind_frame(YoloV8(threshold=0.4), make_output(OVERLAPPING_ROWS))
    assert get_scores(decode_with()) == [900, 800, 500]
    assert get_scores(decode_with(agnostic=True)) == [900, 800]
    assert get_scores(decode_with(iou=0.3)) == [900]
    assert get_scores(decode_with(nms_sigma=0.1)) == [900, 263]
    assert get_scores(decode_with(max_detections=1)) == [900]


def test_option_changed_to_invalid_value_raises_until_corrected():
    decode_with = bind_frame(YoloV8(nms_sigma=0.1), make_output(OVERLAPPING_ROWS))
    assert get_scores(decode_with()) == [900, 263]
    with assert_raises(ValueError, "nms_threshold", "2"):
        decode_with(nms_threshold=2)
    assert get_scores(decode_with(nms_threshold=0.2)) == [900, 263]


def test_changed_vote_takes_effect():
    output = make_output([[0.5, 0.5, 0.5, 0.5, 0.9], [0.5, 0.5625, 0.5, 0.5, 0.45]])
    voted_rect, best_rect = (48, 52, 96, 96), (48, 48, 96, 96)
    decode_with = bind_frame(YoloV8(threshold=0.4), output)
    assert round_scores(decode_with()) == [[(voted_rect, 900)]]
    assert round_scores(decode_with(vote=False)) == [[(best_rect, 900)]]
    assert round_scores(decode_with(vote=True)) == [[(voted_rect, 900)]]


def test_changed_units_and_layout_take_effect():
    output = make_output([[0.5, 0.5, 1, 1, 0.9, 0]], anchor_count=189, channels_last=True)
    decode_with = bind_frame(YoloV8(layout="channels_last"), output, input_shape=(1, 96, 96, 3))
    assert round_scores(decode_with())[0] == [((0, 0, 192, 192), 900)]
    assert round_scores(decode_with(units="pixels"))[0] == [((0, 0, 2, 2), 900)]
    assert round_scores(decode_with(layout="end_to_end"))[0] == [((1, 1, 1, 1), 900)]


def test_changed_roi_bounds_and_sampled_region_take_effect():
    postprocessor, model, model_input = YoloV8(), FakeModel(VALID_OUTPUT), FakeInput(DEFAULT_ROI)
    for attribute, region, expected_rect in (
        ("roi", DEFAULT_ROI, EXPECTED_RECT),
        ("roi", (100, 40, 400, 400), (250, 140, 100, 200)),
        ("bounds", (100, 40, 200, 400), (250, 140, 50, 200)),
        ("sampled", (98, 37, 400, 400), (248, 137, 52, 200)),
    ):
        setattr(model_input, attribute, region)
        result = postprocessor(model, [model_input], [VALID_OUTPUT.tensor])
        assert round_scores(result) == [[(expected_rect, 900)]], attribute


def test_pose_keypoints_follow_changed_roi():
    output = make_output([NORMALIZED_BOX + [0.9, 0.5, 0.25, 0.75]])
    postprocessor, model = YoloV8Pose(kpt_shape=(1, 3)), FakeModel(output)
    for roi, expected_keypoint in KEYPOINT_BY_ROI:
        [[(_, _, keypoints)]] = decode_frame(postprocessor, output, roi=roi, model=model)
        assert_allclose(keypoints, expected_keypoint)


def test_nms_keypoints_follow_each_objects_roi():
    for roi, expected_keypoint in KEYPOINT_BY_ROI:
        nms = NMS(400, 400, roi)
        nms.add_bounding_box(0, 0, 50, 50, 0.9, 0, keypoints=np.array([[200, 100, 0.75]]))
        [[(_, _, keypoints)]] = nms.get_bounding_boxes()
        assert_allclose(keypoints, expected_keypoint)


def decode_new_models(postprocessor, model_count):
    """Decode a first frame of each of `model_count` models, and return the models."""
    models = [FakeModel(VALID_OUTPUT) for _ in range(model_count)]
    for model in models:
        decode_frame(postprocessor, VALID_OUTPUT, model=model)
    return models


def test_last_four_models_are_not_validated_again():
    postprocessor = YoloV8()
    for model in decode_new_models(postprocessor, MODEL_CACHE_SIZE + 1)[1:]:
        assert decode_frame(postprocessor, PERCENT_OUTPUT, model=model) == ()


def test_fifth_model_evicts_first_from_cache():
    postprocessor = YoloV8()
    first_model = decode_new_models(postprocessor, MODEL_CACHE_SIZE + 1)[0]
    with assert_raises(ValueError, "scores"):
        decode_frame(postprocessor, PERCENT_OUTPUT, model=first_model)


def test_alternating_models_keep_their_own_formats():
    outputs = [
        VALID_OUTPUT,
        make_output([PIXEL_BOX + [0.9]]),
        make_output([[128, 128, 64, 128, 0, 230]], dtype="B", scale=1 / 256),
    ]
    postprocessor, models = YoloV8(), [FakeModel(output) for output in outputs]
    for _ in range(3):
        for output, model in zip(outputs, models):
            [(rect, _)] = decode_frame(postprocessor, output, model=model)[-1]
            assert rect == EXPECTED_RECT
            # Shapes are read on the first frame only.
            model.input_shape = model.output_shape = None


def test_subclass_attribute_does_not_clear_model_cache():
    class FrameCounter(YoloV8):
        frame_count = 0

        def __call__(self, model, inputs, outputs):
            self.frame_count += 1
            return super().__call__(model, inputs, outputs)

    postprocessor = FrameCounter()
    assert decode_sequence(postprocessor, [VALID_OUTPUT, VALID_OUTPUT, PERCENT_OUTPUT]) == ()
    assert postprocessor.frame_count == 3


def test_rejected_first_frame_leaves_no_state():
    postprocessor, model = YoloV8(), FakeModel(PERCENT_OUTPUT)
    with assert_raises(ValueError, "scores"):
        decode_frame(postprocessor, PERCENT_OUTPUT, model=model)
    output = make_output([NORMALIZED_BOX + [0.9], [NAN] * 5])
    assert round_scores(decode_frame(postprocessor, output, model=model)) == [
        [(EXPECTED_RECT, 900)]
    ]


def test_options_changed_to_ndarrays_take_effect():
    decode_with = bind_frame(YoloV8(threshold=0.4), make_output(OVERLAPPING_ROWS))
    assert get_scores(decode_with()) == [900, 800, 500]
    assert get_scores(decode_with(threshold=np.array([0.85, 0.4]))) == [900, 500]
    assert get_scores(decode_with(classes=np.array([1], dtype=np.uint8))) == [500]
