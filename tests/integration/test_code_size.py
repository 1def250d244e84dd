"""The `ml` modules that detection loads, which a camera copies from its drive to its heap."""

import PIL.Image
import pytest

from fresh_interpreter import list_loaded_modules
from scripts.support import bundle
from scripts.support.recordings import TEST_DATA

# Limits on the total size of the loaded modules, compiled by `mpy-cross -O3 -march=armv7m`.
MAX_PLAIN_MPY_BYTES = 30_000
MAX_PREPARED_MPY_BYTES = 34_500

OPTIONAL_MODULE_PREFIXES = (
    "ml.postprocessing.formats",
    "ml.postprocessing.yolov5",
    "ml.postprocessing.yolov8_",
    "ml.kernels.extras",
    "ml.kernels.keypoints",
    "ml.kernels.mask",
    "ml.kernels.oriented",
    "ml.keypoints",
    "ml.drawing",
    "ml.tracking",
    "ml.counting",
    "ml.following",
    "ml.tiling",
)
DETECTION_SCRIPT = """
import sys
import image
import ml
from ml.postprocessing.yolov8 import YoloV8

model = ml.Model(sys.argv[1], postprocess=YoloV8())
assert model.predict([image.Image(sys.argv[2])]), "expected at least one detection"
"""


@pytest.fixture(scope="module")
def plain_modules(shared_directory):
    """The modules that detection with a standard int8 export loads."""
    model_path = shared_directory / "models/coco_v8n_192_i8.tflite"
    return list_loaded_modules(DETECTION_SCRIPT, model_path, TEST_DATA / "astronaut.jpg")


@pytest.fixture
def prepared_modules(tmp_path):
    """The modules that detection with a prepared model loads."""
    image_path = tmp_path / "red.png"  # The model detects red cells.
    PIL.Image.new("RGB", (320, 240), "red").save(image_path)
    return list_loaded_modules(DETECTION_SCRIPT, TEST_DATA / "format1.tflite", image_path)


def assert_mpy_size_within(modules, max_bytes):
    sizes = bundle.compute_mpy_sizes(modules)
    assert "ml.postprocessing.yolov8" in sizes
    total_bytes = sum(sizes.values())
    assert total_bytes <= max_bytes, f"expected at most {max_bytes} bytes, got {sizes}"


def test_plain_detection_is_within_its_size_limit(plain_modules):
    assert_mpy_size_within(plain_modules, MAX_PLAIN_MPY_BYTES)


def test_prepared_detection_is_within_its_size_limit(prepared_modules):
    assert_mpy_size_within(prepared_modules, MAX_PREPARED_MPY_BYTES)


def test_plain_detection_loads_no_optional_module(plain_modules):
    assert {name for name in plain_modules if name.startswith(OPTIONAL_MODULE_PREFIXES)} == set()
