"""The shared models after `yolocam prepare`, for the benchmarks and the accuracy runs."""

import tempfile
from pathlib import Path

import ml
from scripts.support.recordings import get_model_path
from yolocam.prepare import plan, source

# The input sizes to prepare each model at. None is the model's own size; the others have about
# a camera's aspect ratio.
PREPARED_SIZES: dict[str, list[plan.Size | None]] = {
    "yolov8n_192": [None, (224, 160)],
    "coco_v8n_192_i8": [None],
    "coco_11n_256_i8": [None],
    "coco_v8n_320_i8": [None, (256, 192)],
}


def prepare_model_file(name: str, size: plan.Size | None = None) -> bytes:
    """Return the contents of the prepared `.tflite` file."""
    return plan.prepare_model(source.load_source(get_model_path(name)), size).serialize()


def load_model_from_bytes(content: bytes) -> ml.Model:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "model.tflite")
        path.write_bytes(content)
        return ml.Model(str(path))


def load_prepared_model(name: str, size: plan.Size | None = None) -> ml.Model:
    return load_model_from_bytes(prepare_model_file(name, size))


def format_prepared_label(size: plan.Size | None) -> str:
    """Return the row or column label of a model prepared at `size`."""
    return "prepared, {} x {}".format(*size) if size else "prepared"
