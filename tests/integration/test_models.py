"""Decoding of real models, images and recorded frames."""

import copy
import gc
import shutil
import weakref

import image
import numpy
import pytest

import ml
import oracle
from ml.keypoints import NOSE, RIGHT_ANKLE
from ml.labels import read_labels
from ml.postprocessing.ultralytics import YoloV5
from ml.postprocessing.yolov8 import YoloV8
from ml.postprocessing.yolov8_obb import YoloV8Obb
from ml.postprocessing.yolov8_pose import YoloV8Pose
from ml.postprocessing.yolov8_seg import YoloV8Seg
from scripts.support import recordings

# The objects in bus.jpg, as (xmin, ymin, xmax, ymax).
PEOPLE_XYXY = ((50, 398, 245, 903), (222, 405, 345, 858), (670, 385, 810, 878))
BUS_XYXY = (15, 230, 805, 745)
BUS_IMAGE_WIDTH, BUS_IMAGE_HEIGHT = 810, 1080
PERSON_CLASS, BUS_CLASS = 0, 5

DETECTORS = (
    "yolov8n_192",
    "coco_11n_256_i8",
    "coco_v8n_192_i8",
    "coco_v8n_224_f32_nometa",
    "coco_v8n_320_i8",
    "coco_v8n_320_i8_imagenetcalib",
    "coco_v8n_640_f32_old8.0.115",
    "coco_v8n_640_i16",
    "e2e_26n_320_f32",
    "split_v8n_192_i8_himax",
    "refuse/rawdfl_v8n_640_i8_9out",
)
POSE_MODELS = (
    "pose_11n_256_i8",
    "pose_v8n_192_f32_st",
    "pose_v8n_224_f32",
    "more/e2e_pose_26n_640_i8",
    "more/raw_pose_v8n_192_i8",
)


@pytest.fixture
def predict(shared_directory):
    """A function that runs a shared model on a shared image."""

    def predict_image(model_name, postprocessor, image_name="bus.jpg", **normalization_options):
        model = ml.Model(
            shared_directory / "models" / f"{model_name}.tflite", postprocess=postprocessor
        )
        normalization = ml.Normalization(**normalization_options)
        return model.predict([normalization(image.Image(shared_directory / "images" / image_name))])

    return predict_image


def compute_rect_iou(rect, xyxy):
    x, y, w, h = rect
    return oracle.compute_iou((x, y, x + w, y + h), xyxy)


def find_best_match(detections, xyxy):
    return max(detections, key=lambda detection: compute_rect_iou(detection[0], xyxy))


def assert_people_detected(result, *, people=PEOPLE_XYXY, min_iou=0.6):
    for xyxy in people:
        rect = find_best_match(result[PERSON_CLASS], xyxy)[0]
        assert compute_rect_iou(rect, xyxy) > min_iou


def assert_bus_detected(result):
    best_rect = result[BUS_CLASS][0][0]
    assert compute_rect_iou(best_rect, BUS_XYXY) > 0.8


def test_demo_recording_has_one_person():
    [[(rect, score)]] = recordings.load_recordings(recordings.TEST_DATA)[0].decode(YoloV8())
    assert compute_rect_iou(rect, (20, 15, 365, 512)) > 0.9
    assert score > 0.8


@pytest.mark.parametrize("options", ({}, {"agnostic": True, "iou": 0.7}, {"nms_sigma": 0.1}))
def test_recorded_frames_match_oracle(shared_directory, options):
    postprocessor, frames = (
        YoloV8(threshold=0.4, **options),
        recordings.load_recordings(shared_directory / "frames"),
    )
    assert len(frames) == 17
    if options:
        frames.pop()  # The last frame has 1,945 candidates, for which the oracle is slow.
    for frame in frames:
        expected = oracle.decode(
            frame.dequantize_output().T.tolist(), frame.roi, threshold=0.4, **options
        )
        oracle.assert_matches(frame.decode(postprocessor), expected)


