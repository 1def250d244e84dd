"""Benchmark cases for the other tasks and output formats."""

import dataclasses
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import image

from scripts.benchmarks.cases.sources import load_reference_frame, record_model
from scripts.support.device_scripts import Case, create_decode_case
from scripts.support.prepared_models import load_prepared_model
from scripts.support.recordings import SHARED, Recording, record_outputs

CROWD_IMAGE = SHARED / "images/coco_val_tiny80/000000064523.jpg"

# For the outputs that stock cannot decode.
_create_yolocam_case = partial(create_decode_case, run_stock=False)


def _record_images(model_name: str, *image_names: str) -> Iterator[Recording]:
    """Yield a recording for each image, named by the model and the end of the file name."""
    for image_name in image_names:
        yield record_model(model_name, image_name, f"{model_name} {image_name[-10:]}")


def _generate_detection_cases() -> Iterator[Case]:
    for name in ("coco_192_i8_empty", "coco_192_i8_few", "coco_224_f32_few", "person_192_f32_few"):
        frame = load_reference_frame(name)
        transposed = dataclasses.replace(frame, outputs=[frame.outputs[0].swapaxes(1, 2).copy()])
        yield _create_yolocam_case(transposed, f"{name} as (1, A, C)")
    yield create_decode_case(record_model("coco_v8n_640_i16"))
    for model_name in ("coco_v8n_640_f32_old8.0.115", "split_v8n_192_i8_himax", "e2e_26n_320_f32"):
        yield _create_yolocam_case(record_model(model_name))
    yield _create_yolocam_case(record_model("nms_ticket2_320_i8"), options={"threshold": 0.001})


def _generate_yolov5_cases() -> Iterator[Case]:
    for frame in _record_images(
        "v5n_640_u8",
        "bus.jpg",
        "coco_val_mini79/000000011813.jpg",
        "coco_val_mini79/000000000139.jpg",
    ):
        yield create_decode_case(frame, postprocessor="YoloV5")
    yield _create_yolocam_case(record_model("more/swift_person_192_i8"), postprocessor="YoloV5")


def _generate_pose_cases() -> Iterator[Case]:
    for model_name in ("pose_11n_256_i8", "pose_v8n_192_f32_st", "pose_v8n_224_f32"):
        for frame in _record_images(model_name, "bus.jpg", "coco_val_mini79/000000109313.jpg"):
            yield _create_yolocam_case(frame, postprocessor="YoloV8Pose")
            boxes_only = dataclasses.replace(frame, outputs=[frame.outputs[0][:, :5].copy()])
            yield _create_yolocam_case(boxes_only, "  the same without keypoints")


def _generate_segmentation_cases() -> Iterator[Case]:
    five_masks = {"threshold": 0.05, "max_detections": 5}
    for frame in _record_images(
        "seg_v8n_256_i8", "bus.jpg", "zidane.jpg", "coco_val_mini79/000000160012.jpg"
    ):
        yield _create_yolocam_case(frame, postprocessor="YoloV8Seg", options=five_masks)
    # The worst case: the last frame, with every raw box enlarged to cover the image.
    enlarged = dataclasses.replace(frame, outputs=[output.copy() for output in frame.outputs])
    enlarged.outputs[0][0, :4] = [[50], [50], [75], [75]]
    yield _create_yolocam_case(
        enlarged,
        "  five masks that each fill the image",
        postprocessor="YoloV8Seg",
        options=five_masks | {"iou": 1, "units": "normalized"},
    )


def generate_export_cases() -> Iterator[Case]:
    """Each post-processor and layout, on bus.jpg unless another image is named."""
    yield from _generate_detection_cases()
    yield from _generate_yolov5_cases()
    yield from _generate_pose_cases()
    yield from _generate_segmentation_cases()
    oriented = record_model("obb_track1_160_i8", "track.png")
    yield _create_yolocam_case(oriented, postprocessor="YoloV8Obb")


def generate_raw_head_cases() -> Iterator[Case]:
    """Prepared models on the reference frames' images, and third-party raw-head exports."""
    models = {name: load_prepared_model(name) for name in ("yolov8n_192", "coco_v8n_192_i8")}
    for entry in json.loads((SHARED / "frames/index.json").read_text("utf-8")):
        model = models.get(Path(entry["model"]).stem)
        image_path = min(SHARED.glob(f"images/**/{entry['image']}"), default=None)
        if model and image_path:
            frame = record_outputs(model, image.Image(image_path), entry["name"])
            yield _create_yolocam_case(frame)
    crowd = record_outputs(models["yolov8n_192"], image.Image(CROWD_IMAGE), "person, a crowd")
    yield _create_yolocam_case(crowd, options={"threshold": 0.005})
    yield _create_yolocam_case(record_model("more/raw_pose_v8n_192_i8"), postprocessor="YoloV8Pose")
    yield _create_yolocam_case(record_model("refuse/rawdfl_v8n_640_i8_9out"))
