"""Real models with the wrong post-processor or labels, where the shapes alone would fit."""

import image
import pytest

from ml.postprocessing.yolov8 import YoloV8
from scripts.support import recordings

IMAGE_NAMES = ("bus.jpg", "shelf.jpg", "track.png", None)


def load_image(shared_directory, image_name):
    """Return a shared image, or a black one for None."""
    if image_name is None:
        return image.Image(320, 240, image.RGB565)
    return image.Image(shared_directory / "images" / image_name)


@pytest.mark.parametrize("image_name", IMAGE_NAMES)
@pytest.mark.parametrize(
    ("model_name", "class_name"),
    [
        ("pose_11n_256_i8", "YoloV8Pose"),
        ("pose_v8n_192_f32_st", "YoloV8Pose"),
        ("pose_v8n_224_f32", "YoloV8Pose"),
        ("obb_track1_160_i8", "YoloV8Obb"),
    ],
)
def test_other_task_without_labels_suggests_its_class(
    shared_directory, model_name, class_name, image_name
):
    model = recordings.load_model(model_name)
    assert model.labels is None
    with pytest.raises(ValueError, match=class_name):
        model.predict([load_image(shared_directory, image_name)], callback=YoloV8())


def test_end_to_end_pose_model_suggests_yolov8_pose(bus_image_path):
    model = recordings.load_model("more/e2e_pose_26n_640_i8")
    with pytest.raises(ValueError, match="YoloV8Pose"):
        model.predict([image.Image(bus_image_path)], callback=YoloV8())


@pytest.mark.parametrize(
    "model_name",
    (
        "yolov8n_192",
        "coco_11n_256_i8",
        "coco_v8n_192_i8",
        "coco_v8n_224_f32_nometa",
        "coco_v8n_320_i8",
        "custom_apple2_320_i8",
        "e2e_26n_320_f32",
        "nms_ticket2_320_i8",
        "split_v8n_192_i8_himax",
        "more/litert_26n_256_int8",
        "more/litert_v8n_256_int8",
    ),
)
def test_detector_without_labels_is_accepted_on_any_first_frame(shared_directory, model_name):
    model, reused_postprocessor = recordings.load_model(model_name), YoloV8()
    model.labels = None

    def compare_with_first_frame(*frame):
        assert YoloV8()(*frame) == reused_postprocessor(*frame)

    for image_name in IMAGE_NAMES:
        model.predict([load_image(shared_directory, image_name)], callback=compare_with_first_frame)


@pytest.mark.parametrize("threshold", (0.25, 0.99))
def test_80_class_end_to_end_model_with_one_label_is_rejected(bus_image_path, threshold):
    model = recordings.load_model("e2e_26n_320_f32")
    model.labels = ["person"]
    with pytest.raises(ValueError, match="labels"):
        model.predict([image.Image(bus_image_path)], callback=YoloV8(threshold=threshold))