@pytest.mark.parametrize("model_name", DETECTORS)
def test_detector_finds_people_and_bus(predict, model_name):
    result = predict(model_name, YoloV8(threshold=0.25))
    assert_people_detected(result)
    if len(result) > BUS_CLASS:
        assert_bus_detected(result)


@pytest.mark.parametrize("model_name", ("v5n_640_u8", "more/swift_person_192_i8"))
def test_yolov5_model_finds_people(predict, model_name):
    assert_people_detected(predict(model_name, YoloV5(threshold=0.25)))


@pytest.mark.parametrize("model_name", POSE_MODELS)
def test_pose_model_finds_people_with_keypoints(predict, model_name):
    result = predict(model_name, YoloV8Pose(threshold=0.25))
    assert_people_detected(result)
    (x, y, w, h), _, keypoints = find_best_match(result[PERSON_CLASS], PEOPLE_XYXY[0])
    (nose_x, nose_y, _), (_, ankle_y, _) = keypoints[NOSE], keypoints[RIGHT_ANKLE]
    assert x < nose_x < x + w
    assert y < nose_y < y + 0.2 * h
    assert ankle_y > y + 0.8 * h


def test_segmentation_model_finds_people_with_masks(predict):
    result = predict("seg_v8n_256_i8", YoloV8Seg(threshold=0.25))
    assert_people_detected(result)
    assert_bus_detected(result)
    _, _, mask = find_best_match(result[PERSON_CLASS], PEOPLE_XYXY[0])
    assert set(mask.ravel().tolist()) == {0, 255}
    assert 0.3 < mask.mean() / 255 < 0.8


def test_oriented_model_finds_track(predict):
    _, _, corners = predict("obb_track1_160_i8", YoloV8Obb(threshold=0.4), "track.png")[0][0]
    assert corners.mean(axis=0).tolist() == pytest.approx([780, 915], abs=60)


def test_shelf_model_finds_over_200_products(predict):
    [detections] = predict("custom_shelf1_640_i8_dense", YoloV8(threshold=0.4), "shelf.jpg")
    assert len(detections) > 200


@pytest.mark.parametrize("model_name", ("custom_apple2_320_i8", "nms_ticket2_320_i8"))
def test_custom_model_finds_nothing_in_unrelated_image(predict, model_name):
    assert predict(model_name, YoloV8()) == ()


def test_swift_yolo_percentages_are_converted_to_scores(predict):
    [detections] = predict("more/swift_face_96_f32", YoloV5(threshold=0.4))
    assert 1 <= len(detections) <= 4
    assert all(0.4 < score < 0.6 for _, score in detections)


@pytest.mark.parametrize("fit", ("stretch", "letterbox", "crop"))
def test_boxes_are_mapped_to_image_for_each_fit(predict, fit):
    result = predict("coco_v8n_320_i8", YoloV8(threshold=0.4), fit=fit, roi=(0, 200, 600, 800))
    assert_people_detected(result, people=PEOPLE_XYXY[:2], min_iou=0.8)


@pytest.mark.parametrize(
    ("model_name", "postprocessor_class", "pattern"),
    [
        ("refuse/e2e_26n_640_i8", YoloV8, "scale.*scores.*class.*export"),
        ("refuse/seg_640_i8_pixels", YoloV8Seg, "scale.*scores.*pixel.*export"),
        ("refuse/split_v8n_640_u8_qualcomm", YoloV8, "class.*export"),
        ("more/yolo_lc_192", YoloV8, "YoloLC"),
        ("more/yolo_lc_192", YoloV5, "YoloLC"),
        ("more/raw_pose_v8n_192_i8", YoloV8, "YoloV8Pose"),
        ("more/swift_person_192_i8", YoloV8, "YoloV5"),
        ("seg_v8n_256_i8", YoloV8, "YoloV8Seg"),
        ("v5n_640_u8", YoloV8, "YoloV5"),
        ("yolov8n_192", YoloV8Pose, r"YoloV8\b"),
    ],
)
def test_unsupported_model_is_rejected_with_remedy(
    predict, model_name, postprocessor_class, pattern
):
    with pytest.raises(ValueError, match=pattern):
        predict(model_name, postprocessor_class())


