"""`ModelFile` and `Detector`, used without the command line."""

import image
import pytest

import ml
from yolocam.errors import CommandError
from yolocam.model.detector import Detector, ModelFile


def test_detector_needs_only_a_model_file(person_model_path, bus_image_path):
    detector = Detector(ModelFile(person_model_path))
    result = detector.predict(
        image.Image(bus_image_path), detector.create_postprocessor(threshold=0.4)
    )
    assert len(ml.utils.best_first(result)) >= 3


def test_task_is_read_from_metadata(shared_directory):
    detector = Detector(ModelFile(shared_directory / "models/pose_11n_256_i8.tflite"))
    assert (detector.task, detector.task_source) == ("pose", "its metadata")


def test_task_is_inferred_without_metadata(shared_directory):
    model_file = ModelFile(shared_directory / "models/pose_11n_256_i8.tflite")
    model_file.metadata = {}
    detector = Detector(model_file)
    assert (detector.task, detector.task_source) == ("pose", "its output")
    assert detector.postprocessor_keywords == {"kpt_shape": (17, 3), "num_classes": 1}


def test_task_without_boxes_is_rejected(person_model_path):
    with pytest.raises(CommandError, match="a classify model has no boxes"):
        Detector(ModelFile(person_model_path), task="classify")


def test_wrong_task_error_suggests_the_task_option(shared_directory):
    with pytest.raises(CommandError, match="YoloV8Seg.*--task"):
        Detector(ModelFile(shared_directory / "models/seg_v8n_256_i8.tflite"), task="detect")
