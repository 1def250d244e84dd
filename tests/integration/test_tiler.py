"""`Tiler`, with real models."""

import image
import pytest

import ml
from ml.tiling import Tiler
from scripts.support.clips import Clip, load_person_model
from yolocam.model.postprocessors import get_postprocessor_class

PERSON_MODEL = "yolov8n_192"


@pytest.mark.parametrize(("clip_name", "minimum_ap_ratio"), [("pets", 1.6), ("mall", 1.0)])
def test_tiling_improves_person_ap(shared_directory, fast_kernels, clip_name, minimum_ap_ratio):
    clip, model = Clip(clip_name, step=10), load_person_model(PERSON_MODEL, threshold=0.25)
    frames, tiler = list(clip.read_frames()), Tiler(model)
    untiled_ap = clip.compute_person_ap(model.predict([frame]) for frame in frames)
    tiled_ap = clip.compute_person_ap(tiler.predict([frame]) for frame in frames)
    assert tiled_ap >= minimum_ap_ratio * untiled_ap


@pytest.mark.parametrize(
    ("model_name", "postprocessor_name", "image_name"),
    [
        ("coco_v8n_192_i8", "YoloV8", "bus.jpg"),
        ("pose_v8n_192_f32_st", "YoloV8Pose", "bus.jpg"),
        ("seg_v8n_256_i8", "YoloV8Seg", "bus.jpg"),
        ("obb_track1_160_i8", "YoloV8Obb", "track.png"),
    ],
)
def test_tiled_result_has_the_untiled_format(
    shared_directory, model_name, postprocessor_name, image_name
):
    postprocessor = get_postprocessor_class(postprocessor_name)(threshold=0.4)
    model = ml.Model(shared_directory / f"models/{model_name}.tflite", postprocess=postprocessor)
    img = image.Image(shared_directory / "images" / image_name)
    untiled, tiled = model.predict([img]), Tiler(model).predict([img])
    assert len(tiled) == len(untiled)
    assert len(untiled[0]) <= len(tiled[0]) <= len(untiled[0]) + 2
    expected_types = [type(item) for item in untiled[0][0]]
    for detections in tiled:
        scores = [detection[1] for detection in detections]
        assert scores == sorted(scores, reverse=True)
        for detection in detections:
            x, y, w, h = detection[0]
            assert 0 <= x < x + w <= img.width()
            assert 0 <= y < y + h <= img.height()
            assert [type(item) for item in detection] == expected_types
    original_pixels = bytes(img.bytearray())
    ml.utils.draw_detections(img, tiled)
    assert bytes(img.bytearray()) != original_pixels


@pytest.mark.parametrize("fit", ["stretch", "letterbox", "crop"])
def test_roi_is_tiled_after_the_image_size_changes(shared_directory, bus_image_path, fit):
    roi_width = 400
    normalization = ml.Normalization(roi=(0, 300, roi_width, 900), fit=fit)
    tiler = Tiler(load_person_model(PERSON_MODEL, threshold=0.6), normalization=normalization)
    tiler.predict([image.Image(320, 400, image.RGB565)])
    (people,) = tiler.predict([image.Image(bus_image_path)])
    assert len(people) == 2
    for (x, _, w, h), _ in people:
        assert x + w <= roi_width
        assert h > 350


def test_flat_detection_lists_are_merged_into_a_flat_list(shared_directory, bus_image_path):
    model, img = load_person_model(PERSON_MODEL, threshold=0.6), image.Image(bus_image_path)
    (people,) = Tiler(model).predict([img])
    postprocessor = model.postprocess

    def postprocess_like_blazeface(*arguments):
        return [detection for detections in postprocessor(*arguments) for detection in detections]

    model.postprocess = postprocess_like_blazeface
    assert len(people) >= 3
    assert Tiler(model).predict([img]) == people


def test_model_without_postprocessor_is_rejected(shared_directory):
    with pytest.raises(ValueError, match="postprocess"):
        Tiler(ml.Model(shared_directory / f"models/{PERSON_MODEL}.tflite"))