@pytest.mark.parametrize(
    "content",
    (
        b"cat\ncaf\xc3\xa9 au lait",
        b"\xef\xbb\xbfcat\r\ncaf\xc3\xa9 au lait\r\n\r\n \r\n",
        b"cat \rcaf\xc3\xa9 au lait\r",
    ),
)
def test_labels_ignore_bom_line_endings_and_trailing_whitespace(tmp_path, content):
    directory = tmp_path / "v1.2"  # Only the last dot of the path starts the extension.
    directory.mkdir()
    (directory / "best.8.txt").write_bytes(content)
    assert read_labels(str(directory / "best.8.tflite")) == ["cat", "café au lait"]


def test_labels_are_none_without_file(tmp_path):
    assert read_labels(str(tmp_path / "model.tflite")) is None


def test_utf16_labels_are_rejected(tmp_path):
    (tmp_path / "model.txt").write_text("cat", "utf-16")
    with pytest.raises(ValueError, match=r"model\.txt.*UTF-8"):
        read_labels(str(tmp_path / "model.tflite"))


def test_postprocessor_uses_labels_from_file_or_attribute(
    person_model_path, bus_image_path, tmp_path
):
    shutil.copy(person_model_path, tmp_path / "model.tflite")
    (tmp_path / "model.txt").write_text("cat\ndog\n")
    model = ml.Model(tmp_path / "model.tflite", postprocess=YoloV8())
    with pytest.raises(ValueError, match="2 labels"):
        model.predict([image.Image(bus_image_path)])
    model.labels = ["person"]
    assert len(model.predict([image.Image(bus_image_path)])[PERSON_CLASS]) == 3


def test_predict_without_postprocessor_returns_tensors(person_model_path, bus_image_path):
    [output] = ml.Model(person_model_path).predict([image.Image(bus_image_path)])
    assert output.shape == (1, 5, 756)


def test_array_input_gives_rects_in_input_pixels(person_model_path, bus_image_path):
    # The scaled size is truncated, so 192.1 gives 192 pixels.
    resized = image.Image(bus_image_path).copy(
        x_scale=192.1 / BUS_IMAGE_WIDTH, y_scale=192.1 / BUS_IMAGE_HEIGHT
    )
    array = resized.to_ndarray("f").reshape((1, 192, 192, 3)) / 255
    rect, _, _ = ml.utils.best_first(
        ml.Model(person_model_path).predict([array], callback=YoloV8())
    )[0]
    people = numpy.array(PEOPLE_XYXY) * 192 / ((BUS_IMAGE_WIDTH, BUS_IMAGE_HEIGHT) * 2)
    assert max(compute_rect_iou(rect, xyxy) for xyxy in people) > 0.6


def test_predict_rejects_anything_but_list_of_inputs(person_model_path, bus_image_path):
    model = ml.Model(person_model_path)
    for invalid_inputs in (image.Image(bus_image_path), [], [ml.Normalization()]):
        with pytest.raises(ValueError, match="input|image"):
            model.predict(invalid_inputs)


@pytest.mark.parametrize("make_copy", (copy.copy, copy.deepcopy))
def test_copy_of_used_postprocessor_is_independent(make_copy):
    frame, original = recordings.load_recordings(recordings.TEST_DATA)[0], YoloV8()
    expected = frame.decode(original)
    assert expected != ()
    duplicate = make_copy(original)
    duplicate.threshold = 0.99
    assert frame.decode(duplicate) == ()
    assert frame.decode(original) == expected


def test_postprocessor_does_not_keep_model_alive(person_model_path, bus_image_path):
    postprocessor = YoloV8()
    model = ml.Model(person_model_path, postprocess=postprocessor)
    assert model.predict([image.Image(bus_image_path)])
    model_reference = weakref.ref(model)
    del model
    gc.collect()
    assert model_reference() is None
